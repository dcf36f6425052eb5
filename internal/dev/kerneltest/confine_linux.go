package kerneltest

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// CanCopy reports whether this machine can confine a copy of a kernel. Where it cannot, tests expect the refusal.
func CanCopy() bool {
	_, _, landlock := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	_, seccomp := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	return landlock == 0 && seccomp == nil && (runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64")
}
