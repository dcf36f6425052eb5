package mcp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/base/localhttp"
)

const (
	maxRequestBytes = 16 << 20
	minTokenBytes   = 16
	sessionTTL      = 24 * time.Hour
)

// ServeStreamableHTTP serves any number of clients at /mcp on a loopback listener, until ctx
// ends. Each request must carry the token, of at least 16 characters, as its bearer token.
func ServeStreamableHTTP(ctx context.Context, listener net.Listener, token string, options Options) error {
	defer listener.Close()
	if address, ok := listener.Addr().(*net.TCPAddr); !ok || !address.IP.IsLoopback() {
		return fmt.Errorf("%s is not a loopback address", listener.Addr())
	}
	if len(token) < minTokenBytes {
		return errors.New("the token is too short: use at least 16 characters")
	}
	return serve(ctx, options, httpClient, func(ctx context.Context, mcpServer *server.MCPServer) error {
		transport := server.NewStreamableHTTPServer(mcpServer,
			server.WithStateful(true), server.WithSessionIdleTTL(sessionTTL),
			server.WithMaxRequestBodyBytes(maxRequestBytes), server.WithStreamableHTTPLogger(options.logger()),
			server.WithHTTPContextFunc(func(ctx context.Context, r *http.Request) context.Context {
				return context.WithValue(ctx, queryKey{}, r.URL.Query().Get("client"))
			}),
		)
		defer func() { _ = transport.Shutdown(context.WithoutCancel(ctx)) }()
		routes := http.NewServeMux()
		routes.Handle("/mcp", withBatches(transport))
		return localhttp.Serve(ctx, listener, localhttp.Guard(token, maxRequestBytes, routes))
	})
}

type queryKey struct{}

// httpClient tells clients apart. The newest revision has no sessions, which leaves the name
// that a client gives and the ?client= that a user may add to its URL.
func httpClient(ctx context.Context) string {
	if isModern(ctx) {
		name, _ := describeClient(ctx)
		return fmt.Sprintf("%.100q %.100q", name, ctx.Value(queryKey{}))
	}
	return server.ClientSessionFromContext(ctx).SessionID()
}
