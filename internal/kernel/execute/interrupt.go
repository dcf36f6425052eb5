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
	// processTick is how exactly the system knows when a process started.
	processTick = 10 * time.Millisecond
)

// ErrEnded reports that no interrupt was sent, because the work was no longer seen to be running.
var ErrEnded = errors.New("the run had ended")

// Work is what a kernel is doing.
type Work struct {
	Running bool
	// Run is the main shell's, which alone can be interrupted. It has no ID if its start was not seen.
	Run capture.Run
	// OwnAlone is true if the kernel confirms that this Runner's code is running with nothing queued behind it.
	OwnAlone bool
	// SubshellOnly is true if the main shell is idle. Run is then a subshell's.
	SubshellOnly bool
	// ReachesGroup is true if an interrupt will also reach every process that the kernel has started.
	ReachesGroup bool
	// Unreachable is why no interrupt can reach the kernel, if that is known beforehand.
	Unreachable error

	ends  int // the Watch's count from before the work could end
	reach reach
}

// reach is the probe's account of what an interrupt would meet. It is zero without the probe.
type reach struct {
	CanSignal   bool `json:"canSignal"`
	MainIdle    bool `json:"mainIdle"`
	InSystem    bool `json:"inSystem"`    // the kernel ignores signals until a command ends
	ThreadWaits bool `json:"threadWaits"` // for a process, which may be new and yet not the run's
}

// Work finds out what is running.
func (r *Runner) Work(ctx context.Context) (Work, error) {
	var work Work
	work.ends, _ = r.watch.ended()
	own := r.latest.Load()
	asking, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()

	var answer struct {
		reach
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
	work.reach = answer.reach
	r.name(&work)
	if answer.AgentAlone && own != nil && !own.answered() {
		seen, _ := r.watch.of(own.id)
		work.OwnAlone = work.Run.By == capture.ByAgent && work.Run.Started.Equal(seen.started)
	}
	return work, ctx.Err()
}

// name finds the run that a signal would stop.
func (r *Runner) name(work *Work) {
	var beside capture.Run
	mainRuns := false
	for _, run := range r.history.Runs() {
		switch seen := !run.Partial && !run.Recovered; {
		case run.Status != capture.StatusRunning:
		case run.Subshell:
			beside = run
		case seen:
			work.Run = run
		default:
			mainRuns = true
		}
	}
	switch {
	case work.Run.ID != "":
		work.ends, _ = r.watch.ended() // it may have started since the first count
	case work.reach.MainIdle || !work.reach.CanSignal && beside.ID != "" && !mainRuns && work.ends > 0:
		work.Run, work.SubshellOnly = beside, true
	}
}

// ReachesGroup reports whether the work can be interrupted only as Jupyter does it, with the kernel's whole process group.
func (r *Runner) ReachesGroup(kernel discovery.Kernel, work Work) bool {
	return !r.signals(kernel) && !work.reach.CanSignal
}

// signals is true only for a process that was itself recognised, and so is the kernel and not what launched it.
func (r *Runner) signals(kernel discovery.Kernel) bool {
	return r.hasSignals && r.InterruptByServer == nil && kinds.Of(kernel.Kind).Signal && kernel.Running && canSignal(kernel.PID)
}

// Interrupt stops work, and reports whether it is over. It returns ErrEnded if that has ended meanwhile.
func (r *Runner) Interrupt(ctx context.Context, kernel discovery.Kernel, work Work) (stopped bool, err error) {
	kind := cmp.Or(kernel.Kind, string(r.inspector.Kind()))
	if kind == "" {
		kind = r.fragileKind(ctx, kernel)
	}
	over := func(run capture.Run) bool { return run.ID == work.Run.ID && run.Status != capture.StatusRunning }
	if r.endsWithin(ctx, work, 0) || slices.ContainsFunc(r.history.Runs(), over) {
		return false, ErrEnded
	}
	if err := r.deliver(ctx, kernel, kind, work); err != nil {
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
func (r *Runner) deliver(ctx context.Context, kernel discovery.Kernel, kind string, work Work) error {
	signals := r.signals(kernel)
	if kinds.Of(kind).NoInterrupt == "" && work.reach.CanSignal && (!signals || work.reach.InSystem) {
		var answer struct {
			Sent bool `json:"sent"`
		}
		asking, cancel := context.WithTimeout(ctx, inspectTimeout)
		defer cancel()
		err := r.inspector.Call(asking, opInterrupt, struct{}{}, &answer)
		if errors.Is(err, inspect.ErrBusy) || errors.Is(err, inspect.ErrTimeout) {
			return fault.New(fault.Timeout, "The kernel has not confirmed the interrupt, and may take it when its native code returns. Check the activity, then try again.")
		}
		if err != nil || answer.Sent {
			return err
		}
	}
	switch traits := kinds.Of(kind); {
	case traits.NoInterrupt != "":
		return fault.New(fault.Unsupported, "%s", traits.NoInterrupt)
	case r.InterruptByServer != nil:
		return r.InterruptByServer(ctx)
	case signals:
		return signalInterrupt(ctx, kernel.PID, r.ownProcessesSince(work))
	case r.needsLauncher(kernel):
		return interruptByLocalServer(ctx, kernel)
	case traits.SignalOnly || kind == "" && kernel.Language == "r":
		return errOutOfReach
	}
	call, err := r.client.Send(ctx, kernelproto.Control, "interrupt_request", nil)
	if err == nil {
		call.Forget()
	}
	return err
}

// ownProcessesSince returns the time from which a new process is the work's own, or zero if that cannot be told.
func (r *Runner) ownProcessesSince(work Work) time.Time {
	if work.Run.ID == "" || work.reach.ThreadWaits {
		return time.Time{}
	}
	// A process seems up to a tick older than it is. One that an earlier run can have started is spared.
	since := work.Run.Started.Add(-processTick)
	for _, run := range r.history.Runs() {
		if run.Subshell && run.Status == capture.StatusRunning {
			return time.Time{}
		}
		if end := run.Started.Add(run.Duration); run.ID != work.Run.ID && !run.Background && end.After(since) {
			since = end
		}
	}
	return since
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
