package mount

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
)

const (
	maxMessageBytes      = 8 << 20
	maxRequestsPerSecond = 10
	stopGrace            = 500 * time.Millisecond
	// chainVariable lists the mounts that a process runs under, so that a kerneltap that mounts itself does so only once.
	chainVariable = "_KERNELTAP_MOUNTED"
)

var (
	errEnded    = errors.New("its process ended")
	errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxMessageBytes>>20)
)

// connection is a client of one server, and the server's process if it has one.
type connection struct {
	client       *client.Client
	hide         hider
	toolsChanged chan struct{}

	program *launch.Program
	output  *boundedLines
}

// open returns a connection and the server's tools. Its error holds no secret.
func (d definition) open(ctx context.Context, timeout time.Duration) (*connection, listing, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c := &connection{hide: hiderOf(d.endpoint), toolsChanged: make(chan struct{}, 1)}
	carrier, err := c.reach(d)
	if err != nil {
		return nil, listing{}, errors.New(c.explain(err))
	}
	c.client = client.NewClient(carrier)
	c.client.OnNotification(func(notification protocol.JSONRPCNotification) {
		if notification.Method == protocol.MethodNotificationToolsListChanged {
			select {
			case c.toolsChanged <- struct{}{}:
			default:
			}
		}
	})
	var found listing
	if err = c.client.Start(context.WithoutCancel(ctx)); err == nil {
		_, err = within(ctx, func() (*protocol.InitializeResult, error) { return c.greet(ctx) })
	}
	if err == nil {
		found, err = d.list(ctx, c)
	}
	if err == nil {
		return c, found, nil
	}
	defer c.close()
	if ctx.Err() != nil {
		return nil, found, fmt.Errorf("it did not answer within %.0f seconds", timeout.Seconds())
	}
	return nil, found, errors.New(c.explain(err))
}

func (d definition) startedUs() bool { return strings.Contains(os.Getenv(chainVariable), d.source()) }

func (c *connection) reach(d definition) (transport.Interface, error) {
	switch {
	case d.problem != nil:
		return nil, d.problem
	case d.endpoint.URL != "":
		return transport.NewStreamableHTTP(d.endpoint.URL, transport.WithHTTPHeaders(d.endpoint.Headers),
			transport.WithHTTPMaxMessageBytes(maxMessageBytes), transport.WithHTTPLogger(slog.New(slog.DiscardHandler))) // it would log the URL
	case d.startedUs():
		return nil, errors.New("this kerneltap was itself started by that mount")
	}
	command := exec.Command(d.endpoint.Command, d.endpoint.Args...)
	command.Dir = d.endpoint.Dir
	command.Env = slices.DeleteFunc(command.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "KERNELTAP_HTTP_TOKEN=") })
	for name, value := range d.endpoint.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	command.Env = append(command.Env, chainVariable+"="+os.Getenv(chainVariable)+d.source())
	// StdoutPipe would be closed as the process ends, before its last answer is read.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	command.Stdout = theirs
	input, err := command.StdinPipe()
	if err == nil {
		c.program, err = launch.StartProgram(command)
	}
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	c.output = &boundedLines{ReadCloser: output, exceeded: make(chan struct{})}
	return pipes{transport.NewIO(c.output, input, nil)}, nil
}

// pipes drops a server's requests beyond maxRequestsPerSecond. The library keeps a goroutine for
// each until its answer is written, which is never if the server does not read.
type pipes struct{ *transport.Stdio }

func (p pipes) SetRequestHandler(handle transport.RequestHandler) {
	var recent atomic.Int64
	p.Stdio.SetRequestHandler(func(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
		count := recent.Add(1)
		if count == 1 {
			time.AfterFunc(time.Second, func() { recent.Store(0) })
		}
		if count > maxRequestsPerSecond {
			return nil, nil
		}
		return handle(ctx, request)
	})
}

// greet tries the handshake first. The newest revision's probe is met with silence by some servers, and
// the library gives up on it before a slow one has started.
func (c *connection) greet(ctx context.Context) (*protocol.InitializeResult, error) {
	var request protocol.InitializeRequest
	request.Params.ClientInfo = protocol.Implementation{Name: "kerneltap", Version: version.String()}
	request.Params.ProtocolVersion = protocol.LATEST_LEGACY_PROTOCOL_VERSION
	result, err := c.client.Initialize(ctx, request)
	if err == nil || isLost(err) && !errors.Is(err, transport.ErrLegacySSEServer) {
		return result, err
	}
	request.Params.ProtocolVersion = protocol.LATEST_PROTOCOL_VERSION
	return c.client.Initialize(ctx, request)
}

// isLost tells a failure to reach the server from the server's own refusal.
func isLost(err error) bool {
	_, lost := errors.AsType[*transport.Error](err)
	return lost
}

// within returns when ctx ends, which the library does not while it writes to a server that has stopped reading.
func within[T any](ctx context.Context, request func() (T, error)) (T, error) {
	var result T
	failed := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if recovered := recover(); recovered != nil { // what a server sends must not end this process
				err = fmt.Errorf("its answer could not be read: %v", recovered)
			}
			failed <- err
		}()
		result, err = request()
	}()
	select {
	case err := <-failed:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

// ended is closed once the server's process has ended, and is nil if it has none.
func (c *connection) ended() <-chan struct{} {
	if c.program == nil {
		return nil
	}
	return c.program.Exited()
}

// explain words a failure, without the URL or any secret.
func (c *connection) explain(err error) string {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	switch {
	case errors.Is(err, transport.ErrAuthorizationRequired):
		return "it refused the credentials in headers (401)"
	case errors.Is(err, transport.ErrLegacySSEServer):
		return "it refused the first request: check the url and headers, and that it speaks Streamable HTTP"
	case c.program == nil, !isLost(err) && !errors.Is(err, errEnded):
	case isClosed(c.output.exceeded):
		return errTooLarge.Error()
	default:
		select {
		case <-c.ended():
			state, lastLine := c.program.Ending()
			return c.hide.line(strings.TrimSuffix(fmt.Sprintf("%v (%s): %s", errEnded, state, lastLine), ": "))
		case <-time.After(2 * stopGrace):
		}
	}
	return c.hide.line(err.Error())
}

func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	_, _ = within(ctx, func() (any, error) { return nil, c.client.Close() })
	if c.program != nil {
		c.program.Stop(stopGrace)
		_ = c.output.Close()
	}
}

// boundedLines ends at a line that is too long, which the library would keep whole.
type boundedLines struct {
	io.ReadCloser
	length   int
	exceeded chan struct{}
}

func (b *boundedLines) Read(buffer []byte) (int, error) {
	if b.length > maxMessageBytes {
		return 0, io.EOF
	}
	count, err := b.ReadCloser.Read(buffer)
	if end := bytes.LastIndexByte(buffer[:count], '\n'); end >= 0 {
		b.length = count - end - 1
	} else if b.length += count; b.length > maxMessageBytes {
		close(b.exceeded)
	}
	return count, err
}
