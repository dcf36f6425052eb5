package mcp

import (
	"context"

	"github.com/go-json-experiment/json"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/tool"
)

var targetsResource = protocol.Resource{
	URI: "kerneltap://targets", Name: "targets", MIMEType: "application/json",
	Description: "The kernels that you can see, and what is new in each since your last call.",
}

func readTargets(clients *clients) server.ResourceHandlerFunc {
	return func(ctx context.Context, _ protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		text, err := json.Marshal(map[string]any{"targets": clients.sessionOf(ctx).PeekTargets(ctx)}, tool.JSONOptions)
		return []protocol.ResourceContents{
			protocol.TextResourceContents{URI: targetsResource.URI, MIMEType: targetsResource.MIMEType, Text: string(text)},
		}, err
	}
}
