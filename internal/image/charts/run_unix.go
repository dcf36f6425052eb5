//go:build unix

package charts

import (
	"os/exec"
	"syscall"
)

// runAsGroup leaves none of the command's processes running, however it ends.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _ = cmd.Cancel() }() // the group is usually empty by then
	return cmd.Wait()
}
