package kernel

import (
	"context"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// RecoverHistory adds to History the cells that ran before kerneltap attached, as far as the
// kernel remembers them. It asks the kernel only while there is something left to learn.
func (k *Kernel) RecoverHistory(ctx context.Context) error {
	before := k.Status()
	k.mu.Lock()
	done := k.recoveredOn > 0 && k.recoveredOn == before.Connection
	k.mu.Unlock()
	if done {
		return nil
	}
	if k.Lost() { // its history died with it, so there is nothing to wait for
		return k.explain(kernelproto.ErrDisconnected)
	}
	past, err := k.requests().History(ctx)
	if err = k.answered(past.Answer, err); err != nil {
		return err
	}
	runs := make([]capture.Run, len(past.Cells))
	for i, cell := range past.Cells {
		runs[i] = recoveredRun(cell)
	}
	k.History.Recover(runs)

	// A cell under way has more to tell once it ends.
	unfinished := slices.ContainsFunc(past.Cells, func(cell inspect.PastCell) bool { return cell.Running })
	if past.AsOf.IsZero() && !unfinished {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.recoveredOn = before.Connection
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
