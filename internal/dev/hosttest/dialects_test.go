//go:build linux

package hosttest

// Each dialect also names a tool as the one host that speaks it here does.

var responsesAPI = dialect{
	path: "/responses", history: "input",
	events: func(c *call) []object {
		var item object
		switch {
		case c == nil:
			item = object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": "ok"}}}
		case c.script != "":
			item = object{"type": "custom_tool_call", "call_id": c.id, "name": "exec", "input": c.script}
		default:
			item = object{"type": "function_call", "call_id": c.id, "namespace": "mcp__kerneltap", "name": c.tool, "arguments": encode(c.arguments)}
		}
		return []object{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": object{"id": "r"}}}
	},
	image: func(part object) string { return at[string](part, "image_url") },
}

var messagesAPI = dialect{
	path: "/v1/messages", history: "messages",
	events: func(c *call) []object {
		id, block, delta, stop := "msg", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "ok"}, "end_turn"
		if c != nil {
			id, block = "msg_"+c.id, object{"type": "tool_use", "id": c.id, "name": "mcp__kerneltap__" + c.tool, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": encode(c.arguments)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		return []object{
			{"type": "message_start", "message": object{"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
			{"type": "message_stop"},
		}
	},
	image: func(part object) string { return at[string](part, "source", "data") },
}

var geminiAPI = dialect{
	path: ":streamGenerateContent", history: "contents",
	events: func(c *call) []object {
		part := object{"text": "ok"}
		if c != nil {
			part = object{"functionCall": object{"id": c.id, "name": "mcp_kerneltap_" + c.tool, "args": c.arguments}}
		}
		return []object{{"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}}}}
	},
	image: func(part object) string { return at[string](part, "inlineData", "data") },
}

var chatAPI = dialect{
	path: "/chat/completions", history: "messages",
	events: func(c *call) []object {
		delta, stop := object{"content": "ok"}, "stop"
		if c != nil {
			function := object{"name": "kerneltap_" + c.tool, "arguments": encode(c.arguments)}
			delta, stop = object{"tool_calls": []object{{"index": 0, "id": c.id, "type": "function", "function": function}}}, "tool_calls"
		}
		return []object{{"choices": []object{{"index": 0, "delta": delta, "finish_reason": stop}}}}
	},
	image: func(part object) string { return at[string](part, "image_url", "url") },
}
