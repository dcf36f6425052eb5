package mcp

import (
	"context"
	"encoding/base64"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/tool"
)

// declare sets all four hints, since an absent one means destructive and open-world.
func declare(t *tool.Tool) (protocol.Tool, error) {
	schema, err := t.InputSchema()
	return protocol.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, RawInputSchema: schema,
		Annotations: protocol.ToolAnnotation{
			ReadOnlyHint:    new(t.Effect == tool.Reads),
			DestructiveHint: new(t.Effect != tool.Reads && !t.OnlyAdds),
			IdempotentHint:  new(t.Effect != tool.Runs && !t.Stateful),
			OpenWorldHint:   new(t.Effect == tool.Runs),
		},
	}, err
}

// handler sends no structuredContent: hosts that see it drop the text or the images.
func handler(clients *clients, t *tool.Tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		result := clients.sessionOf(ctx).CallAs(ctx, callerOf(ctx, request), t, argumentsOf(t, request))
		if question := result.Question; question != nil {
			return server.NewInputRequestBuilder(question.Ticket).Elicit(approvalKey, form(question)).ToolResult(), nil
		}
		reply := protocol.NewToolResultText(result.ModelText())
		reply.IsError = result.Failed()
		for _, picture := range result.Pictures() {
			reply.Content = append(reply.Content, protocol.NewImageContent(base64.StdEncoding.EncodeToString(picture.Data), picture.MIME))
		}
		return reply, nil
	}
}
