package execute

import (
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

func TestWithoutSignalsTheLocalServerInterrupts(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	kernel := kerneltest.NewSandbox(t).StartServer(t, kerneltest.Current(t)).StartSession("a.ipynb").Kernel
	runner, detach := attach(kernel, inspect.IPyKernel)
	defer detach()
	runner.hasSignals = false
	info := discovery.Kernel{ID: kernel.ID, ConnectionFile: kernel.ConnectionFile, Kind: kinds.IPyKernel, PID: kernel.PID(), Running: true}
	if err := runner.CheckInterrupt(info); !hasCode(err, fault.Unsupported) {
		t.Errorf("with no server: %v", err)
	}

	info.ServerState = "busy"
	held := kernel.Hold("", "")
	work := mustWork(t, runner)
	work.reach.CanSignal = false // as the probe says on Windows
	if err := runner.CheckInterrupt(info); err != nil {
		t.Fatal(err)
	}
	if stopped, err := runner.Interrupt(t.Context(), info, work); !stopped || err != nil || held.Wait().ErrorName != "KeyboardInterrupt" {
		t.Fatalf("stopped: %v, %v", stopped, err)
	}
}
