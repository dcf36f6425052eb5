package remote

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/debuglog"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// pace is the timing of a presence. Tests quicken it.
type pace struct {
	poll       time.Duration
	maxBackoff time.Duration
	// linger lets a burst of calls share a websocket, and outlasts a miscount while one opens or closes.
	linger time.Duration
	// replayWait outlasts JupyterLab's seven tries to reconnect, which take up to two minutes.
	replayWait time.Duration
	// doubt is how long an idle kernel's other client is believed to be a browser without proof.
	doubt time.Duration
}

var defaultPace = pace{time.Second, 15 * time.Second, 3 * time.Second, 5 * time.Minute, 5 * time.Minute}

const pollTimeout = 10 * time.Second

var errReportedDead = server.NewError(ErrGone, &fault.Error{Code: fault.KernelDead, Message: "The server says that the kernel has died. It must be restarted in Jupyter."})

// presence decides when a remote kernel's websocket is open: it opens for a call or when another
// client is connected, and closes once the kernel is idle and alone, so that it can be culled.
type presence struct {
	client *kernelproto.Client
	source *Source
	shared shared
	pace   pace
	calls  calls
	reason debuglog.Reason

	awayUntil time.Time // while stepping out
	proven    int       // how many other clients stayed when we last stepped out
}

// view is a Kernel with kerneltap's own websockets told from the others.
type view struct {
	server.Kernel
	others int
}

func (v view) busy() bool { return v.ExecutionState == "busy" }

// idleSince is the same in two views only if the kernel did nothing between them.
func (v view) idleSince() string {
	if v.busy() {
		return ""
	}
	return v.LastActivity
}

func newPresence(path string, pace pace) *presence {
	return &presence{source: NewSource(path), shared: shared(presenceDir(path)), pace: pace, calls: calls{wake: make(chan struct{}, 1)}}
}

// schedule returns once the kernel is gone.
func (p *presence) schedule(ctx context.Context, open func(context.Context) error) error {
	for wait := p.pace.poll; ctx.Err() == nil; {
		p.calls.beginRound()
		seen, err := p.poll(ctx)
		if err != nil {
			p.reason.Log("remote kernel unavailable: "+err.Error(), "file", p.source.path)
		} else {
			p.reason.Log("server lists the remote kernel", "file", p.source.path)
		}
		called, began := p.calls.underWay(), time.Now()
		switch {
		case errors.Is(err, ErrGone), errors.Is(err, fs.ErrNotExist):
			p.calls.refuse(err)
			return err
		case err != nil:
			p.shared.extendBrowserWait(p.pace.replayWait)
		case seen.Connections == 0:
			p.proven = 0
			if err = p.pendingReplay(seen); err == nil && called {
				err = p.visit(ctx, open, seen)
			}
		case called || seen.others > 0 && (seen.busy() || began.After(p.awayUntil)):
			err = p.visit(ctx, open, seen)
		}
		failed := err != nil && !errors.Is(err, errReplayPending)
		if errors.Is(err, errClosed) {
			failed = time.Since(began) < p.pace.linger
		} else {
			p.calls.endRound(err)
		}
		if wait = min(2*wait, p.pace.maxBackoff); !failed {
			wait = p.pace.poll
		}
		p.pause(ctx, wait)
	}
	return ctx.Err()
}

func (p *presence) pause(ctx context.Context, wait time.Duration) {
	if p.calls.unanswered() {
		return
	}
	select {
	case <-time.After(wait):
	case <-p.calls.wake:
	case <-ctx.Done():
	}
}

func (p *presence) poll(ctx context.Context) (view, error) {
	file, api, err := p.source.Load()
	if err != nil {
		return view{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	ours := p.shared.slotsTaken()
	kernel, err := api.Kernel(ctx, file.KernelID)
	if err == nil && kernel.ExecutionState == "dead" {
		err = errReportedDead
	}
	return view{kernel, max(kernel.Connections-max(ours, p.shared.slotsTaken()), 0)}, err
}

var errReplayPending = errors.New("the server is keeping output for a browser")

// pendingReplay is for a kernel with no connection, as only then does the server keep output.
// It does not say for whom, so a browser that none of our processes has seen is not protected.
func (p *presence) pendingReplay(now view) error {
	left, idleSince := p.shared.awaitedBrowser(p.pace.replayWait)
	if left <= 0 || idleSince != "" && idleSince == now.idleSince() {
		return nil
	}
	return server.NewError(errReplayPending, fault.Of(fault.New(fault.KernelBusy,
		"The user's browser has left the kernel, and connecting now would discard the output that the server keeps for its return. Try again once the notebook is open, or in %d min.",
		int(math.Ceil(left.Minutes()))), fault.KernelBusy))
}
