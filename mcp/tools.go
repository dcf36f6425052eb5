package mcp

import (
	"context"
	"encoding/base64"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

// declare sets all four hints, since an absent one means destructive and open-world.
func declare(tool *tools.Tool) (protocol.Tool, error) {
	schema, err := tool.InputSchema()
	return protocol.Tool{
		Name: tool.Name, Title: tool.Title, Description: tool.Description, RawInputSchema: schema,
		Annotations: protocol.ToolAnnotation{
			ReadOnlyHint:    new(tool.ReadOnly),
			DestructiveHint: new(tool.ActsInKernel || tool.Overwrites),
			IdempotentHint:  new(!tool.Stateful),
			OpenWorldHint:   new(tool.ActsInKernel),
		},
	}, err
}

// handler sends no structuredContent: hosts that see it drop the text or the images.
func handler(clients *clients, tool *tools.Tool) server.ToolHandlerFunc {
	return func(ctx context.Context, request protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		result := clients.sessionOf(ctx).CallAs(ctx, callerOf(ctx, request), tool, request.Params.Arguments)
		if question := result.Question; question != nil {
			return server.NewInputRequestBuilder(question.Ticket).Elicit(approvalKey, form(question)).ToolResult(), nil
		}
		reply := protocol.NewToolResultText(result.ModelText())
		reply.IsError = result.Err != nil
		for _, picture := range result.Pictures {
			reply.Content = append(reply.Content, protocol.NewImageContent(base64.StdEncoding.EncodeToString(picture.Data), picture.MIME))
		}
		return reply, nil
	}
}
