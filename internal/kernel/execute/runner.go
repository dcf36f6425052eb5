// Package execute runs an agent's code in a user's kernel, and interrupts it.
//
// Code is held here while a cell runs. It is then sent with a short deadline, which a guard enforces in
// ipykernel, xeus-python and IRkernel, so a request that lands behind cells that nobody could see never runs late.
package execute

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// minStartWait gives the shortest wait time enough to start the code in an idle kernel.
const minStartWait = 500 * time.Millisecond

var (
	// ErrNotRun reports that the wait ended before the code could start, and that it never will.
	ErrNotRun = errors.New("the code did not run")
	// ErrMayRun reports that a kernel without a guard has the code, and has not been seen to start it.
	ErrMayRun = errors.New("the code was sent and has not started")

	errDetached = fault.New(fault.NoKernel, "This kernel stopped being a target while the code waited. The code did not run, and will not run later.")
)

// Runner acts in one kernel. It is safe for concurrent use.
type Runner struct {
	// Withdrawn, if set before the first use, reports that the user has disconnected the kernel.
	Withdrawn func() bool
	// InterruptByServer, if set before the first use, is the only way in which the kernel is interrupted.
	InterruptByServer func(context.Context) error

	client     *kernelproto.Client
	watch      *Watch
	history    *capture.History
	inspector  *inspect.Inspector
	mode       inspect.Mode
	hasSignals bool // a test sets it to stand for Windows
	life       context.Context
	stop       context.CancelFunc

	turn   chan struct{} // held until a run has started; guards guard
	guard  guard
	latest atomic.Pointer[request] // the newest run that was started
}

// NewRunner returns a Runner that has sent nothing. The options are those of the inspector.
func NewRunner(client *kernelproto.Client, watch *Watch, history *capture.History, inspector *inspect.Inspector, options inspect.Options) *Runner {
	r := &Runner{client: client, watch: watch, history: history, inspector: inspector, mode: options.Mode, hasSignals: hasSignals, turn: make(chan struct{}, 1)}
	r.life, r.stop = context.WithCancel(context.Background())
	if r.mode == inspect.Off {
		// Inspecting is off, but code that was approved still needs its guard.
		options.Mode = inspect.Idle
		r.inspector = inspect.New(client, options)
	}
	return r
}

// Close stops waiting for replies. Code that is running goes on.
func (r *Runner) Close() {
	r.stop()
	if r.mode == inspect.Off {
		r.inspector.Close()
	}
}

// Outcome is how far a run had got when the wait ended.
type Outcome struct {
	// Run has no ID if the start of the run was lost on IOPub.
	Run capture.Run
	// Help is what the kernel sent for a pager, as for `len?`.
	Help string
	// KernelEnded is true if the code asked the kernel to exit, or the kernel went away under it.
	KernelEnded bool
	Report
}

// Run runs code once no cell is running, and waits for its end for as long as wait and ctx allow.
// It never interrupts. It calls onStart when the code has started.
func (r *Runner) Run(ctx context.Context, code string, modes Modes, wait time.Duration, onStart func()) (Outcome, error) {
	sent, deadline, err := r.start(ctx, code, modes, wait)
	if err != nil && !errors.Is(err, ErrMayRun) && r.detached() {
		err = errDetached
	}
	if err != nil {
		return Outcome{}, err
	}
	onStart()
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	r.awaitEnd(ctx, sent)
	if r.detached() {
		return Outcome{}, fault.New(fault.NoKernel, "This kernel stopped being a target while the code ran. The code was not interrupted, but its output cannot be read.")
	}
	return r.outcome(sent, code), nil
}

func (r *Runner) detached() bool {
	return r.life.Err() != nil || r.Withdrawn != nil && r.Withdrawn()
}

// waitIdleAndAttached is waitIdle, after which the kernel may no longer be ours to touch.
func (r *Runner) waitIdleAndAttached(ctx context.Context) error {
	err := r.waitIdle(ctx)
	if err == nil && r.detached() {
		return errDetached
	}
	return err
}

// start returns the request that is running the code, and when the wait for it ends.
func (r *Runner) start(caller context.Context, code string, modes Modes, wait time.Duration) (*request, time.Time, error) {
	began := time.Now()
	queueing, cancel := context.WithTimeout(caller, max(wait, minStartWait))
	defer cancel()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-queueing.Done():
		return nil, began, ErrNotRun
	}

	if r.detached() { // while another call had the turn
		return nil, began, errDetached
	}

	// Entering the kernel can take longer than a short wait, and is not the user's doing.
	entering := time.Now()
	err := r.prepare(caller, modes)
	if err == nil {
		began = began.Add(time.Since(entering))
	}
	ctx, cancel := context.WithDeadline(caller, began.Add(max(wait, minStartWait)))
	defer cancel()
	for ctx.Err() == nil {
		var sent *request
		switch {
		case err == nil:
			sent, err = r.attempt(ctx, code, modes)
		case errors.Is(err, inspect.ErrBusy) || errors.Is(err, inspect.ErrTimeout):
			pause.For(ctx, settle)
			err = r.waitIdleAndAttached(ctx)
		}
		switch {
		case sent != nil:
			r.latest.Store(sent)
			return sent, began.Add(wait), nil
		case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
			return nil, began, ErrNotRun
		case err != nil:
			return nil, began, err
		}
		err = r.prepare(ctx, modes)
	}
	return nil, began, ErrNotRun
}

// attempt returns neither a request nor an error if the kernel turned the code away unrun.
func (r *Runner) attempt(ctx context.Context, code string, modes Modes) (*request, error) {
	if err := r.waitIdleAndAttached(ctx); err != nil {
		return nil, err
	}
	if r.guard.route == byWrapper && strings.ContainsRune(code, 0) {
		return nil, fault.New(fault.InvalidInput, "The code holds a NUL character, which R cannot read. Remove it.")
	}
	content, expires := r.guard.wrap(code, modes)
	sent, err := r.send(ctx, content)
	if err != nil {
		return nil, err
	}
	if !r.guard.stays {
		defer r.guard.forget()
	}
	if !r.awaitStart(ctx, sent) {
		// The request cannot be taken back, so only its deadline tells whether it runs.
		last, cancel := context.WithDeadline(r.life, expires.Add(announceGrace))
		defer cancel()
		if !r.awaitStart(last, sent) {
			if r.guard.route == unguarded {
				return nil, ErrMayRun
			}
			return nil, ErrNotRun
		}
	}
	if seen, _ := r.watch.of(sent.id); !seen.started.IsZero() || sent.lost {
		return sent, nil
	}
	// Only a reply that proves that nothing ran allows another attempt.
	_, noGuard := sent.reply.Expressions[guardName]
	switch reply := sent.reply; {
	case reply.Status == "aborted": // as is all that is queued when a cell fails
		pause.For(ctx, settle)
	case reply.Guard != nil:
		r.guard.setClock(reply.Guard.Clock)
	case r.guard.route == byWrapper && !reply.reported:
		return nil, fault.New(fault.Unsupported, "The code did not run: what protects queued cells from its errors could not start. Check that the kernel has IRkernel 1.3, and that `::` is not redefined.")
	case noGuard:
		r.guard.forget()
	default:
		return sent, nil
	}
	return nil, nil
}

// awaitStart reports whether the code was announced or the request answered before ctx ended.
func (r *Runner) awaitStart(ctx context.Context, sent *request) bool {
	for {
		seen, changed := r.watch.of(sent.id)
		if !seen.started.IsZero() || sent.answered() {
			return true
		}
		select {
		case <-changed:
		case <-sent.done:
		case <-ctx.Done():
			return false
		}
	}
}
