package kernel

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Backend is what depends on where a kernel runs: on this machine, or behind a Jupyter Server.
// An ability that only some have, such as a restart, belongs in an interface of its own.
type Backend interface {
	Status() kernelproto.Status
	Wait(ctx context.Context, until func(kernelproto.Status) bool) error
	Requests(inspect.Mode) Requests

	// Hold keeps the connection open until release is called, which it must be even after an error.
	Hold(ctx context.Context) (release func(), err error)
	// Report returns at once. Refresh brings it up to date.
	Report() Report
	Refresh(ctx context.Context)
	SavedNotebook(ctx context.Context, maxBytes int64) (data []byte, savedAt time.Time, err error)
	// Close detaches, and leaves the kernel running.
	Close()
}

// fileServer is a Backend whose notebook is not on this machine's disk.
type fileServer interface {
	lastModified(ctx context.Context, notebook string) (time.Time, error)
}

// Report is what a kernel's server last said of it. It is zero for a kernel that is reached directly.
type Report struct {
	// ViaServer implies that the connection is open only while it is needed.
	ViaServer bool
	Notebook  string
	State     string
	// Problem is why the server's API cannot be used, and SocketProblem why the websocket cannot.
	Problem, SocketProblem error
}

// Requests is what can be asked of a kernel in one probe mode. It is the same wherever the kernel runs.
type Requests interface {
	Variables(context.Context, inspect.ListRequest) (inspect.Listing, error)
	Value(context.Context, inspect.ValueRequest) (inspect.Value, error)
	Stack(context.Context, inspect.StackRequest) (inspect.Stack, error)
	Environment(context.Context, inspect.EnvironmentRequest) (inspect.Environment, error)
	History(context.Context) (inspect.History, error)
	Draw(ctx context.Context, name string) (capture.Image, error)
	Call(ctx context.Context, op inspect.Operation, request, answer any) error
	Credentials(context.Context) ([]Held, inspect.Answer, error)
	Ledger(context.Context) (statecheck.Kernel, inspect.Answer, error)

	Run(ctx context.Context, code string, modes execute.Modes, wait time.Duration, started func()) (execute.Outcome, error)
	RunCell(context.Context, execute.Cell) (execute.Outcome, error)
	CheckCopy(ctx context.Context, keep bool) error
	RunInCopy(context.Context, fork.Request) (fork.Outcome, error)
	Work(context.Context) (execute.Work, error)
	Interrupt(context.Context, execute.Work) (stopped bool, err error)
}

// Dialer makes a Kernel's Backend, which must call the handlers in events.
type Dialer func(k *Kernel, events kernelproto.Options) Backend
