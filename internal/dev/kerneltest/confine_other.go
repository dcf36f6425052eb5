//go:build !linux

package kerneltest

// CanCopy reports whether this machine can confine a copy of a kernel. Where it cannot, tests expect the refusal.
func CanCopy() bool { return false }
