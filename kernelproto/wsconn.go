package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

// wsLimits are a websocket's bounds. Tests lower them.
type wsLimits struct {
	messageBytes int64
	pingEvery    time.Duration
	pongWait     time.Duration
	// restartWait is how long a restarting kernel may be silent before the websocket is given up,
	// since the server does not move an open one to a kernel's new ports.
	restartWait time.Duration
}

var defaultWSLimits = wsLimits{zmtp.MaxMessageBytes, 10 * time.Second, 15 * time.Second, restartTimeout}

const (
	// A server keeps a kernel's first websocket waiting for up to a minute while a cell runs.
	handshakeWait = 75 * time.Second
	writeWait     = 30 * time.Second
	closeTimeout  = time.Second
)

var errSilentServer = errors.New("the server stopped answering")

// wsConn is one open websocket.
type wsConn struct {
	conn    *websocket.Conn
	limits  wsLimits
	packing atomic.Int32
	reads   atomic.Int64 // shows life while a large message keeps a pong waiting
}

// refusal is an answer to the handshake other than a websocket.
type refusal int

func (r refusal) Error() string {
	return fmt.Sprintf("the server refused the websocket with HTTP %d %s", int(r), http.StatusText(int(r)))
}

// Is makes a refused token fail requests at once, as waiting will not fix it.
func (r refusal) Is(target error) bool {
	return target == ErrUnsupported && (r == http.StatusUnauthorized || r == http.StatusForbidden)
}

func dialWebsocket(ctx context.Context, to Websocket, limits wsLimits) (*wsConn, error) {
	address, err := url.Parse(to.URL)
	if err != nil {
		return nil, fmt.Errorf("%w: its websocket's URL is malformed", ErrUnsupported)
	}
	// The server closes another websocket with the same id.
	query := address.Query()
	query.Set("session_id", newUUID())
	address.RawQuery = query.Encode()

	var client http.Client
	if to.HTTPClient != nil {
		client = *to.HTTPClient
	}
	client.Timeout = handshakeWait
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	conn, response, err := websocket.Dial(ctx, address.String(), &websocket.DialOptions{ //nolint:bodyclose // Dial does
		HTTPClient: &client, HTTPHeader: to.Header, Subprotocols: []string{protocolV1},
	})
	if err != nil {
		if response != nil && response.StatusCode != http.StatusSwitchingProtocols {
			return nil, refusal(response.StatusCode)
		}
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			return nil, withURL.Err // the URL may hold a token
		}
		return nil, err
	}
	conn.SetReadLimit(-1) // its own limit would end the connection
	return &wsConn{conn: conn, limits: limits}, nil
}

// listen hands over what arrives until ctx ends or the connection is lost, and then closes it.
func (w *wsConn) listen(ctx context.Context, deliver func(*Message), drop func(error)) error {
	reading, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		stop(w.watch(reading))
	}()
	// After a close frame the server no longer counts the connection, whatever proxy is between.
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(closeTimeout, func() { stop(nil) }).Stop()
		_ = w.conn.Close(websocket.StatusNormalClosure, "")
	})()
	for {
		if err := w.read(reading, deliver, drop); err != nil {
			stop(err)
			_ = w.conn.CloseNow()
			<-watched
			return context.Cause(reading)
		}
	}
}

func (w *wsConn) read(ctx context.Context, deliver func(*Message), drop func(error)) error {
	kind, body, err := w.conn.Reader(ctx)
	if err != nil {
		return err
	}
	body = countingReader{body, &w.reads}
	data, err := io.ReadAll(io.LimitReader(body, w.limits.messageBytes+1))
	if err != nil {
		return err
	}
	if int64(len(data)) > w.limits.messageBytes {
		drop(zmtp.ErrTooLarge)
		_, err := io.Copy(io.Discard, body)
		return err
	}
	switch message, err := w.decode(kind, data); {
	case err != nil:
		drop(err)
	case message.Channel == IOPub || message.Channel == Shell || message.Channel == Control:
		deliver(message)
	}
	return nil
}

func (w *wsConn) decode(kind websocket.MessageType, data []byte) (*Message, error) {
	switch {
	case kind == websocket.MessageText:
		return decodeJSON(data, nil)
	case w.conn.Subprotocol() != protocolV1:
		return decodeJSONWithBuffers(data)
	}
	message, seen, err := decodeV1(data)
	if err == nil {
		w.packing.Store(int32(seen))
	}
	return message, err
}

// watch returns once the server has gone silent, which a dropped network does not otherwise show.
func (w *wsConn) watch(ctx context.Context) error {
	for pause.For(ctx, w.limits.pingEvery) {
		before := w.reads.Load()
		if w.heartbeat(ctx) != nil && w.reads.Load() == before {
			break
		}
	}
	return errSilentServer
}

func (w *wsConn) heartbeat(ctx context.Context) error {
	return uninterrupted(ctx, w.limits.pongWait, w.conn.Ping)
}

func (w *wsConn) send(ctx context.Context, r request) error {
	parts, err := encodeParts(r, packing(w.packing.Load()))
	if err != nil {
		return err
	}
	kind, data := websocket.MessageBinary, []byte(nil)
	if w.conn.Subprotocol() == protocolV1 {
		data = encodeV1(r.channel, parts)
	} else if data, err = encodeJSON(r.channel, parts); err == nil {
		kind = websocket.MessageText
	} else {
		return err
	}
	return uninterrupted(ctx, writeWait, func(ctx context.Context) error { return w.conn.Write(ctx, kind, data) })
}

// uninterrupted lets a caller give up without ending the write, which would end the connection.
func uninterrupted(ctx context.Context, limit time.Duration, write func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
		defer cancel()
		done <- write(ctx)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

type countingReader struct {
	io.Reader
	reads *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	defer c.reads.Add(1)
	return c.Reader.Read(p)
}
