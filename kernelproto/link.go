package kernelproto

import "context"

// link is one connection to a kernel's process, and ends with it. It does not reconnect.
type link interface {
	// listen hands over what arrives until the connection is lost or closed. Both functions
	// may be called from several goroutines, and neither is called after listen returns.
	listen(deliver func(*Message), drop func(error))
	sender
	close()
}

// sender is the half of a connection that calls use.
type sender interface {
	send(ctx context.Context, r request) error
	heartbeat(ctx context.Context) error
}

// dialer opens a link. An error that wraps ErrUnsupported is not worth waiting out.
type dialer func(ctx context.Context) (link, error)
