package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/gofrs/uuid/v5"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

const (
	// Jupyter notices a crash within 3 seconds, and then starts a new process.
	restartTimeout = 10 * time.Second
	// Quick enough to subscribe before a starting kernel can run its first cell.
	quickRedial = 40 * time.Millisecond
	slowRedial  = 500 * time.Millisecond
)

// Options configures a Client. Its functions are called one at a time and in order, and
// must return quickly: a kernel queues 1,000 messages for a subscriber that falls behind, and drops the rest.
type Options struct {
	// OnMessage receives every IOPub message, and may keep it.
	OnMessage func(*Message)
	// OnDisconnect is called when the connection is lost.
	OnDisconnect func()
	// OnRestart is called when the kernel turns out to be a new process, before any of its messages.
	OnRestart func()
	// AllowRemote permits addresses other than loopback. Set it only for a file that a user named.
	AllowRemote bool
	// OnTooLarge is called in place of OnMessage for a message that is skipped for its size.
	OnTooLarge func()
	// OnGap is called where IOPub messages were or may have been lost: dropped by the kernel while the
	// Client was behind, left out by a server's rate limit, or unreadable.
	OnGap func()
	// MaxMessageBytes, if set, lowers the size of 64 MiB above which an IOPub message is skipped.
	// Over a websocket it holds for replies too.
	MaxMessageBytes int

	_ struct{} // fields must be named, so that more can be added
}

func (o Options) messageBytes() int64 {
	if o.MaxMessageBytes > 0 {
		return min(int64(o.MaxMessageBytes), zmtp.MaxMessageBytes)
	}
	return zmtp.MaxMessageBytes
}

// Client is attached to one kernel. It is safe for concurrent use.
type Client struct {
	options Options
	session string
	stop    context.CancelFunc
	stopped chan struct{}

	events            sync.Mutex // orders the calls to Options' functions, and guards the next four
	kernelSession     string
	sessionConnection int // the connection on which kernelSession was seen
	backlog           backlog
	tailTimer         *time.Timer // nil unless the backlog is being watched

	mu       sync.Mutex
	status   Status
	changed  chan struct{} // closed and replaced when status changes
	link     sender
	problem  error // why there is no link, or why it is useless
	activity activity
	calls    map[string]*Call
}

// Attach starts listening to the kernel of a connection file, and returns at once.
// The Client connects, and reconnects, in the background until it is closed.
func Attach(connectionFile string, options Options) *Client {
	return newClient(zmqDialer(connectionFile, options), options, restartTimeout)
}

func newClient(dial dialer, options Options, timeout time.Duration) *Client {
	return startClient(options, func(ctx context.Context, c *Client) { c.stayConnected(ctx, dial, timeout) })
}

// startClient runs connect in the background, with a context that Close ends.
func startClient(options Options, connect func(context.Context, *Client)) *Client {
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{
		options: options, session: newUUID(), stop: stop, stopped: make(chan struct{}),
		status: Status{State: Connecting}, changed: make(chan struct{}), calls: map[string]*Call{},
	}
	go func() {
		defer close(c.stopped)
		connect(ctx, c)
		c.update(func() { c.status.State = Dead })
	}()
	return c
}

func newUUID() string {
	return uuid.Must(uuid.NewV4()).String()
}

// Close detaches, and leaves the kernel running.
func (c *Client) Close() {
	c.stop()
	<-c.stopped
}

// Status returns what the Client knows now.
func (c *Client) Status() Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.status
}

// Wait returns once ready accepts the Status. It fails when ctx ends or the Client is closed.
func (c *Client) Wait(ctx context.Context, ready func(Status) bool) error {
	return c.waitUntil(ctx, func() bool { return ready(c.Status()) })
}

