package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/wire"
)

// Call is a request that was sent.
type Call struct {
	// ID is the request's message id, which its reply and its output name as their parent.
	ID string

	client *Client
	done   chan struct{}
	reply  *Message // nil after done when the connection was lost
}

// Request sends a request and returns its reply.
func (c *Client) Request(ctx context.Context, channel Channel, messageType string, content any) (*Message, error) {
	call, err := c.Send(ctx, channel, messageType, content)
	if err != nil {
		return nil, err
	}
	defer call.Forget()
	return call.Reply(ctx)
}

// Send sends a request on Shell or Control, after waiting for a kernel that is starting.
// The content is marshalled by the rules of encoding/json/v2; nil is an empty object.
func (c *Client) Send(ctx context.Context, channel Channel, messageType string, content any) (*Call, error) {
	if channel != Shell && channel != Control {
		return nil, fmt.Errorf("requests go on shell or control, not on %q", channel)
	}
	if _, byOwner := content.(wire.ShutdownRequest); messageType == "shutdown_request" && !byOwner {
		return nil, errors.New("this client never shuts a kernel down")
	}
	if content == nil {
		content = struct{}{}
	}
	encoded, err := json.Marshal(content, lenient)
	if err != nil {
		return nil, err
	}

	call := &Call{ID: requestID(newUUID(), channel), client: c, done: make(chan struct{})}
	l, err := c.awaitLink(ctx, func() { c.calls[call.ID] = call })
	if err != nil {
		return nil, err
	}
	header := Header{ID: call.ID, Type: messageType, Session: c.session, Username: Username, Date: time.Now()}
	if request, ok := content.(wire.ExecuteRequest); ok && request.StoreHistory {
		header.Username = wire.CellUsername
	}
	if err := l.send(ctx, request{channel, header, encoded}); err != nil {
		call.Forget()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("%w: %w", ErrDisconnected, err)
	}
	return call, nil
}

// Heartbeat returns nil if the kernel answers its heartbeat, which causes no message on IOPub.
// Silence does not prove death: IRkernel does not answer during a cell.
// A websocket does not carry the heartbeat, so there it is the server that answers.
func (c *Client) Heartbeat(ctx context.Context) error {
	l, err := c.awaitLink(ctx, func() {})
	if err != nil {
		return err
	}
	return l.heartbeat(ctx)
}

// awaitLink calls onLink under the lock that found the link, so that its loss cannot be missed.
func (c *Client) awaitLink(ctx context.Context, onLink func()) (sender, error) {
	var found sender
	var problem error
	err := c.waitUntil(ctx, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		problem = c.problem
		if errors.Is(problem, ErrUnsupported) {
			return true
		}
		if found = c.link; found != nil {
			onLink()
		}
		// Attached without a link is a websocket that its schedule keeps closed.
		return found != nil || c.status.State == Dead || c.status.State == Attached
	})
	switch {
	case found != nil:
		return found, nil
	case errors.Is(problem, ErrUnsupported):
		return nil, problem
	}
	return nil, errors.Join(ErrDisconnected, problem, err)
}

func (c *Client) answer(reply *Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call, waiting := c.calls[reply.Parent.ID]; waiting {
		delete(c.calls, call.ID)
		call.reply = reply
		close(call.done)
	}
}

// Reply waits for the reply. When ctx ends first the request stands, and Reply may be called again.
func (c *Call) Reply(ctx context.Context) (*Message, error) {
	select {
	case <-c.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.reply == nil {
		return nil, ErrDisconnected
	}
	return c.reply, nil
}

// Forget discards the reply if it has not come. The kernel still handles the request.
func (c *Call) Forget() {
	c.client.mu.Lock()
	defer c.client.mu.Unlock()
	delete(c.client.calls, c.ID)
}
