package execute

import (
	"cmp"
	"context"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// idleTimeout is how long IOPub may be silent after a reply before its idle counts as lost.
const idleTimeout = time.Second

// awaitEnd waits for both the reply and the idle, since output travels apart from the reply.
func (r *Runner) awaitEnd(ctx context.Context, sent *request) {
	select {
	case <-sent.done:
	case <-ctx.Done():
		return
	}
	replied := time.Now()
	for !sent.lost && ctx.Err() == nil && !gone(r.client.Status()) {
		seen, changed := r.watch.of(sent.id)
		silence := min(time.Since(replied), time.Since(seen.heard))
		if seen.idle || silence >= idleTimeout {
			return
		}
		select {
		case <-changed:
		case <-time.After(idleTimeout - silence):
		case <-ctx.Done():
		}
	}
}

func (r *Runner) outcome(sent *request, code string) Outcome {
	answered := sent.answered()
	seen, _ := r.watch.of(sent.id)
	outcome := Outcome{Run: capture.Run{Code: code, By: capture.ByAgent, Status: capture.StatusRunning}}
	if run, found := r.runStartedAt(seen.started); found {
		outcome.Run = run
	}
	if !answered {
		if outcome.Run.Status == capture.StatusUnknown { // replies are never dropped
			outcome.Run.Status = capture.StatusRunning
		}
		return outcome
	}
	run := &outcome.Run
	if sent.lost {
		run.Status, outcome.KernelEnded = capture.StatusLost, sent.fatal
		return outcome
	}
	for _, p := range sent.reply.Payloads {
		switch p.Source {
		case "ask_exit":
			outcome.KernelEnded = !p.KeepKernel
		case modesSource:
			outcome.Report = reportIn(p)
		case "page":
			outcome.Help = termtext.Bounded(p.Data.Text, limits.FieldBytes/2, limits.FieldBytes/2)
		}
	}
	// Some failures, such as an unknown magic, are only in the reply.
	failed := sent.reply.Status != "ok"
	if failed && run.Error == nil {
		run.Error = &capture.Error{Name: termtext.Line(cmp.Or(sent.reply.ErrorName, sent.reply.Status), 100), Value: termtext.Bounded(sent.reply.ErrorValue, limits.FieldBytes/2, limits.FieldBytes/2)}
	}
	// With the wait over and the idle still to come, more output may be on its way.
	if run.Status != capture.StatusRunning || time.Since(seen.heard) >= idleTimeout || outcome.KernelEnded {
		if run.Status = capture.StatusOK; failed {
			run.Status = capture.StatusError
		}
	}
	return outcome
}
