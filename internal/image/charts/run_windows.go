package charts

import (
	"os/exec"
	"strconv"
)

// runAsGroup ends the command's descendants with it when it is cancelled.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
