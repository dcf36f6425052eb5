package redact

import (
	"context"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kernel is a tool's view of a kernel. Its answers are redacted before the tool can lay them out or cut them.
type Kernel struct {
	Facts
	raw      *kernel.Kernel
	redactor Redactor
	permit   func(code string) error
}

// Facts is what a kernel says of itself, which holds none of the user's values or code.
type Facts interface {
	Server() string
	State() kernelproto.State
	Status() kernelproto.Status
	LocalPID() int
	RestartNote() string
	RecordedSince() time.Time
	RequireIdle(context.Context) error
}

// View returns the view of a kernel. Before it runs code, or interrupts (with no code), it asks permit.
func (r Redactor) View(raw *kernel.Kernel, permit func(code string) error) *Kernel {
	return &Kernel{raw, raw, r, permit}
}

// Notebook returns the notebook's path, relative to the workspace when inside it, or "".
func (k *Kernel) Notebook() string { return k.redactor.Text(k.raw.Notebook()) }

// Language returns the kernel's language in lower case, or "".
func (k *Kernel) Language() string { return k.raw.Info().Language }

// Attached returns when receiving began.
func (k *Kernel) Attached() time.Time { return k.raw.Attached }

// Summary returns the state of the kernel's activity in a few numbers.
func (k *Kernel) Summary() capture.Summary { return k.raw.History.Summary() }

// RecordingProblem says why a recorder has stopped, if one has.
func (k *Kernel) RecordingProblem() string { return k.redactor.Text(k.raw.RecordingProblem()) }

// Variables lists the namespace. It keeps the fingerprints, which a tool may compare and must not pass on.
func (k *Kernel) Variables(ctx context.Context, request inspect.ListRequest) (inspect.Listing, error) {
	listing, err := k.raw.Variables(ctx, request)
	k.learnAfter(ctx, listing.Answer, err)
	if !k.redactor.Off {
		redactVariables(listing.Variables)
	}
	return listing, err
}

// Stack returns the running cell's frames, or the last error's.
func (k *Kernel) Stack(ctx context.Context, request inspect.StackRequest) (inspect.Stack, error) {
	stack, err := k.raw.Stack(ctx, request)
	k.learnAfter(ctx, stack.Answer, err)
	return k.redactor.stack(stack), err
}

func (r Redactor) stack(stack inspect.Stack) inspect.Stack {
	stack.Error = r.Text(termtext.Clean(stack.Error))
	redactFrame := func(frame inspect.Frame) inspect.Frame {
		r.learnLocals(frame.Locals)
		frame.Function, frame.File, frame.Source = r.Text(frame.Function), r.Text(frame.File), r.Text(frame.Source)
		frame.Locals = each(frame.Locals, func(local inspect.Variable) inspect.Variable {
			if local.Fingerprint = ""; !r.Off {
				redactVariable(&local)
			}
			return local
		})
		return frame
	}
	stack.Frames = each(stack.Frames, redactFrame)
	stack.Causes = each(stack.Causes, func(cause inspect.Cause) inspect.Cause {
		cause.Error, cause.Frames = r.Text(termtext.Clean(cause.Error)), each(cause.Frames, redactFrame)
		return cause
	})
	return stack
}

// Environment describes the kernel's process.
func (k *Kernel) Environment(ctx context.Context, request inspect.EnvironmentRequest) (inspect.Environment, error) {
	environment, err := k.raw.Environment(ctx, request)
	return Deep(environment, k.redactor.Text), err
}

// Images returns the kept images, with their captions redacted. The pictures stay as they are.
func (k *Kernel) Images() []capture.Image {
	return Deep(k.raw.History.Images(), k.redactor.Text)
}

// Draw returns a variable's picture.
func (k *Kernel) Draw(ctx context.Context, name string) (capture.Image, error) {
	image, err := k.raw.Draw(ctx, name)
	return Deep(image, k.redactor.Text), err
}

// Run is a kept run, whose text is redacted only when it is read: there are hundreds, and a tool shows few.
type Run struct {
	ID       string
	Count    int
	Status   string
	raw      capture.Run
	redactor Redactor
}

// Read returns the whole run.
func (r Run) Read() capture.Run { return r.redactor.run(r.raw) }

// Runs returns the kept runs, oldest first.
func (k *Kernel) Runs() []Run {
	kept := k.raw.History.Runs()
	runs := make([]Run, len(kept))
	for i, run := range kept {
		runs[i] = Run{run.ID, run.Count, run.Status, run, k.redactor}
	}
	return runs
}

// Execute runs the agent's code, and waits for its end at most this long.
func (k *Kernel) Execute(ctx context.Context, code string, modes execute.Modes, wait time.Duration, started func()) (execute.Outcome, error) {
	if err := k.permit(code); err != nil {
		return execute.Outcome{}, err
	}
	outcome, err := k.raw.Run(ctx, code, modes, wait, started)
	if showsText(outcome) { // the search is a request of its own
		k.learnAfter(ctx, inspect.Answer{}, err)
	}
	outcome.Trace = k.redactor.trace(outcome.Trace)
	outcome.Run, outcome.Help = k.redactor.run(outcome.Run), k.redactor.Text(outcome.Help)
	return outcome, err
}

// showsText reports whether the reply to a run has room for a credential.
func showsText(o execute.Outcome) bool {
	return o.Run.Error != nil || o.Trace != nil || len(o.Run.ImageIDs) > 0 || slices.ContainsFunc([]string{o.Run.Output, o.Run.Result, o.Help}, secrets.MayHoldKnown)
}

// RunCell runs one cell of the kernel's notebook once it is idle, and waits for its end until the deadline.
func (k *Kernel) RunCell(ctx context.Context, d *document.Document, cell document.Runnable, deadline time.Time, started func()) (execute.Outcome, error) {
	outcome, err := d.Run(ctx, cell, deadline, started)
	k.learnAfter(ctx, inspect.Answer{}, err)
	outcome.Run = k.redactor.run(outcome.Run)
	return outcome, err
}

// Work finds out what is running.
func (k *Kernel) Work(ctx context.Context) (execute.Work, error) {
	work, err := k.raw.Work(ctx)
	work.Run = k.redactor.run(work.Run)
	return work, err
}

// Interrupt stops the work, if it is still what is running.
func (k *Kernel) Interrupt(ctx context.Context, work execute.Work) (stopped bool, err error) {
	if err := k.permit(""); err != nil {
		return false, err
	}
	return k.raw.Interrupt(ctx, work)
}
