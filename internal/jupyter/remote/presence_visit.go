package remote

import (
	"context"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// lastPollWait bounds what leaving a browser behind adds to the end of a command.
const lastPollWait = 500 * time.Millisecond

// errClosed ends a visit whose websocket was open. Callers that wait get the next round's outcome.
var errClosed = errors.New("the websocket has closed")

// visit is the life of one websocket.
type visit struct {
	*presence

	hasSlot bool
	seen    view // the last that the server gave
	polled  time.Time
	browser bool // another client was there when our websocket was last known to work
	// needed is when there was last a reason to stay, and changed when the kernel was last
	// in use or the number of its clients changed.
	needed, changed time.Time
}

func (p *presence) visit(ctx context.Context, open func(context.Context) error, seen view) error {
	if seen.busy() {
		p.calls.explainDelay(errOpenWaits)
	}
	releaseSlot, hasSlot := p.shared.takeSlot()

	before := p.client.Status().Connection
	isOpen := func(s kernelproto.Status) bool { return s.Connection > before }
	socket, end := context.WithCancel(ctx)
	closed := make(chan error, 1)
	go func() {
		closed <- open(socket)
		end()
	}()
	if p.client.Wait(socket, isOpen) != nil {
		defer releaseSlot()
		if seen.others > 0 {
			p.shared.leaveBrowser(seen.idleSince())
		}
		return explainUnopened(<-closed)
	}
	p.calls.endRound(nil)
	p.shared.forgetBrowser()

	v := visit{presence: p, hasSlot: hasSlot, seen: seen, polled: time.Now(), browser: seen.others > 0, needed: time.Now(), changed: time.Now()}
	v.stay(socket)
	end()
	<-closed
	releaseSlot()
	if v.browser {
		v.leaveBrowser(ctx)
	}
	return errClosed
}

func explainUnopened(err error) error {
	if err == nil {
		return errDetached
	}
	if _, coded := errors.AsType[*fault.Error](err); coded {
		return err
	}
	return server.NewError(server.ErrUnreachable, &fault.Error{Code: fault.Timeout, Message: "The kernel's websocket did not open (" + termtext.Line(err.Error(), 200) + "). Check the server, and any proxy on the way."})
}

// stay returns when the websocket is lost, or should be closed.
func (v *visit) stay(ctx context.Context) {
	for v.pause(ctx, v.pace.poll); ctx.Err() == nil; v.pause(ctx, v.pace.poll) {
		v.calls.beginRound()
		seen, err := v.poll(ctx)
		switch {
		case err == nil:
			if !v.hasSlot {
				seen.others = max(seen.others-1, 0)
			}
			// The client that has gone from the count may be us.
			if v.browser && seen.others == 0 && !v.works(ctx) {
				return
			}
			v.take(seen)
		case !errors.Is(err, server.ErrUnreachable) || !v.works(ctx):
			return // a token that is refused holds no websocket either
		case time.Since(v.polled) < v.pace.doubt && (v.seen.busy() || v.seen.others > 0):
			v.needed = time.Now() // only the API is failing, and not for long yet
		}
		if v.shouldLeave() {
			return
		}
		v.calls.endRound(nil)
	}
}

func (v *visit) works(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	return v.client.Heartbeat(ctx) == nil
}

func (v *visit) take(seen view) {
	if seen.others != v.seen.others {
		v.proven = 0
	}
	if seen.busy() || seen.others != v.seen.others || seen.idleSince() != v.seen.idleSince() {
		v.changed = time.Now()
	}
	if seen.busy() || seen.others > 0 {
		v.needed = time.Now()
	}
	v.seen, v.polled, v.browser = seen, time.Now(), seen.others > 0
	v.shared.forgetBrowser() // the server keeps nothing while we are connected
}

func (v *visit) shouldLeave() bool {
	// Older servers believe any idle, even one in mid-cell. Then only our websocket prevents the cull.
	if v.client.Status().State == kernelproto.Busy {
		v.needed, v.changed = time.Now(), time.Now()
	}
	switch {
	case time.Since(v.calls.lastHeld()) < v.pace.linger:
		return false
	case time.Since(v.needed) >= v.pace.linger:
		return true
	case v.seen.others > 0 && v.seen.others != v.proven && time.Since(v.changed) >= v.pace.doubt:
		// The other client may be a kerneltap on another machine that stays because we do.
		// Step out, once, for long enough that it would leave.
		v.proven, v.awayUntil = v.seen.others, time.Now().Add(v.pace.linger+4*v.pace.poll)
		return true
	}
	return false
}

// leaveBrowser polls once more on the way out, so that our own last call does not pass for missed output.
func (v *visit) leaveBrowser(ctx context.Context) {
	v.shared.leaveBrowser(v.seen.idleSince())
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastPollWait)
	defer cancel()
	if seen, err := v.poll(ctx); err == nil && seen.others > 0 {
		v.shared.leaveBrowser(seen.idleSince())
	}
}
