package fork

import "golang.org/x/sys/unix"

const (
	machine   = "x86_64"
	auditArch = unix.AUDIT_ARCH_X86_64
)

// olderCalls are those that newer architectures have replaced.
func olderCalls() []rule {
	return append(
		always(allow,
			unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK, unix.SYS_GETDENTS, unix.SYS_PIPE, unix.SYS_DUP2,
			unix.SYS_POLL, unix.SYS_SELECT, unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT, unix.SYS_TIME, unix.SYS_ALARM,
			unix.SYS_PAUSE, unix.SYS_GETPGRP, unix.SYS_ARCH_PRCTL),
		rule{call: unix.SYS_OPEN, argument: 1, mask: openToChange, verdict: allow},
	)
}
