package mount

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
)

func TestAFloodOfRequestsIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		output, server := io.Pipe()
		_, input := io.Pipe()
		carrier := pipes{transport.NewIO(output, input, nil)}
		var handled atomic.Int64
		carrier.SetRequestHandler(func(context.Context, transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
			handled.Add(1)
			return nil, nil
		})
		if err := carrier.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		for second := range int64(2) {
			for id := range 100 {
				fmt.Fprintf(server, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
			}
			time.Sleep(2 * time.Second) // of the bubble's clock
			if got, want := handled.Load(), (second+1)*maxRequestsPerSecond; got != want {
				t.Errorf("%d were handled, want %d", got, want)
			}
		}
	})
}
