package targets

import (
	"context"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// RecoverHistory adds to History the cells that ran before listening began, as far as the
// kernel remembers them. It asks the kernel only while there is something left to learn.
func (t *Target) RecoverHistory(ctx context.Context) error {
	before := t.Client.Status()
	t.mu.Lock()
	done := t.recoveredOn > 0 && t.recoveredOn == before.Connection
	t.mu.Unlock()
	if done {
		return nil
	}
	if t.lost() { // its history died with it, so there is nothing to wait for
		return kernelproto.ErrDisconnected
	}
	past, err := t.Inspector.History(ctx)
	if err != nil {
		return err
	}
	t.NoteAnswer(past.Answer)
	runs := make([]capture.Run, len(past.Cells))
	for i, cell := range past.Cells {
		runs[i] = recoveredRun(cell)
	}
	t.History.Recover(runs)

	// A cell under way has more to tell once it ends.
	unfinished := slices.ContainsFunc(past.Cells, func(cell inspect.PastCell) bool { return cell.Running })
	if past.AsOf.IsZero() && !unfinished {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.recoveredOn = before.Connection
	}
	return nil
}

func recoveredRun(cell inspect.PastCell) capture.Run {
	run := capture.Run{Count: cell.Count, Code: cell.Code, Output: cell.Output, Result: cell.Result, Status: capture.StatusOK}
	switch {
	case cell.Running:
		run.Status = capture.StatusRunning
	case cell.ErrorName != "":
		run.Status = capture.StatusError
		run.Error = &capture.Error{Name: cell.ErrorName, Value: cell.ErrorValue, Traceback: cell.Traceback}
	}
	return run
}
