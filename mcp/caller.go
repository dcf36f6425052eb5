package mcp

import (
	"context"
	"sync/atomic"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/tool"
)

const approvalKey = "approval"

// isModern reports a revision from 2026-07-28 on, where each request describes its client
// and a server asks by answering, not by a request of its own.
func isModern(ctx context.Context) bool {
	info := server.RequestProtocolInfoFromContext(ctx)
	return info != nil && info.Modern
}

func describeClient(ctx context.Context) (name string, canAsk bool) {
	if isModern(ctx) {
		info := server.RequestProtocolInfoFromContext(ctx)
		if info.ClientInfo != nil {
			name = info.ClientInfo.Name
		}
		return name, info.ClientCapabilities != nil && showsForms(info.ClientCapabilities.Elicitation)
	}
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok {
		return session.GetClientInfo().Name, showsForms(session.GetClientCapabilities().Elicitation)
	}
	return "", false
}

// showsForms is false for a host that can only open URLs. One that names no mode shows forms.
func showsForms(elicitation *protocol.ElicitationCapability) bool {
	return elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil)
}

func callerOf(ctx context.Context, request protocol.CallToolRequest) tool.Caller {
	var caller tool.Caller
	caller.Client, caller.CanAsk = describeClient(ctx)
	if !isModern(ctx) {
		caller.Ask = ask
	}

	// The library passes on answers that nobody asked for; the ticket is what makes one count.
	if params := request.Params; params.RequestState != "" || len(params.InputResponses) > 0 {
		caller.Reply = &tool.Reply{Ticket: params.RequestState, Answer: answerOf(server.ElicitationResponse(params.InputResponses, approvalKey))}
	}
	if meta := request.Params.Meta; meta != nil && meta.ProgressToken != nil {
		var steps atomic.Int64
		caller.Progress = func(message string) {
			// A lost notification costs nothing.
			_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress",
				map[string]any{"progressToken": meta.ProgressToken, "progress": steps.Add(1), "message": message})
		}
	}
	return caller
}

// form has a box to tick, since some hosts accept an empty form without showing it.
func form(question *tool.Question) protocol.ElicitationParams {
	boxes := map[string]any{"approve": map[string]any{"type": "boolean", "title": "Allow this"}}
	if question.Always != "" {
		boxes["always"] = map[string]any{"type": "boolean", "title": question.Always, "default": false}
	}
	return protocol.ElicitationParams{
		Message:         question.Text,
		RequestedSchema: map[string]any{"type": "object", "properties": boxes, "required": []string{"approve"}},
	}
}

func answerOf(result *protocol.ElicitationResult) tool.Answer {
	if result == nil { // the host failed to ask
		return tool.Unanswered
	}
	content, _ := result.Content.(map[string]any)
	switch {
	case result.Action == protocol.ElicitationResponseActionCancel:
		return tool.Unanswered
	case result.Action != protocol.ElicitationResponseActionAccept || content["approve"] != true:
		return tool.Refused
	case content["always"] == true:
		return tool.AllowAlways
	}
	return tool.AllowOnce
}

// ask puts a question through a host of an earlier revision. Silence or a failure is not the user's refusal.
func ask(ctx context.Context, question *tool.Question) *tool.Reply {
	ctx, cancel := context.WithTimeout(ctx, approvals.Lifetime)
	defer cancel()
	result, err := server.ServerFromContext(ctx).RequestElicitation(ctx, protocol.ElicitationRequest{
		Request: protocol.Request{Method: string(protocol.MethodElicitationCreate)}, Params: form(question),
	})
	closeForm(ctx, question.Text, ctx.Err() == nil)
	if err != nil {
		return &tool.Reply{Ticket: question.Ticket, Answer: tool.Unanswered}
	}
	return &tool.Reply{Ticket: question.Ticket, Answer: answerOf(result)}
}
