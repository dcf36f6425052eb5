package recorder

import (
	"errors"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

func tryLock(file *os.File, exclusive bool) error {
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	// A locked byte cannot be read, so lock one beyond the content.
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: 1})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errLocked
	}
	return err
}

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
