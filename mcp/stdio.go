package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"log/slog"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/mark3labs/mcp-go/server"
)

// The library's default of five would make a quick call wait behind calls to a stuck kernel.
const concurrentCalls = 64

// ServeStdio serves one client, reading its messages from in and writing nothing but the
// protocol to out. It returns nil when in closes or ctx ends, and leaves kernels running,
// except those that it started as its own processes.
// A process can run only one such server at a time.
func ServeStdio(ctx context.Context, in io.Reader, out io.Writer, options Options) error {
	onlyClient := func(context.Context) string { return "" }
	return serve(ctx, options, onlyClient, func(ctx context.Context, mcpServer *server.MCPServer) error {
		out := &exchange{out: out, open: map[string]*openRequest{}}
		input := &lingering{Reader: &boundedLines{in: bufio.NewReader(in), peer: out}}
		server.WithToolHandlerMiddleware(input.countCalls)(mcpServer)
		stdio := server.NewStdioServer(mcpServer)
		server.WithWorkerPoolSize(concurrentCalls)(stdio)
		stdio.SetErrorLogger(slog.NewLogLogger(options.logger().Handler(), slog.LevelError))
		forms := &openForms{out: out, ids: map[string]jsontext.Value{}}
		if err := stdio.Listen(context.WithValue(ctx, openFormsKey{}, forms), input, forms); !errors.Is(err, ctx.Err()) {
			return err
		}
		return nil
	})
}
