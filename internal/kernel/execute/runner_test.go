package execute

import (
	"errors"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func attach(kernel *kerneltest.Kernel, kind inspect.Kind) (runner *Runner, detach func()) {
	return attachWith(kernel, inspect.Options{Mode: inspect.Live, Kind: kind})
}

func attachWith(kernel *kerneltest.Kernel, options inspect.Options) (runner *Runner, detach func()) {
	history, watch := capture.New(), NewWatch()
	client := kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{OnMessage: func(m *kernelproto.Message) {
		history.Add(m)
		watch.Observe(m)
	}})
	inspector := inspect.New(client, options)
	runner = NewRunner(client, watch, history, inspector, options)
	return runner, func() {
		runner.Close()
		inspector.Close()
		client.Close()
	}
}

func TestFirstOutputIsNeverLost(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})
		for i := range 100 {
			runner, detach := attach(kernel, inspect.IPyKernel)
			outcome, err := runner.Run(t.Context(), "print('first')", Modes{}, time.Minute, func() {})
			detach()
			if err != nil || outcome.Run.Output != "first\n" || outcome.Run.Status != capture.StatusOK {
				t.Fatalf("attach %d: %+v, %v", i, outcome, err)
			}
		}
	})
}

// ipykernel stands in for a kernel that takes no probe.
func TestOtherKernels(t *testing.T) {
	t.Parallel()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	held := kernel.Hold("ran = []", "")
	runner, detach := attach(kernel, "other")
	defer detach()
	if _, err := runner.Run(t.Context(), "ran.append(1)", Modes{}, 0, func() {}); !errors.Is(err, ErrNotRun) {
		t.Errorf("during a cell: %v", err)
	}

	work, err := runner.Work(t.Context())
	if err != nil || !work.Running || work.OwnAlone {
		t.Fatalf("during a cell: %+v, %v", work, err)
	}
	_, err = runner.Interrupt(t.Context(), discovery.Kernel{Kind: kinds.XeusPython, PID: kernel.PID(), Running: true}, work)
	if !hasCode(err, fault.Unsupported) {
		t.Errorf("xeus-python: %v", err)
	}
	if stopped, err := runner.Interrupt(t.Context(), discovery.Kernel{}, work); !stopped || err != nil || held.Wait().ErrorName != "KeyboardInterrupt" {
		t.Errorf("by request: %v, %v", stopped, err)
	}

	outcome, err := runner.Run(t.Context(), "ran, hasattr(get_ipython(), '_kerneltap')", Modes{}, time.Minute, func() {})
	if err != nil || outcome.Run.Result != "([], False)" || outcome.Run.By != capture.ByAgent {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestCodeRunsOnceAfterTheGuardWasRemoved(t *testing.T) {
	t.Parallel()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	runner, detach := attach(kernel, inspect.IPyKernel)
	defer detach()
	if _, err := runner.Run(t.Context(), "ran = []", Modes{}, time.Minute, func() {}); err != nil {
		t.Fatal(err)
	}
	if err := runner.inspector.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := kernel.MustRun("print(get_ipython().kernel.shell_handlers['execute_request'].__name__)").Stdout; got != "execute_request\n" {
		t.Errorf("removing the probe left the handler %q", got)
	}
	outcome, err := runner.Run(t.Context(), "ran.append(1); ran, Out", Modes{}, time.Minute, func() {})
	if err != nil || outcome.Run.Result != "([1], {})" {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