func (c *Client) waitUntil(ctx context.Context, ready func() bool) error {
	for {
		c.mu.Lock()
		changed := c.changed
		c.mu.Unlock()
		if ready() {
			return nil
		}
		select {
		case <-changed:
		case <-c.stopped:
			return fmt.Errorf("%w: the client is closed", ErrDisconnected)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// update changes the Client under its lock, and wakes those who wait.
func (c *Client) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	status, problem := c.status, c.problem
	change()
	if c.link != nil {
		c.status.State = c.activity.state()
	}
	if c.status != status || !errors.Is(c.problem, problem) {
		close(c.changed)
		c.changed = make(chan struct{})
	}
}

func (c *Client) stayConnected(ctx context.Context, dial dialer, timeout time.Duration) {
	for ctx.Err() == nil {
		if l := c.redial(ctx, dial, timeout); l != nil {
			c.serve(ctx, l)
			pause.For(ctx, quickRedial)
		}
	}
}

// redial tries until it has a link, or ctx ends.
func (c *Client) redial(ctx context.Context, dial dialer, timeout time.Duration) link {
	overdue := time.Now().Add(timeout)
	for ctx.Err() == nil {
		l, err := dial(ctx)
		if err == nil {
			return l
		}
		late := time.Now().After(overdue)
		c.update(func() {
			c.problem = err
			if late && c.status.State == Restarting {
				c.status.State = Dead
			}
		})
		if late {
			pause.For(ctx, slowRedial)
		} else {
			pause.For(ctx, quickRedial)
		}
	}
	return nil
}

func (c *Client) serve(ctx context.Context, l link) {
	// Without a session to compare, a kernel that went and came back is taken for a new one.
	if c.Status().Connection > 0 && c.kernelSession == "" {
		c.noteRestart()
	}
	c.beginConnection(l)
	stop := context.AfterFunc(ctx, l.close)
	l.listen(c.receive, c.drop)
	stop()
	l.close()
	c.endConnection(ctx, Restarting, "")
}

func (c *Client) beginConnection(s sender) {
	c.update(func() {
		c.link, c.problem, c.activity = s, nil, activity{}
		c.status.Connection++
	})
}

// endConnection fails every call but the spared one. ctx is the Client's own.
func (c *Client) endConnection(ctx context.Context, next State, spared string) {
	if ctx.Err() == nil && c.options.OnDisconnect != nil {
		c.options.OnDisconnect()
	}
	c.update(func() {
		c.link, c.status.State, c.status.Subscribed, c.status.Behind = nil, next, false, false
		for id, call := range c.calls {
			if id != spared {
				close(call.done)
				delete(c.calls, id)
			}
		}
	})
}

func (c *Client) receive(m *Message) {
	c.events.Lock()
	defer c.events.Unlock()
	if session := processSession(m); session != "" {
		c.noteSession(session)
	}
	if m.Channel != IOPub {
		c.answer(m)
		return
	}
	c.watchBacklog(m)
	if m = normalize(m); m == nil {
		return
	}
	if c.options.OnMessage != nil {
		c.options.OnMessage(m)
	}
	c.update(func() {
		c.status.Subscribed, c.status.Behind = true, c.backlog.full
		c.activity.observe(m)
	})
}

// processSession returns what names the sender's process, or "". IRkernel echoes the requester's session.
func processSession(m *Message) string {
	if m.Header.Session == m.Parent.Session {
		return ""
	}
	return m.Header.Session
}

// noteSession compares the first session of a connection with that of the one before.
func (c *Client) noteSession(session string) {
	connection := c.Status().Connection
	if connection == c.sessionConnection {
		return
	}
	if c.kernelSession != "" && c.kernelSession != session {
		c.noteRestart()
	}
	c.kernelSession, c.sessionConnection = session, connection
}

func (c *Client) noteRestart() {
	if c.options.OnRestart != nil {
		c.options.OnRestart()
	}
	c.update(func() { c.status.Restarts++ })
}

func (c *Client) drop(cause error) {
	c.events.Lock()
	defer c.events.Unlock()
	switch tooLarge := errors.Is(cause, zmtp.ErrTooLarge); {
	case tooLarge && c.options.OnTooLarge != nil:
		c.options.OnTooLarge()
	case !tooLarge && !errors.Is(cause, errReplyTooLarge):
		c.noteGap()
	}
	c.update(func() {
		c.status.Dropped++
		if errors.Is(cause, ErrUnsupported) {
			c.problem = cause
		}
	})
}
