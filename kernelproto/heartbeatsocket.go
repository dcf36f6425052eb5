package kernelproto

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/base/probecall"
	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

func init() {
	probecall.HeartbeatSocket = func(ctx context.Context, client any) string {
		found, _ := client.(*Client).awaitLink(ctx, func() {})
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
}
