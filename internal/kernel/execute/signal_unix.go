//go:build unix

package execute

import "syscall"

const hasSignals = true

// signalInterrupt reaches the children of a kernel that leads its process group, as Jupyter does.
func signalInterrupt(pid int) error {
	if group, err := syscall.Getpgid(pid); err == nil && group == pid && pid > 1 {
		pid = -group
	}
	return syscall.Kill(pid, syscall.SIGINT)
}
