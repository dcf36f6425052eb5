package kernel

import (
	"errors"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Unreachable is the state of a remote kernel whose server is stopped, out of reach or refuses the token.
const Unreachable kernelproto.State = "unreachable"

// evidence is what has been learnt of a kernel's state other than from IOPub and its server.
type evidence struct {
	// probed is the state by the probe's last answer on this connection, or empty.
	probed   kernelproto.State
	overruns int // the connection's count at that answer
	// unresponsive means that a request went unanswered, and that nothing has arrived since.
	// A cell that takes the GIL at once keeps even its own "busy" from getting out.
	unresponsive bool
	stopped      time.Time // since when no process has been found; zero while one runs
	restarted    time.Time
}

// stateOf is the one answer to what a kernel is doing. IOPub is trusted most, but tells
// nothing to a client that attached in mid-cell. Then comes the probe, and then the server.
func stateOf(iopub kernelproto.State, known evidence, report Report) kernelproto.State {
	if report.ViaServer && iopub == kernelproto.Connecting { // its websocket need never open
		iopub = kernelproto.Attached
	}
	switch served := kernelproto.State(report.State); {
	case iopub == kernelproto.Attached && errors.Is(report.Problem, remote.ErrGone):
		return kernelproto.Dead
	case iopub == kernelproto.Attached && report.Problem != nil:
		return Unreachable
	case iopub == kernelproto.Connecting && !known.stopped.IsZero():
		return kernelproto.Dead
	case (iopub == kernelproto.Idle || iopub == kernelproto.Attached) && known.unresponsive:
		return kernelproto.Busy
	case iopub != kernelproto.Attached:
		return iopub
	case known.probed != "":
		return known.probed
	case served == kernelproto.Idle || served == kernelproto.Busy:
		return served
	}
	return iopub
}

// tracker collects a kernel's evidence. Only the Kernel's own methods feed it.
type tracker struct {
	mu    sync.Mutex
	known evidence
}

// update applies a change, and returns the result.
func (t *tracker) update(change func(*evidence)) evidence {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.known)
	return t.known
}

func (t *tracker) get() evidence { return t.update(func(*evidence) {}) }

func (e *evidence) onMessage()      { e.unresponsive = false }
func (e *evidence) onNoAnswer()     { e.unresponsive = true }
func (e *evidence) onDisconnect()   { e.probed = "" }
func (e *evidence) onRestart()      { e.restarted = time.Now() }
func (e *evidence) onProcessFound() { e.stopped = time.Time{} }

func (e *evidence) onProcessMissing() {
	if e.stopped.IsZero() {
		e.stopped = time.Now()
	}
}

func (e *evidence) onAnswer(answer inspect.Answer) {
	switch e.unresponsive = !answer.AsOf.IsZero(); {
	case e.unresponsive: // a cached answer says nothing of the present
	case answer.CellRunning:
		e.probed = kernelproto.Busy
	default:
		e.probed = kernelproto.Idle
	}
}

// State returns the best knowledge of what the kernel is doing.
func (k *Kernel) State() kernelproto.State {
	report := k.backend.Report()
	report.State = k.Info().ServerState // discovery knows it for a local kernel too
	status, known := k.Status(), k.tracker.get()
	if known.overruns != status.Overruns {
		known.probed = ""
	}
	return stateOf(status.State, known, report)
}

// Lost reports whether the kernel is dead or restarting.
func (k *Kernel) Lost() bool {
	state := k.State()
	return state == kernelproto.Restarting || state == kernelproto.Dead
}

// AnsweredProbe reports whether the probe has answered on this connection.
func (k *Kernel) AnsweredProbe() bool { return k.tracker.get().probed != "" }

// Restarted returns when the kernel was last seen to restart, or the zero time.
func (k *Kernel) Restarted() time.Time { return k.tracker.get().restarted }

// ProcessMissing takes a scan that found no process for the kernel, and returns how long that has been so.
func (k *Kernel) ProcessMissing() time.Duration {
	return time.Since(k.tracker.update((*evidence).onProcessMissing).stopped)
}
