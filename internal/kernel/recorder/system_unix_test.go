//go:build unix

package recorder

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestItHoldsNothingOfItsStarter(t *testing.T) {
	t.Parallel()
	kernel, entry := connectedKernel(t, kerneltest.Current(t))
	read, write, err := os.Pipe()
	must(t, err)
	defer read.Close()
	starter := exec.Command(kerneltest.Binary(t), "connect", kernel.ConnectionFile)
	starter.Stdout, starter.Stderr, starter.ExtraFiles = write, write, []*os.File{write}
	must(t, starter.Run())
	must(t, write.Close())
	_, err = io.ReadAll(read) // ends only once nobody holds the pipe
	must(t, err)

	pid := StatusOf(entry).PID
	session, err := unix.Getsid(pid)
	must(t, err)
	equal(t, "its session", session, pid)
	dir, err := (&process.Process{Pid: int32(pid)}).Cwd()
	must(t, err)
	equal(t, "its directory", dir, "/")
}

// A limit on the size of files fails a write part of the way, as a full disk does.
func TestAFullDiskStopsTheRecordingAndSaysSo(t *testing.T) {
	t.Parallel()
	kernel, entry := connectedKernel(t, kerneltest.Current(t))
	limited := exec.Command("sh", "-c", `ulimit -f 100; exec "$0" record "$1"`, kerneltest.Binary(t), kernel.ConnectionFile)
	must(t, limited.Start())
	kerneltest.Eventually(t, "the recorder", func() bool { return readReport(entry).Listening })
	kernel.MustRun("small = 1")
	waitRecorded(t, entry, "small = 1")
	early := attach(t, entry)
	equal(t, "the user's output", len(kernel.MustRun("print('x' * 200_000)").Stdout), 200_001)
	if limited.Wait() == nil {
		t.Error("the recorder exited with 0")
	}
	if status := StatusOf(entry); status.Running || !strings.Contains(status.Problem, syscall.EFBIG.Error()+"; make room") {
		t.Errorf("status = %+v", status)
	}

	late := attach(t, entry)
	kernel.MustRun("after = 1")
	early.waitFor(t, "after = 1")
	late.waitFor(t, "after = 1")
	equal(t, "runs", describe(early.History), []string{"small = 1 ok old=false", "print('x' * 200_000) ok old=false", "after = 1 ok old=false"})
	equal(t, "the first run", late.Runs()[0], early.Runs()[0])

	start(t, entry)
	equal(t, "the problem, once there is room", StatusOf(entry).Problem, "")
}
