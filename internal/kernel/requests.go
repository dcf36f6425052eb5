package kernel

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func (k *Kernel) requests() Requests {
	k.mu.Lock()
	mode := k.probe
	k.mu.Unlock()
	return k.backend.Requests(mode)
}

// answered passes the outcome of a probe request to the tracker, and explains a failure.
func (k *Kernel) answered(answer inspect.Answer, err error) error {
	if err == nil {
		overruns := k.Status().Overruns
		k.tracker.update(func(known *evidence) {
			known.onAnswer(answer)
			known.overruns = overruns
		})
	}
	if err == nil && answer.CellRunning && answer.AsOf.IsZero() {
		k.waitForBusy()
	}
	return k.explain(err)
}

// waitForBusy lets IOPub catch up with an answer that overtook a cell's "busy", so that the state agrees with it.
func (k *Kernel) waitForBusy() {
	ctx, cancel := context.WithTimeout(context.Background(), 300*time.Millisecond)
	defer cancel()
	_ = k.backend.Wait(ctx, func(status kernelproto.Status) bool { return status.State != kernelproto.Idle })
}

// Variables lists the user's variables.
func (k *Kernel) Variables(ctx context.Context, request inspect.ListRequest) (inspect.Listing, error) {
	listing, err := k.requests().Variables(ctx, request)
	return listing, k.answered(listing.Answer, err)
}

// Value describes one value in depth.
func (k *Kernel) Value(ctx context.Context, request inspect.ValueRequest) (inspect.Value, error) {
	value, err := k.requests().Value(ctx, request)
	return value, k.answered(value.Answer, err)
}

// Stack tells where the running cell is, or else where the last error was raised.
func (k *Kernel) Stack(ctx context.Context, request inspect.StackRequest) (inspect.Stack, error) {
	stack, err := k.requests().Stack(ctx, request)
	return stack, k.answered(stack.Answer, err)
}

// Environment describes the kernel's process and its packages.
func (k *Kernel) Environment(ctx context.Context, request inspect.EnvironmentRequest) (inspect.Environment, error) {
	environment, err := k.requests().Environment(ctx, request)
	return environment, k.answered(environment.Answer, err)
}

// Ledger returns the runs since the kernel started, and the names that it holds.
func (k *Kernel) Ledger(ctx context.Context) (statecheck.Kernel, error) {
	ledger, answer, err := k.requests().Ledger(ctx)
	return ledger, k.answered(answer, err)
}

// Draw asks the probe for a value's picture. It is not kept among the kernel's images.
func (k *Kernel) Draw(ctx context.Context, name string) (capture.Image, error) {
	image, err := k.requests().Draw(ctx, name)
	return image, k.explain(err)
}

// RequireIdle fails if a cell is running. Call it before Draw and with a shorter deadline,
// so that the long one is not spent waiting for a cell that began before the kernel was attached.
func (k *Kernel) RequireIdle(ctx context.Context) error {
	if k.Status().State == kernelproto.Idle {
		return nil
	}
	const noName = "="
	listing, err := k.Variables(ctx, inspect.ListRequest{Filter: noName})
	switch {
	case errors.Is(err, inspect.ErrUnsupported):
		return nil // Draw has a better message
	case err == nil && (listing.CellRunning || !listing.AsOf.IsZero()):
		return fault.New(fault.KernelBusy, "A figure is drawn only between cells. Try again when the cell has finished.")
	}
	return err
}

// Run runs code between cells, and waits for its end for as long as wait and ctx allow. It asks for no approval.
func (k *Kernel) Run(ctx context.Context, code string, modes execute.Modes, wait time.Duration, started func()) (execute.Outcome, error) {
	outcome, err := k.requests().Run(ctx, code, modes, wait, started)
	return outcome, k.explain(err)
}

// CheckCopy fails if no copy of the kernel could be made now, or with keep if there is none.
func (k *Kernel) CheckCopy(ctx context.Context, keep bool) error {
	return k.explain(k.requests().CheckCopy(ctx, keep))
}

// RunInCopy runs code in a confined copy of the kernel, even in mid-cell. It asks for no approval.
func (k *Kernel) RunInCopy(ctx context.Context, request fork.Request) (fork.Outcome, error) {
	outcome, err := k.requests().RunInCopy(ctx, request)
	if k.disconnectedSinceAttach() {
		return fork.Outcome{}, fault.New(fault.NoKernel, "This kernel stopped being a target while the code ran, so its output cannot be read.")
	}
	return outcome, k.explain(err)
}

// RunCell is Run for a notebook's cell.
func (k *Kernel) RunCell(ctx context.Context, cell execute.Cell) (execute.Outcome, error) {
	outcome, err := k.requests().RunCell(ctx, cell)
	return outcome, k.explain(err)
}

// Work finds out what is running.
func (k *Kernel) Work(ctx context.Context) (execute.Work, error) {
	work, err := k.requests().Work(ctx)
	return work, k.explain(err)
}

// Interrupt stops work, unless that has ended meanwhile, and reports whether it is over.
func (k *Kernel) Interrupt(ctx context.Context, work execute.Work) (stopped bool, err error) {
	stopped, err = k.requests().Interrupt(ctx, work)
	k.CatchUp(ctx) // or a History that still follows the recording would show the run as going on
	return stopped, k.explain(err)
}

// SavedNotebook returns the kernel's own notebook file, which may lie outside the workspace.
func (k *Kernel) SavedNotebook(ctx context.Context, maxBytes int64) (data []byte, savedAt time.Time, err error) {
	return k.backend.SavedNotebook(ctx, maxBytes)
}

// LastSaved changes whenever the kernel's notebook is saved, and asks the kernel nothing. It is zero if there is no such file.
func (k *Kernel) LastSaved(ctx context.Context) (saved time.Time) {
	notebook := k.Info().Notebook
	if files, remote := k.backend.(fileServer); remote && notebook != "" {
		saved, _ = files.lastModified(ctx, notebook)
	} else if info, err := os.Stat(notebook); err == nil {
		saved = info.ModTime()
	}
	return saved
}
