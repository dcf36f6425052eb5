package kernelproto

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
)

const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second
)

// Websocket says how to reach a kernel through a Jupyter Server or a gateway.
//
// An open websocket is not as harmless as a ZeroMQ subscriber. By default the server culls no
// kernel that has one. Opening one makes the server ask an idle kernel for kernel_info, and
// discard the output that it was keeping for a browser that lost its connection.
type Websocket struct {
	// URL is the kernel's, such as https://host/user/ada/api/kernels/ID/channels. No redirect is followed.
	URL string
	// Header goes with the handshake. Jupyter takes "Authorization: token TOKEN".
	Header http.Header
	// HTTPClient sets TLS and proxies. It may be nil.
	HTTPClient *http.Client
	// Schedule decides when the websocket is open. If it is nil, that is always.
	//
	// It runs until ctx ends, and makes one call of open at a time, which connects and listens until
	// it fails, or returns nil once its own context ends. Between those calls the Client is Attached,
	// and requests fail at once. If Schedule returns, the Client is Dead for that reason, and
	// Schedule is run again later.
	Schedule func(ctx context.Context, open func(context.Context) error) error

	_ struct{} // fields must be named, so that more can be added
}

// AttachWebsocket starts listening to a kernel through its server, and returns at once.
// The Client connects, and reconnects with backoff, in the background until it is closed.
// A lost connection leaves it Connecting: Restarting is only for a kernel that has ended.
func AttachWebsocket(to Websocket, options Options) *Client {
	limits := defaultWSLimits
	limits.messageBytes = options.messageBytes()
	return attachWebsocket(to, options, limits)
}

func attachWebsocket(to Websocket, options Options, limits wsLimits) *Client {
	return startClient(options, func(ctx context.Context, c *Client) {
		r := &wsRoute{client: c, life: ctx, to: to, limits: limits, closed: Connecting}
		if to.Schedule == nil {
			withBackoff(ctx, func() { _ = r.open(ctx) })
			return
		}
		r.closed = Attached
		c.update(func() { c.status.State = Attached })
		withBackoff(ctx, func() {
			err := to.Schedule(ctx, r.open)
			c.update(func() { c.status.State, c.problem = Dead, err })
		})
	})
}

func withBackoff(ctx context.Context, try func()) {
	for wait := firstBackoff; ctx.Err() == nil; wait = min(2*wait, maxBackoff) {
		began := time.Now()
		if try(); time.Since(began) > maxBackoff {
			wait = firstBackoff
		}
		pause.For(ctx, wait)
	}
}

var (
	errKernelDead     = errors.New("the server could not restart the kernel")
	errRestartTimeout = errors.New("the kernel has not come back from its restart")
)

// wsRoute feeds a Client from one websocket after another. A websocket outlives a restart, and is
// kept through it so that the first cells after it are received: the Client sees a new connection.
type wsRoute struct {
	client *Client
	life   context.Context
	to     Websocket
	limits wsLimits
	closed State // while there is no websocket

	process   process
	connected bool // as the Client sees it
}

func (r *wsRoute) open(wanted context.Context) error {
	ctx, end := context.WithCancelCause(wanted)
	defer end(nil)
	conn, err := dialWebsocket(ctx, r.to, r.limits)
	if err == nil {
		err = r.listen(ctx, end, conn)
	}
	if wanted.Err() != nil {
		err = nil
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	next := r.closed
	if errors.Is(err, errKernelDead) || errors.Is(err, refusal(http.StatusNotFound)) && r.to.Schedule == nil {
		next = Dead
	}
	r.disconnect(next, "")
	r.client.update(func() {
		if r.client.problem = err; r.client.status.State != Dead {
			r.client.status.State = next
		}
	})
	return err
}

func (r *wsRoute) listen(ctx context.Context, end context.CancelCauseFunc, conn *wsConn) error {
	overdue := time.AfterFunc(r.limits.restartWait, func() { end(errRestartTimeout) })
	overdue.Stop()
	defer overdue.Stop()
	r.connect(conn, r.process.ended)
	return conn.listen(ctx, func(m *Message) {
		switch r.process.classify(m) {
		case rateLimited:
			r.client.update(func() { r.client.status.RateLimited++ })
			r.client.events.Lock()
			r.client.noteGap()
			r.client.events.Unlock()
			fallthrough
		case relayed:
			m.Header.Session = "" // the server's, which must not pass for a new kernel's
		case restartFailed:
			end(errKernelDead)
			return
		case ended:
			r.disconnect(Restarting, "")
			overdue.Reset(r.limits.restartWait)
			return
		case replaced:
			overdue.Stop()
			r.disconnect(Restarting, m.Parent.ID)
			r.connect(conn, true)
			r.process.note(m)
		}
		r.client.receive(m)
	}, r.client.drop)
}

func (r *wsRoute) connect(conn *wsConn, restarted bool) {
	if restarted {
		r.process = process{}
		r.client.kernelSession = ""
		r.client.noteRestart()
	}
	r.process.session = "" // across websockets it is the Client that compares
	r.connected = true
	r.client.beginConnection(conn)
}

func (r *wsRoute) disconnect(next State, spared string) {
	if r.connected {
		r.connected = false
		r.client.endConnection(r.life, next, spared)
	}
}
