//go:build unix

package recorder

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// startDetached gives the process a session of its own, out of reach of the signals sent to a kernel's group.
func startDetached(build func() *exec.Cmd) (*exec.Cmd, error) {
	command := build()
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return command, command.Start()
}

// CloseInherited closes the descriptors that this process was handed, other than the standard three.
// Whoever reads the other end of such a pipe would wait for as long as the recorder lives.
func CloseInherited() {
	// Only the names: ReadDir may have to stat each entry, which fails for some on macOS.
	names, _ := filepath.Glob("/dev/fd/*")
	for _, name := range names {
		fd, err := strconv.Atoi(filepath.Base(name))
		if err != nil || fd <= 2 {
			continue
		}
		// All that Go opens is close-on-exec, and nothing inherited can be.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
