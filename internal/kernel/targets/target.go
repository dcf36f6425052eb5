package targets

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Target is a kernel that is being listened to.
type Target struct {
	ID        string
	Client    *kernelproto.Client
	History   *capture.History
	Inspector *inspect.Inspector
	Runner    *execute.Runner
	// Attached is when listening began. Only a recorder has plots from before then.
	Attached time.Time

	workspace Workspace
	entry     choices.Entry
	// disconnects is the entry's count of them when listening began.
	disconnects int
	link        *remote.Client // holds Client
	served      *served        // nil for a local kernel
	joiner      *recorder.Joiner
	watch       *execute.Watch
	// A cell that takes the GIL at once keeps even its own "busy" from getting out.
	unresponsive atomic.Bool

	mu          sync.Mutex
	kernel      discovery.Kernel // as last seen running
	server      string
	stopped     time.Time // since when no process has been found; zero while one runs
	restarted   time.Time
	probedState kernelproto.State // stands in until IOPub shows the state; empty if never asked
	recoveredOn int               // the connection whose history has been recovered; 0 for none
}

func attach(kernel Sighting, workspace Workspace, probe inspect.Mode, allowRemote bool) *Target {
	t := &Target{ID: kernel.ID, History: capture.New(), Attached: time.Now(), workspace: workspace, kernel: kernel.Kernel, entry: kernel.Entry, server: kernel.Server}
	t.disconnects = t.entry.Disconnects()
	t.joiner = recorder.Join(t.entry, t.History)
	t.watch = execute.NewWatch()
	listening := kernelproto.Options{
		OnMessage: t.onMessage, OnDisconnect: t.onDisconnect, OnRestart: t.onRestart, AllowRemote: allowRemote,
		OnTooLarge: t.joiner.OnTooLarge,
	}
	t.link = remote.Attach(kernel.ConnectionFile, listening)
	t.Client = t.link.Client
	options := inspect.Options{Mode: probe, Kind: inspect.Kind(kernel.Kind), Hints: func() inspect.Hints { return t.Kernel().Hints() }}
	t.Inspector = inspect.New(t.Client, options)
	t.Runner = execute.NewRunner(t.Client, t.watch, t.History, t.Inspector, options)
	t.Runner.Withdrawn = func() bool { return t.entry.Disconnects() != t.disconnects }
	if kernel.IsRemote() {
		t.served = follow(kernel.ConnectionFile)
		t.Runner.InterruptByServer = t.served.interrupt
	}
	return t
}

// wasDisconnected holds even after a new connect: what the target heard until then is withdrawn.
// A user who names a kernel overrides only an earlier no.
func (t *Target) wasDisconnected(named bool) bool {
	choice, disconnects := t.entry.Read()
	return disconnects != t.disconnects || !named && choice == choices.Disconnected
}

func (t *Target) onMessage(m *kernelproto.Message) {
	t.joiner.OnMessage(m)
	t.watch.Observe(m)
	t.unresponsive.Store(false)
}

func (t *Target) onDisconnect() {
	t.joiner.OnDisconnect()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.probedState = ""
}

func (t *Target) onRestart() {
	t.joiner.OnRestart()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.restarted = time.Now()
}

func (t *Target) detach() {
	t.Runner.Close()
	t.Inspector.Close()
	t.link.Close()
	t.served.close()
	t.joiner.Close()
}

// CatchUp adds to History what a recorder heard before listening began.
func (t *Target) CatchUp(ctx context.Context) {
	t.joiner.CatchUp(ctx)
}

// RecordedSince returns when the recording that History starts with began, or the zero time.
func (t *Target) RecordedSince() time.Time {
	return t.joiner.Since()
}

// RecordingProblem says why a recorder has stopped, if one has.
func (t *Target) RecordingProblem() string {
	return recorder.StatusOf(t.entry).Problem
}

// Kernel returns what discovery last knew of the running kernel.
func (t *Target) Kernel() discovery.Kernel {
	report := t.served.last()
	t.mu.Lock()
	defer t.mu.Unlock()
	kernel := t.kernel
	kernel.Notebook, kernel.ServerState = cmp.Or(report.Notebook, kernel.Notebook), cmp.Or(report.State, kernel.ServerState)
	return kernel
}

// Notebook returns the notebook's path, relative to the workspace when inside it, or "".
func (t *Target) Notebook() string {
	return t.workspace.Display(t.Kernel().Notebook)
}

// Restarted returns when the kernel was last seen to restart, or the zero time.
func (t *Target) Restarted() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.restarted
}

// State returns the best knowledge of what the kernel is doing.
func (t *Target) State() kernelproto.State {
	state, served, problem := t.Client.Status().State, kernelproto.State(t.Kernel().ServerState), t.served.last().Problem
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.IsRemote() && state == kernelproto.Connecting { // its websocket need never open
		state = kernelproto.Attached
	}
	switch {
	case state == kernelproto.Attached && problem != nil:
		return troubledState(problem)
	case state == kernelproto.Connecting && !t.stopped.IsZero():
		return kernelproto.Dead
	case (state == kernelproto.Idle || state == kernelproto.Attached) && t.unresponsive.Load():
		return kernelproto.Busy
	case state != kernelproto.Attached:
		return state
	case t.probedState != "":
		return t.probedState
	case served == kernelproto.Idle || served == kernelproto.Busy:
		return served
	}
	return state
}

func (t *Target) lost() bool {
	state := t.State()
	return state == kernelproto.Restarting || state == kernelproto.Dead
}

// NoteBusy records that the kernel could not be asked. That holds until it is next heard from.
func (t *Target) NoteBusy() {
	t.unresponsive.Store(true)
}

// NoteAnswer learns from the probe whether a cell is running, which a late listener cannot tell.
func (t *Target) NoteAnswer(answer inspect.Answer) {
	t.unresponsive.Store(!answer.AsOf.IsZero())
	if !answer.AsOf.IsZero() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.probedState = kernelproto.Idle
	if answer.CellRunning {
		t.probedState = kernelproto.Busy
	}
}

func (t *Target) noteRunning(kernel Sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kernel, t.server, t.stopped = kernel.Kernel, kernel.Server, time.Time{}
}

// noteStopped returns how long the kernel has had no process.
func (t *Target) noteStopped() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stopped.IsZero() {
		t.stopped = time.Now()
	}
	return time.Since(t.stopped)
}
