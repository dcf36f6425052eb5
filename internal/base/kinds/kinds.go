// Package kinds is the table of the kernel implementations that need handling of their own.
package kinds

import "strings"

// The kinds in the table. Any other is named by the implementation in its kernel_info_reply.
// The names are stored in files, and package inspect exports the first three.
const (
	IPyKernel  = "ipykernel"
	XeusPython = "xeus-python"
	IRKernel   = "irkernel"
	Deno       = "Deno kernel"
)

// Traits is what is known of a kind of kernel. Those of an unknown kind are all zero.
type Traits struct {
	Language string // in lower case
	Probe    bool   // it takes a probe
	Live     bool   // the probe can answer while a cell runs

	Signal     bool // SIGINT interrupts it
	SignalOnly bool // it ignores interrupt_request
	// Wake is set if, during a top-level await, it acts on an interrupt only once a request wakes its event loop.
	Wake bool
	// ShellShutdown is set if it ends more surely when asked on the shell channel. Asked on control, ipykernel 7.4
	// at times stops its IOPub thread while the control thread still waits for that, and hangs.
	ShellShutdown bool
	// NoInterrupt, if set, tells the user why it must never be interrupted.
	NoInterrupt string
}

var table = map[string]Traits{
	IPyKernel: {Language: "python", Probe: true, Live: true, Signal: true, Wake: true, ShellShutdown: true},
	IRKernel:  {Language: "r", Probe: true, Signal: true, SignalOnly: true},
	XeusPython: {
		Language: "python", Probe: true,
		NoInterrupt: "xeus-python ignores an interrupt request and dies of a signal, so nothing was sent. Wait for the cell, or restart the kernel in Jupyter.",
	},
	Deno: {
		Language:    "typescript",
		NoInterrupt: "Deno's kernel hangs for good if it is interrupted during an await, so nothing was sent. Wait for the cell, or use the stop button in Jupyter if it is in a loop.",
	},
}

// Of returns the traits of a kind.
func Of[Kind ~string](kind Kind) Traits { return table[string(kind)] }

// Info is the part of a kernel_info_reply that tells the kind.
type Info struct {
	Implementation string `json:"implementation"`
	Language       struct {
		Name string `json:"name"`
	} `json:"language_info"`
}

// Kind is never empty.
func (i Info) Kind() string {
	switch {
	case i.Implementation == "":
		return "unnamed"
	case i.Implementation == "ipython" && i.Language.Name == "python":
		return IPyKernel
	case i.Implementation == "IRkernel":
		return IRKernel
	}
	return i.Implementation
}

// OfSpec guesses the kind from the name under which its kernelspec is usually installed. It is ""
// for any other, such as python3, which several kinds use.
func OfSpec(specName string) string {
	switch name := strings.ToLower(specName); {
	case strings.Contains(name, "xpython"):
		return XeusPython
	case name == "ir":
		return IRKernel
	}
	return ""
}
