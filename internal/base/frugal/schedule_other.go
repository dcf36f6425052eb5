//go:build !linux

package frugal

// GiveWay does nothing: only Linux has a policy that does not also cut a process's share of the CPU.
func GiveWay() {}

// Spawning calls start, whose children have nothing to inherit here.
func Spawning(start func() error) error { return start() }
