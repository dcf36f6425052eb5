//go:build !linux || !(amd64 || arm64)

package fork

func thisSystem() (system, bool) { return system{}, false }
