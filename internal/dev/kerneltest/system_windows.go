package kerneltest

import "os"

const (
	binaryName   = "kerneltap.exe"
	venvPython   = `Scripts\python.exe`
	shortTempDir = ""
)

func askToExit(process *os.Process) error { return process.Kill() }
