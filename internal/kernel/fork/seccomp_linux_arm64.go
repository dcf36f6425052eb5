package fork

import "golang.org/x/sys/unix"

const (
	machine   = "aarch64"
	auditArch = unix.AUDIT_ARCH_AARCH64
)

func olderCalls() []rule { return nil }
