//go:build unix

package kerneltest

import (
	"os"
	"syscall"
)

const (
	binaryName = "kerneltap"
	venvPython = "bin/python"
	// A Unix socket's path must fit in about 100 bytes, and $TMPDIR is long on macOS.
	shortTempDir = "/tmp"
)

func askToExit(process *os.Process) error { return process.Signal(syscall.SIGTERM) }
