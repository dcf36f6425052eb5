// Package kinds is the table of the kernel implementations that need handling of their own.
package kinds

import "strings"

// The kinds in the table. Any other is named by the implementation in its kernel_info_reply.
const (
	IPyKernel  = "ipykernel"
	XeusPython = "xeus-python"
	IRKernel   = "irkernel"
	Deno       = "Deno kernel"
)

// NamesXeusPython reports whether a kernelspec's name is like those that xeus-python installs.
func NamesXeusPython(specName string) bool {
	return strings.Contains(strings.ToLower(specName), "xpython")
}
