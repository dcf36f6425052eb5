package kernel

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// endGrace is how long the end of a run may take to arrive once the kernel has said that it is over.
	endGrace = 300 * time.Millisecond
	// backlogGrace is how long a backlog may take to be read.
	backlogGrace = time.Second
)

// gaps changes whenever the kernel's history may have something new to tell.
type gaps struct{ connection, overruns, unknownRuns int }

func (k *Kernel) gapsAt(status kernelproto.Status) gaps {
	known := gaps{connection: status.Connection, overruns: status.Overruns}
	for _, run := range k.History.Runs() {
		if run.Status == capture.StatusUnknown {
			known.unknownRuns++
		}
	}
	return known
}

// RecoverHistory adds to History the cells and outcomes that kerneltap did not see, as far as the
// kernel remembers them. It asks the kernel only while there is something left to learn.
func (k *Kernel) RecoverHistory(ctx context.Context) error {
	k.awaitBacklog(ctx)
	before := k.Status()
	now := k.gapsAt(before)
	k.mu.Lock()
	done := k.recovered.connection > 0 && k.recovered == now
	k.mu.Unlock()
	if done {
		return nil
	}
	if k.Lost() { // its history died with it, so there is nothing to wait for
		return k.explain(kernelproto.ErrDisconnected)
	}
	running := k.runningRuns()
	past, err := k.requests().History(ctx)
	if errors.Is(err, inspect.ErrUnsupported) && before.Overruns > 0 && before.State == kernelproto.Attached {
		k.noteLostEnds(ctx, running)
	}
	if err = k.answered(past.Answer, err); err != nil {
		return err
	}
	if past.AsOf.IsZero() && before.State != kernelproto.Busy && (!past.CellRunning || k.missedNewest(past)) {
		k.noteLostEnds(ctx, running)
	}
	runs := make([]capture.Run, len(past.Cells))
	for i, cell := range past.Cells {
		runs[i] = recoveredRun(cell)
	}
	k.History.Recover(runs)

	// A cell under way has more to tell once it ends.
	unfinished := slices.ContainsFunc(past.Cells, func(cell inspect.PastCell) bool { return cell.Running })
	if past.AsOf.IsZero() && !unfinished {
		now = k.gapsAt(before)
		k.mu.Lock()
		defer k.mu.Unlock()
		k.recovered = now
	}
	return nil
}

// awaitBacklog lets a process that has just been resumed read what was queued for it.
func (k *Kernel) awaitBacklog(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, backlogGrace)
	defer cancel()
	_ = k.backend.Wait(ctx, func(status kernelproto.Status) bool { return !status.Behind })
}

// runningRuns returns the ids of the runs that only IOPub can end.
func (k *Kernel) runningRuns() (ids []string) {
	for _, run := range k.History.Runs() {
		if run.Status == capture.StatusRunning && run.Code != "" && !run.Recovered {
			ids = append(ids, run.ID)
		}
	}
	return ids
}

func (k *Kernel) missedNewest(past inspect.History) bool {
	return len(past.Cells) > 0 && !slices.ContainsFunc(k.History.Runs(), func(run capture.Run) bool {
		return !run.BeforeRestart && run.Count >= past.Cells[len(past.Cells)-1].Count
	})
}

// noteLostEnds marks a gap if any of these runs, which should be over, is not heard from again.
func (k *Kernel) noteLostEnds(ctx context.Context, ids []string) {
	ctx, cancel := context.WithTimeout(ctx, backlogGrace)
	defer cancel()
	for {
		changed := k.History.Changed()
		k.CatchUp(ctx)
		if !slices.ContainsFunc(k.runningRuns(), func(id string) bool { return slices.Contains(ids, id) }) {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-time.After(endGrace):
			k.History.NoteGap()
			return
		}
	}
}

func recoveredRun(cell inspect.PastCell) capture.Run {
	run := capture.Run{Count: cell.Count, Code: cell.Code, Output: cell.Output, Result: cell.Result, Status: capture.StatusOK}
	switch {
	case cell.Running:
		run.Status = capture.StatusRunning
	case cell.ErrorName != "":
		run.Status = capture.StatusError
		run.Error = &capture.Error{Name: cell.ErrorName, Value: cell.ErrorValue, Traceback: cell.Traceback}
	case cell.OutcomeUnknown:
		run.Status = capture.StatusUnknown
	}
	return run
}
