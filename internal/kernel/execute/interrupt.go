package execute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// inspectTimeout is how long a kernel gets to say what it is doing. One that cannot is busy.
	inspectTimeout = 2 * time.Second
	// wakeAfter is how long an interrupt gets before the kernel's event loop is woken.
	wakeAfter = 400 * time.Millisecond
	stopWait  = 3 * time.Second
)

// Work is what a kernel is doing.
type Work struct {
	Running bool
	// Run has no ID if the start of what is running was not seen.
	Run capture.Run
	// OwnAlone is true if the kernel confirms that this Runner's code is running with nothing queued behind it.
	OwnAlone bool

	ends int // the Watch's count from before the kernel was asked
}

// Work finds out what is running.
func (r *Runner) Work(ctx context.Context) (Work, error) {
	var work Work
	work.ends, _ = r.watch.ended()
	own := r.latest.Load()
	asking, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()

	var answer struct {
		Running    bool `json:"cellRunning"`
		AgentAlone bool `json:"agentAlone"`
	}
	err := inspect.ErrUnsupported
	if r.mode != inspect.Off && r.mode != inspect.Idle && !gone(r.client.Status()) {
		err = r.inspector.Call(asking, opWork, struct{}{}, &answer)
	}
	switch status := r.client.Status(); {
	case gone(status) || status.State == kernelproto.Connecting:
		return work, kernelproto.ErrDisconnected
	case err == nil:
		// The probe does not count a cell's last steps, such as drawing its figures.
		work.Running = answer.Running || status.State == kernelproto.Busy && !r.leaves(asking, kernelproto.Busy, settle)
	case errors.Is(err, inspect.ErrBusy):
		work.Running = true
	case !errors.Is(err, inspect.ErrUnsupported):
		return work, err
	case status.State == kernelproto.Attached:
		work.Running = r.ping(asking) != nil
	default:
		work.Running = status.State == kernelproto.Busy
	}
	if !work.Running {
		return work, ctx.Err()
	}
	for _, run := range slices.Backward(r.history.Runs()) {
		if run.Status == capture.StatusRunning && !run.Partial && !run.Recovered {
			work.Run = run
			break
		}
	}
	if answer.AgentAlone && own != nil && !own.answered() {
		seen, _ := r.watch.of(own.id)
		work.OwnAlone = work.Run.By == capture.ByAgent && work.Run.Started.Equal(seen.started)
	}
	return work, ctx.Err()
}

// Interrupt stops work, unless that has ended meanwhile, and reports whether it is over.
func (r *Runner) Interrupt(ctx context.Context, kernel discovery.Kernel, work Work) (stopped bool, err error) {
	kind := cmp.Or(kernel.Kind, string(r.inspector.Kind()))
	if kind == "" {
		kind = r.fragileKind(ctx, kernel)
	}
	if r.endsWithin(ctx, work, 0) {
		return true, nil
	}
	if err := r.deliver(ctx, kernel, kind); err != nil {
		return false, err
	}
	if r.endsWithin(ctx, work, wakeAfter) {
		return true, nil
	}
	if kinds.Of(kind).Wake || kind == "" {
		if _, err := r.send(ctx, emptyRequest); err != nil {
			return false, err
		}
	}
	stopped = r.endsWithin(ctx, work, stopWait)
	if gone(r.client.Status()) {
		return false, kernelproto.ErrDisconnected
	}
	return stopped, nil
}

// deliver prefers a signal where that is safe: a request makes the kernel publish an idle, on
// which a server may cull a cell that goes on, and is not read while native code holds the GIL.
func (r *Runner) deliver(ctx context.Context, kernel discovery.Kernel, kind string) error {
	// Only a process that was itself recognised is known to be the kernel, and not what launched it.
	recognised := kinds.Of(kernel.Kind).Signal
	switch traits := kinds.Of(kind); {
	case traits.NoInterrupt != "":
		return fault.New(fault.Unsupported, "%s", traits.NoInterrupt)
	case r.InterruptByServer != nil:
		return r.InterruptByServer(ctx)
	case recognised && kernel.Running && kernel.PID > 0 && signalInterrupt(kernel.PID) == nil:
		return nil
	case traits.SignalOnly || recognised && kernel.PID > 0 && !hasSignals || kind == "" && kernel.Language == "r":
		return fault.New(fault.Unsupported, "This kernel can be interrupted only through its process, which is out of reach from here. Use the stop button in Jupyter.")
	}
	call, err := r.client.Send(ctx, kernelproto.Control, "interrupt_request", nil)
	if err == nil {
		call.Forget()
	}
	return err
}

// fragileKind returns the kind of an unidentified kernel if an interrupt would ruin it, or else "".
// Those kernels answer on control whatever their cell is doing, unlike IRkernel and ipykernel in native code.
func (r *Runner) fragileKind(ctx context.Context, kernel discovery.Kernel) string {
	if kind := kinds.OfSpec(kernel.SpecName); kinds.Of(kind).NoInterrupt != "" {
		return kind
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	var info kinds.Info
	reply, err := r.client.Request(ctx, kernelproto.Control, "kernel_info_request", nil)
	if err == nil && reply.Decode(&info) == nil && kinds.Of(info.Kind()).NoInterrupt != "" {
		return info.Kind()
	}
	return ""
}

func (r *Runner) endsWithin(ctx context.Context, work Work, wait time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		ends, changed := r.watch.ended()
		if ends > work.ends {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
