package fakekernel

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// backend is apart from Fake, whose fields have the names of these methods.
type backend struct {
	f     *Fake
	probe inspect.Mode
}

var errProbeOff = fmt.Errorf("the probe is off: %w", inspect.ErrUnsupported)

func (backend) Hold(context.Context) (release func(), err error)          { return func() {}, nil }
func (backend) Wait(context.Context, func(kernelproto.Status) bool) error { return nil }
func (backend) Refresh(context.Context)                                   {}
func (backend) Close()                                                    {}
func (b backend) Report() kernel.Report                                   { return kernel.Report{ViaServer: b.f.info.Server != ""} }

func (b backend) Status() kernelproto.Status {
	b.f.mu.Lock()
	defer b.f.mu.Unlock()
	status := kernelproto.Status{State: kernelproto.Idle, Connection: b.f.restarts + 1, Restarts: b.f.restarts, Subscribed: true}
	if b.f.running != nil {
		status.State = kernelproto.Busy
	}
	return status
}

func (b backend) Requests(mode inspect.Mode) kernel.Requests { return backend{b.f, mode} }

// ask fails as the probe would, or else adds to its answer whether a cell is running.
func (b backend) ask(answer *inspect.Answer) error {
	b.f.mu.Lock()
	defer b.f.mu.Unlock()
	if b.probe == inspect.Off {
		return errProbeOff
	}
	answer.CellRunning = answer.CellRunning || b.f.running != nil
	return b.f.Err
}

// clone lets a caller change an answer, as it may a real kernel's.
func clone[T any](value T) (copied T) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &copied)
	}
	if err != nil {
		panic(err)
	}
	return copied
}

func (b backend) Variables(context.Context, inspect.ListRequest) (inspect.Listing, error) {
	listing := clone(b.f.Listing)
	err := b.ask(&listing.Answer)
	return listing, err
}

func (b backend) Value(context.Context, inspect.ValueRequest) (inspect.Value, error) {
	value := clone(b.f.Value)
	err := b.ask(&value.Answer)
	return value, err
}

func (b backend) Stack(context.Context, inspect.StackRequest) (inspect.Stack, error) {
	stack := clone(b.f.Stack)
	err := b.ask(&stack.Answer)
	return stack, err
}

func (b backend) Environment(context.Context, inspect.EnvironmentRequest) (inspect.Environment, error) {
	environment := clone(b.f.Environment)
	err := b.ask(&environment.Answer)
	return environment, err
}

func (b backend) History(context.Context) (inspect.History, error) {
	past := clone(b.f.Past)
	err := b.ask(&past.Answer)
	return past, err
}

func (b backend) Draw(context.Context, string) (capture.Image, error) {
	return b.f.Drawing, b.ask(&inspect.Answer{})
}

func (b backend) Call(_ context.Context, op inspect.Operation, _, answer any) error {
	if err := b.ask(&inspect.Answer{}); err != nil {
		return err
	}
	encoded, known := b.f.Answers[op]
	if !known {
		return fmt.Errorf("%s: %w", op, inspect.ErrUnsupported)
	}
	return json.Unmarshal([]byte(encoded), answer)
}

func (b backend) Credentials(context.Context) (held []kernel.Held, answer inspect.Answer, err error) {
	if err = b.ask(&answer); err != nil {
		return nil, answer, err
	}
	return b.f.Held, answer, nil
}

func (b backend) Ledger(context.Context) (ledger statecheck.Kernel, answer inspect.Answer, err error) {
	err = b.ask(&answer)
	return b.f.Ledger, answer, err
}

func (b backend) SavedNotebook(_ context.Context, maxBytes int64) ([]byte, time.Time, error) {
	switch {
	case b.f.Err != nil:
		return nil, time.Time{}, b.f.Err
	case len(b.f.Saved) == 0:
		return nil, time.Time{}, fault.New(fault.NotFound, "The notebook has never been saved.")
	case int64(len(b.f.Saved)) > maxBytes:
		return nil, time.Time{}, fault.New(fault.TooLarge, "The notebook is over the limit.")
	}
	return slices.Clone(b.f.Saved), b.f.SavedAt, nil
}

// Run does not wait: behind a running cell it gives up at once.
func (b backend) Run(_ context.Context, code string, _ execute.Modes, _ time.Duration, started func()) (execute.Outcome, error) {
	return b.run(kernelproto.Username, code, func() error { started(); return nil })
}

func (b backend) RunCell(ctx context.Context, cell execute.Cell) (execute.Outcome, error) {
	return b.run(wire.CellUsername, cell.Code, func() error {
		if cell.Send != nil {
			if _, err := cell.Send(ctx); err != nil {
				return err
			}
		}
		cell.OnStart()
		b.f.mu.Lock()
		defer b.f.mu.Unlock()
		b.f.count++
		return nil
	})
}

func (b backend) run(username, code string, start func() error) (execute.Outcome, error) {
	f := b.f
	if f.Err != nil {
		return execute.Outcome{}, f.Err
	}
	if b.Status().State == kernelproto.Busy {
		return execute.Outcome{}, execute.ErrNotRun
	}
	if err := start(); err != nil {
		return execute.Outcome{}, err
	}
	var cell Cell
	if f.OnRun != nil {
		cell = f.OnRun(code)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	cell.Code, f.ran = code, append(f.ran, code)
	f.start(username, cell)
	return execute.Outcome{Run: b.lastRun(), Report: f.Report}, nil
}

func (b backend) CheckCopy(context.Context, bool) error { return b.ask(&inspect.Answer{}) }

func (b backend) RunInCopy(_ context.Context, request fork.Request) (fork.Outcome, error) {
	return b.f.OnCopy(request)
}

func (b backend) lastRun() capture.Run {
	runs := b.f.Kernel.History.Runs()
	return runs[len(runs)-1]
}

func (b backend) Work(context.Context) (execute.Work, error) {
	b.f.mu.Lock()
	defer b.f.mu.Unlock()
	if b.f.Err != nil || b.f.running == nil {
		return execute.Work{}, b.f.Err
	}
	run := b.lastRun()
	return execute.Work{Running: true, Run: run, OwnAlone: run.By == capture.ByAgent}, nil
}

// Interrupt leaves alone a cell that started after work was found.
func (b backend) Interrupt(_ context.Context, work execute.Work) (stopped bool, err error) {
	b.f.mu.Lock()
	defer b.f.mu.Unlock()
	if b.f.Err == nil && b.f.running != nil && b.lastRun().ID == work.Run.ID {
		b.f.interrupts++
		b.f.finish(Cell{ErrorName: "KeyboardInterrupt"})
	}
	return b.f.Err == nil, b.f.Err
}
