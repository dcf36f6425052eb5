//go:build !linux

package frugal

// GiveWay does nothing: only Linux has a policy that does not also cut a process's share of the CPU.
func GiveWay() {}
