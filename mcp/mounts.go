package mcp

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/mount"
)

// serveMounts keeps the server's list in step with the mounts, until stop is called.
func serveMounts(mcpServer *server.MCPServer, clients *clients, config settings.Settings, warn func(string)) (stop func()) {
	set := mount.NewSet(mount.Options{
		Settings: func() []settings.Mount { return clients.registry.Settings().Mounts },
		Publish:  func(before, now []*tool.Tool) { replaceTools(mcpServer, clients, before, now) },
		Warn:     warn,
	})
	hooks := &server.Hooks{}
	hooks.AddBeforeListTools(func(ctx context.Context, _ any, _ *protocol.ListToolsRequest) { set.BeforeList(ctx) })
	hooks.AddBeforeCallTool(func(ctx context.Context, _ any, request *protocol.CallToolRequest) {
		set.BeforeCall(ctx, request.Params.Name)
	})
	server.WithHooks(hooks)(mcpServer)
	if len(config.Mounts) > 0 {
		server.WithToolCapabilities(true)(mcpServer)
		set.Follow()
	}
	return set.Close
}

// replaceTools adds first, so that a tool which stays is never missing.
func replaceTools(mcpServer *server.MCPServer, clients *clients, before, now []*tool.Tool) {
	var added []server.ServerTool
	for _, t := range now {
		if declaration, err := declare(t); err == nil {
			added = append(added, server.ServerTool{Tool: declaration, Handler: handler(clients, t)})
		}
	}
	if len(added) > 0 {
		mcpServer.AddTools(added...)
	}
	var gone []string
	for _, old := range before {
		if !slices.ContainsFunc(now, func(t *tool.Tool) bool { return t.Name == old.Name }) {
			gone = append(gone, old.Name)
		}
	}
	mcpServer.DeleteTools(gone...)
}

// keepNumbers decodes a number as its text.
var keepNumbers = json.WithUnmarshalers(json.UnmarshalFromFunc(func(decoder *jsontext.Decoder, value *any) error {
	if decoder.PeekKind() == '0' {
		*value = jsontext.Value(nil)
	}
	return errors.ErrUnsupported
}))

// argumentsOf keeps a mounted tool's numbers exact: as a float, a large id would name another row.
func argumentsOf(t *tool.Tool, request protocol.CallToolRequest) any {
	var exact any
	if t.IsMounted() && json.Unmarshal(request.Params.RawArguments, &exact, lenient, keepNumbers) == nil {
		return exact
	}
	return request.Params.Arguments
}
