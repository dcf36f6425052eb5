package e2e

import (
	"context"
	"sync"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// soakSize returns full under `make soak` and short under `make test-full`, and skips the test elsewhere.
func soakSize[T any](t *testing.T, short, full T) T {
	t.Helper()
	kerneltest.RequireFull(t)
	return kerneltest.Size(short, full)
}

// recording is the recorder of a connected kernel.
type recording struct {
	entry choices.Entry
	pid   int
}

func startRecording(t *testing.T, sb *kerneltest.Sandbox, kernel *kerneltest.Kernel) recording {
	t.Helper()
	runCommand(t, sb, 0, "connect", kernel.ConnectionFile)
	t.Cleanup(func() { runCommand(t, sb, 0, "disconnect", kernel.ConnectionFile) })
	entry := choices.In(sb.StateDir).Of(kernel.ConnectionFile)
	return recording{entry, recorder.StatusOf(entry).PID}
}

func (r recording) requireRunning(t *testing.T) {
	t.Helper()
	if status := recorder.StatusOf(r.entry); !status.Running || status.PID != r.pid {
		t.Fatalf("the recorder, process %d, is now %+v", r.pid, status)
	}
}

// keepDoing repeats each job on a goroutine of its own, until stop is called or the test ends.
func keepDoing(t *testing.T, jobs ...func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() {
			for ctx.Err() == nil {
				job()
			}
		})
	}
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}
