package kernelproto

import (
	"context"

	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

// HeartbeatSocket returns the type of the ZeroMQ socket behind the kernel's heartbeat, which tells
// kernels apart even while they are busy: ipykernel's is "ROUTER", and IRkernel's "REP".
// It is "" if that cannot be told, as over a websocket.
func (c *Client) HeartbeatSocket(ctx context.Context) string {
	found, _ := c.awaitLink(ctx, func() {})
	l, direct := found.(*zmqLink)
	if !direct {
		return ""
	}
	// libzmq's own thread shakes hands, whatever the kernel is doing, and the kernel learns nothing of it.
	conn, err := l.dial(ctx, l.info.HeartbeatPort, zmtp.Req)
	if err != nil {
		return ""
	}
	defer conn.Close()
	return conn.PeerType()
}
