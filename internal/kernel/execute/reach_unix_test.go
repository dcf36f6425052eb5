//go:build unix

package execute

import (
	"context"
	"errors"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

func TestARemoteInterruptSparesJobsAndLaterCells(t *testing.T) {
	t.Parallel()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	runner, detach := attach(kernel, inspect.IPyKernel)
	defer detach()
	runner.InterruptByServer = func(context.Context) error { return errors.New("the server would signal the whole group") }
	mustRun(t, runner, "import subprocess; job = subprocess.Popen(['cat'], stdin=subprocess.PIPE)")

	first := kernel.Hold("", "")
	approved := mustWork(t, runner)
	first.Release()
	second := kernel.Hold("", "")
	kerneltest.Eventually(t, "the second cell", func() bool { return len(runner.history.Runs()) == 3 })
	if _, err := runner.Interrupt(t.Context(), discovery.Kernel{}, approved); !errors.Is(err, ErrEnded) {
		t.Fatalf("after the approved cell: %v", err)
	}

	work := mustWork(t, runner)
	if runner.ReachesGroup(discovery.Kernel{}, work) || !runner.ReachesGroup(discovery.Kernel{}, Work{}) {
		t.Error("only without the probe does a server's interrupt have to do")
	}
	if stopped, err := runner.Interrupt(t.Context(), discovery.Kernel{}, work); !stopped || err != nil || second.Wait().ErrorName != "KeyboardInterrupt" {
		t.Fatalf("stopped: %v, %v", stopped, err)
	}
	if got := kernel.MustRun("job.poll() is None").Value; got != "True" {
		t.Error("the job has ended")
	}
}
