package recorder

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// startDetached leaves the kernel's console, and its job too where the job allows that.
func startDetached(build func() *exec.Cmd) (command *exec.Cmd, err error) {
	const detached = windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP
	for _, flags := range []uint32{detached | windows.CREATE_BREAKAWAY_FROM_JOB, detached} {
		command = build()
		command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
		if err = command.Start(); err == nil {
			break
		}
	}
	return command, err
}

// CloseInherited has nothing to do here: Go hands a child only the handles that it names.
func CloseInherited() {}
