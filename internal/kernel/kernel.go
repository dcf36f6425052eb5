// Package kernel is one attached kernel: its activity, its state, and the requests that can be made
// of it. Nothing that it returns is redacted. A Backend hides where the kernel runs.
package kernel

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Connecting takes a few milliseconds, unless the kernel is still starting or is stopped.
const connectTimeout = 500 * time.Millisecond

// Options configures a Kernel.
type Options struct {
	Workspace catalog.Workspace
	Probe     inspect.Mode
	// AllowRemote accepts a connection file whose address is not this machine's.
	AllowRemote bool

	afterRestart func(connectionFile string)
}

// Kernel is an attached kernel. It is safe for concurrent use.
type Kernel struct {
	ID      string
	History *capture.History
	// Attached is when receiving began. Only a recorder has plots from before then.
	Attached time.Time

	backend     Backend
	tracker     tracker
	joiner      *recorder.Joiner
	entry       choices.Entry
	disconnects int         // the entry's count when the kernel was attached
	receiving   atomic.Bool // a message has arrived on this connection
	// namedSession is true once the kernel has said on this connection which process it is.
	namedSession atomic.Bool
	afterRestart func(connectionFile string)
	listener     atomic.Pointer[Listener]

	mu        sync.Mutex
	info      catalog.KernelInfo // as last seen running
	workspace catalog.Workspace
	probe     inspect.Mode
	recovered gaps // as they were when the history was last recovered
	searched  searched
}

// Attach starts receiving from a kernel, and returns at once.
func Attach(info catalog.KernelInfo, options Options) *Kernel {
	options.afterRestart = withdrawApprovals
	if info.IsRemote() {
		return New(info, options, dialServer)
	}
	return New(info, options, dialLocal)
}

// New is Attach with a Backend of the caller's choice.
func New(info catalog.KernelInfo, options Options, dial Dialer) *Kernel {
	slog.Debug("attaching to kernel", "kernel", info.ID, "pid", info.PID, "probe", options.Probe)
	k := &Kernel{ID: info.ID, History: capture.New(), Attached: time.Now(), info: info, entry: info.Entry, disconnects: info.Entry.Disconnects()}
	k.afterRestart = options.afterRestart
	k.joiner = recorder.Join(k.entry, k.History)
	k.backend = dial(k, kernelproto.Options{
		OnMessage: k.onMessage, OnDisconnect: k.onDisconnect, OnRestart: k.onRestart, OnTooLarge: k.losing(k.joiner.OnTooLarge),
		OnGap: k.losing(k.joiner.OnGap), AllowRemote: options.AllowRemote,
	})
	k.Configure(options.Workspace, options.Probe)
	return k
}

// Configure applies changed settings to later calls. The kernel's activity and images are kept.
func (k *Kernel) Configure(workspace catalog.Workspace, probe inspect.Mode) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.workspace, k.probe = workspace, probe
}

// Update takes a scan that found the kernel running.
func (k *Kernel) Update(info catalog.KernelInfo) {
	k.tracker.update((*evidence).onProcessFound)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.info = info
}

// Close detaches, and leaves the kernel running.
func (k *Kernel) Close() {
	k.backend.Close()
	k.joiner.Close()
}

func (k *Kernel) onMessage(m *kernelproto.Message) {
	if !k.receiving.Swap(true) {
		slog.Debug("connected to kernel", "kernel", k.ID)
	}
	if session := m.Header.Session; session != "" && session != m.Parent.Session {
		k.namedSession.Store(true)
	}
	if l := k.listener.Load(); l != nil {
		(*l).Add(m)
	}
	k.joiner.OnMessage(m)
	k.tracker.update((*evidence).onMessage)
}

func (k *Kernel) onDisconnect() {
	slog.Debug("connection to kernel ended", "kernel", k.ID)
	k.receiving.Store(false)
	k.namedSession.Store(false)
	k.joiner.OnDisconnect()
	k.tracker.update((*evidence).onDisconnect)
}

func (k *Kernel) onRestart() {
	slog.Debug("kernel restarted", "kernel", k.ID)
	k.joiner.OnRestart()
	k.tracker.update((*evidence).onRestart)
	if k.afterRestart != nil {
		k.afterRestart(k.connectionFile())
	}
}

func (k *Kernel) connectionFile() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.info.ConnectionFile
}

// Info returns what was last known of the running kernel.
func (k *Kernel) Info() discovery.Kernel {
	report := k.backend.Report()
	k.mu.Lock()
	defer k.mu.Unlock()
	info := k.info.Kernel
	info.Notebook, info.ServerState = cmp.Or(report.Notebook, info.Notebook), cmp.Or(report.State, info.ServerState)
	return info
}

// Notebook returns the notebook's path, relative to the workspace when inside it, or "".
func (k *Kernel) Notebook() string {
	path := k.Info().Notebook
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.workspace.Display(path)
}

// Server returns the base URL of a remote kernel's server, or "".
func (k *Kernel) Server() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.info.Server
}

// Status returns the connection's counters. For what the kernel is doing, State knows more.
func (k *Kernel) Status() kernelproto.Status { return k.backend.Status() }

// Problem says why a remote kernel's server cannot be used now, if that is so.
func (k *Kernel) Problem() error {
	report := k.backend.Report()
	return cmp.Or(report.SocketProblem, report.Problem)
}

// LocalPID is 0 for a kernel that is remote, or whose process id may have been reused.
func (k *Kernel) LocalPID() int {
	if k.State() == kernelproto.Dead {
		return 0
	}
	return k.Info().PID
}

// WasDisconnected stays true after a new connect, so that what was received until then is withdrawn.
// Naming a kernel overrides only a disconnect from before it was attached.
func (k *Kernel) WasDisconnected(named bool) bool {
	choice, disconnects := k.entry.Read()
	return disconnects != k.disconnects || !named && choice == choices.Disconnected
}

func (k *Kernel) disconnectedSinceAttach() bool { return k.entry.Disconnects() != k.disconnects }

// Hold keeps a remote kernel's websocket open until release is called, which it must be even after an error.
func (k *Kernel) Hold(ctx context.Context) (release func(), err error) { return k.backend.Hold(ctx) }

// Refresh asks a remote kernel's server for its notebook's name and its state.
func (k *Kernel) Refresh(ctx context.Context) { k.backend.Refresh(ctx) }

// Settle gives a kernel that has just been attached a moment to connect.
func (k *Kernel) Settle(ctx context.Context) {
	if k.backend.Report().ViaServer { // it connects in Hold
		return
	}
	ctx, cancel := context.WithDeadline(ctx, k.Attached.Add(connectTimeout))
	defer cancel()
	_ = k.backend.Wait(ctx, func(status kernelproto.Status) bool { return status.Connection > 0 })
}

// CatchUp adds to History what a recorder received before the kernel was attached.
func (k *Kernel) CatchUp(ctx context.Context) { k.joiner.CatchUp(ctx) }

// RecordedSince returns when the recording that History starts with began, or the zero time.
func (k *Kernel) RecordedSince() time.Time { return k.joiner.Since() }

// RecordingProblem says why a recorder has stopped, if one has.
func (k *Kernel) RecordingProblem() string { return recorder.StatusOf(k.entry).Problem }
