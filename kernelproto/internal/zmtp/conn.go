// Package zmtp is one ZeroMQ connection, plain or CURVE, with bounded reads and no hidden reconnection.
//
// It uses zmq4 for the greeting alone. That library's sockets hang on a port that something
// else holds and hide a lost peer, and its reader allocates whatever a length field claims.
package zmtp

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-zeromq/zmq4"
)

// SocketType is the ZeroMQ socket that a connection plays.
type SocketType = zmq4.SocketType

// The socket types of a Jupyter client.
const (
	Dealer = zmq4.Dealer
	Sub    = zmq4.Sub
	Req    = zmq4.Req
)

const (
	handshakeTimeout = 5 * time.Second
	readBufferBytes  = 32 << 10
	sendQueueLength  = 32
)

// Conn is an open connection. Receive is for one goroutine; the rest is safe for several.
type Conn struct {
	// Limit, if set before the first Receive, stands in for MaxMessageBytes.
	Limit int64

	conn      net.Conn
	reader    *bufio.Reader
	mechanism mechanism
	peerType  string
	broken    error // why nothing more can be received
	queue     chan pendingWrite
	closed    context.Context
	close     context.CancelFunc
}

type pendingWrite struct {
	frames  [][]byte
	written chan error
}

// Dial connects and shakes hands under a fresh identity: a reused one would cut off its other holder.
// With keys the connection is encrypted or fails; with nil it is plain.
func Dial(ctx context.Context, network, address string, socketType SocketType, keys *Keys) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	c := &Conn{conn: conn, reader: bufio.NewReaderSize(readerOf(conn), readBufferBytes), mechanism: plain{}, queue: make(chan pendingWrite, sendQueueLength)}
	if keys != nil {
		c.mechanism = newCurve(keys)
	}
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	c.peerType, err = shakeHands(conn, c.reader, c.mechanism, socketType)
	if !stop() {
		err = fmt.Errorf("no ZeroMQ handshake from %s: %w", address, ctx.Err())
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	c.closed, c.close = context.WithCancel(context.Background())
	go c.writeQueued()
	return c, nil
}

// PeerType returns the socket type that the peer named in the handshake, such as "ROUTER".
func (c *Conn) PeerType() string { return c.peerType }

// Send returns once the message is written. If ctx ends first, a queued message is still
// written whole later, because half of one would ruin the connection. So frames must not be changed.
func (c *Conn) Send(ctx context.Context, frames ...[]byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	write := pendingWrite{frames, make(chan error, 1)}
	for queue := c.queue; ; queue = nil {
		select {
		case queue <- write:
		case err := <-write.written:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-c.closed.Done():
			return net.ErrClosed
		}
	}
}

func (c *Conn) writeQueued() {
	for {
		select {
		case write := <-c.queue:
			// Encoded here, since nonces must rise in the order of writing.
			_, err := c.conn.Write(appendMessage(nil, c.mechanism, write.frames))
			write.written <- err
		case <-c.closed.Done():
			return
		}
	}
}

// Subscribe asks a publisher for the messages whose first frame starts with topic.
func (c *Conn) Subscribe(ctx context.Context, topic string) error {
	return c.Send(ctx, append([]byte{1}, topic...))
}

// Receive returns the frames of the next message.
func (c *Conn) Receive() ([][]byte, error) {
	for c.broken == nil {
		frames, command, err := readMessage(c.reader, c.mechanism, cmp.Or(c.Limit, MaxMessageBytes))
		switch {
		case errors.Is(err, ErrTooLarge):
			return nil, err
		case err == nil && !command:
			return frames, nil
		}
		c.broken = err
	}
	return nil, c.broken
}

// StopReadingAfter makes Receive fail once the given time has passed.
func (c *Conn) StopReadingAfter(grace time.Duration) {
	_ = c.conn.SetReadDeadline(time.Now().Add(grace))
}

// Close ends the connection and any call that waits on it.
func (c *Conn) Close() {
	c.close()
	_ = c.conn.Close()
}
