// Package fork runs an agent's code in a confined copy of a kernel, which a running cell does not hold up.
//
// The probe makes the copy, watches it and ends it: see docs/copy.md. This side supplies the
// seccomp filter, waits for the outcome, and reads it as if the kernel had published it.
package fork

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/pause"
)

const (
	opCopy inspect.Operation = "copy"

	needsHook = "it takes ipykernel, and the setting `probe: live`"

	askTimeout = 4 * time.Second
	// minWait gives the shortest wait time enough to make a copy.
	minWait = time.Second
	// endGrace is how long after the wait the kernel may take to say how the copy ended.
	endGrace      = 3 * time.Second
	cancelTimeout = 500 * time.Millisecond
	retryPause    = 100 * time.Millisecond
)

// Request is one call in a copy.
type Request struct {
	Code    string `json:"code"`
	Frame   *int   `json:"frame"` // whose locals the code sees
	Trace   bool   `json:"trace"`
	BreakAt *Place `json:"breakAt"`

	Keep bool          `json:"-"` // go on in the last copy
	Wait time.Duration `json:"-"` // after which the copy is ended
	// Workspace is a folder that the copy may read. Nil stands for the kernel's working directory.
	Workspace *string `json:"-"`
}

// Prober is the part of an inspect.Inspector that is needed here.
type Prober interface {
	Call(ctx context.Context, op inspect.Operation, request, answer any) error
	Kind() inspect.Kind
}

// order is what copies.py takes.
type order struct {
	Action    string   `json:"action"`
	ID        string   `json:"id,omitempty"`
	System    system   `json:"system"`
	Keep      bool     `json:"keep"`
	Seconds   float64  `json:"seconds"`
	Workspace *string  `json:"workspace"`
	Call      *Request `json:"call,omitzero"`
}

// system is what the probe must know of the architecture.
type system struct {
	Machine string `json:"machine"` // as uname names it
	Filter  []byte `json:"filter"`
	Clone   int    `json:"clone"`
	Futex   int    `json:"futex"`
}

// Check fails if no copy could be made now, or with keep if there is none. It runs no code.
func Check(ctx context.Context, prober Prober, keep bool) error {
	host, supported := thisSystem()
	if !supported {
		return unsupported("copies need Linux on x86-64 or ARM64")
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if err := prober.Call(ctx, inspect.OpContact, struct{}{}, &struct{}{}); errors.Is(err, inspect.ErrUnsupported) {
		return unsupported(needsHook)
	} else if err != nil {
		return err
	}
	if prober.Kind() != inspect.IPyKernel {
		return unsupported(needsHook)
	}
	var answered answer
	if err := prober.Call(ctx, opCopy, order{Action: "check", System: host, Keep: keep}, &answered); err != nil {
		return err
	}
	return answered.failure()
}

// Run runs code in a copy. It asks for no approval. If the copy was ended, the Outcome has what
// it printed until then and where it was, and the error says why.
func Run(ctx context.Context, prober Prober, request Request) (Outcome, error) {
	host, supported := thisSystem()
	if !supported {
		return Outcome{}, Check(ctx, prober, request.Keep)
	}
	began, wait := time.Now(), max(request.Wait, minWait)
	waiting, cancel := context.WithTimeout(ctx, wait+endGrace)
	defer cancel()
	// An order with an id that the kernel knows only waits, so it is safe to repeat.
	run := order{Action: "run", ID: rand.Text(), System: host, Keep: request.Keep, Workspace: request.Workspace, Call: &request}
	problem := fault.New(fault.Timeout, "The kernel did not say in time what became of the copy, which ends by itself. Try again.")
	for waiting.Err() == nil {
		run.Seconds = (wait - time.Since(began)).Seconds()
		answered, err := ask(waiting, prober, run, askTimeout)
		switch {
		case err == nil && !answered.Running:
			return answered.outcome(request.Code, time.Since(began))
		case err == nil || waiting.Err() != nil:
		case errors.Is(err, inspect.ErrBusy): // as while a cell holds the GIL
			problem = err
			fallthrough
		case errors.Is(err, inspect.ErrTimeout):
			pause.For(waiting, retryPause)
		default:
			return Outcome{}, err
		}
	}
	// If this does not get through, the copy ends when its time is up.
	_, _ = ask(context.WithoutCancel(ctx), prober, order{Action: "cancel", ID: run.ID}, cancelTimeout)
	if ctx.Err() != nil {
		return Outcome{}, ctx.Err()
	}
	return Outcome{}, problem
}

func ask(ctx context.Context, prober Prober, ordered order, timeout time.Duration) (answered answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = prober.Call(ctx, opCopy, ordered, &answered)
	return answered, err
}
