//go:build unix && !linux

package launch

import "syscall"

// dieWithParent has no means here. ipykernel watches JPY_PARENT_PID.
func dieWithParent(*syscall.SysProcAttr) {}
