package execute

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// ErrAborted reports that the kernel dropped a cell unrun, as it does with all that is queued when a cell fails.
var ErrAborted = errors.New("the cell was aborted")

// Cell is a notebook's cell. Unlike the agent's own code it takes an execution count, and has no guard.
type Cell struct {
	Code     string
	Deadline time.Time
	OnStart  func()
	// OnSent, if set, is given the id of the request.
	OnSent func(requestID string)
	// Send, if set, has the notebook's tab send the request, and returns its id.
	Send func(context.Context) (requestID string, err error)
}

// RunCell sends a cell once no other is running, and waits for its end until the deadline. It never interrupts.
func (r *Runner) RunCell(ctx context.Context, cell Cell) (Outcome, error) {
	restarts := r.client.Status().Restarts
	ended := func() bool {
		status := r.client.Status()
		return gone(status) || status.Restarts != restarts
	}
	id, sent, err := r.sendCell(ctx, cell, ended)
	if err != nil {
		return Outcome{}, err
	}
	if cell.OnSent != nil {
		cell.OnSent(id)
	}
	ctx, cancel := context.WithDeadline(ctx, later(cell.Deadline, time.Now().Add(wrapperLease)))
	defer cancel()
	onStart := sync.OnceFunc(cell.OnStart)
	for {
		historyChanged := r.history.Changed()
		seen, changed := r.watch.of(id)
		run, started := r.runStartedAt(seen.started)
		if started {
			onStart()
		}
		switch {
		case r.detached():
			return Outcome{}, fault.New(fault.NoKernel, "This kernel stopped being a target while the cell ran. It was not interrupted, but its output cannot be read.")
		case ended():
			run.Status = capture.StatusLost
			return Outcome{Run: run, KernelEnded: true}, nil
		case started && run.Status != capture.StatusRunning:
			return r.cellOutcome(ctx, run, sent), nil
		case seen.idle && !started:
			return Outcome{}, ErrAborted
		case started && (ctx.Err() != nil || time.Now().After(cell.Deadline)):
			return Outcome{Run: run}, nil
		case ctx.Err() != nil:
			return Outcome{}, ErrMayRun
		}
		select {
		case <-changed:
		case <-historyChanged:
			pause.For(ctx, time.Millisecond) // or a flood of output would keep this loop spinning
		case <-time.After(lease):
		case <-ctx.Done():
		}
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// sendCell returns a request only if it was sent from here.
func (r *Runner) sendCell(ctx context.Context, cell Cell, ended func() bool) (id string, sent *request, err error) {
	queueing, cancel := context.WithDeadline(ctx, later(cell.Deadline, time.Now().Add(minStartWait)))
	defer cancel()
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-queueing.Done():
		return "", nil, ErrNotRun
	}
	switch err := r.waitIdleAndAttached(queueing); {
	case queueing.Err() != nil:
		return "", nil, ErrNotRun
	case err != nil:
		return "", nil, err
	case ended(): // the approval was for the kernel as it was
		return "", nil, kernelproto.ErrDisconnected
	case cell.Send != nil:
		sending, cancel := context.WithTimeout(ctx, askTimeout)
		defer cancel()
		id, err = cell.Send(sending)
		return id, nil, err
	}
	if sent, err = r.send(ctx, wire.ExecuteRequest{Code: cell.Code, StoreHistory: true, UserExpressions: map[string]string{}}); err != nil {
		return "", nil, err
	}
	return sent.id, sent, nil
}

func (r *Runner) runStartedAt(started time.Time) (capture.Run, bool) {
	if !started.IsZero() {
		for _, run := range slices.Backward(r.history.Runs()) {
			if run.By == capture.ByAgent && run.Started.Equal(started) {
				return run, true
			}
		}
	}
	return capture.Run{}, false
}

// usageError is how IPython prints a bad magic, for which it publishes no error.
var usageError = regexp.MustCompile(`(?m)^UsageError: (.*)\n?\z`)

// cellOutcome adds a failure that is only in the reply. A tab keeps the reply to itself.
func (r *Runner) cellOutcome(ctx context.Context, run capture.Run, sent *request) Outcome {
	if sent != nil {
		r.awaitEnd(ctx, sent)
		return r.outcome(sent, run.Code)
	}
	if found := usageError.FindStringSubmatch(run.Output); found != nil && run.Status == capture.StatusOK {
		run.Status, run.Error = capture.StatusError, &capture.Error{Name: "UsageError", Value: found[1]}
	}
	return Outcome{Run: run}
}
