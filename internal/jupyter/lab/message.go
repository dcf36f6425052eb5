package lab

import (
	"encoding/json"
	"strings"
)

// These are repeated in extension/static/bus.js, and ownSchema in python/kerneltap/_server.py.
const (
	protocol    = 1
	prefix      = "kerneltap:"
	ownSchema   = "https://github.com/kerneltap/kerneltap/events/tab/v1"
	stockSchema = "https://events.jupyter.org/jupyter_server/gateway_client/v1"
)

// message is a request, a reply or a notice, from kerneltap or from a page.
type message struct {
	Protocol int    `json:"v"`
	Op       string `json:"op,omitempty"`
	ID       string `json:"id,omitempty"` // the same in each repeat of a request
	Re       string `json:"re,omitempty"` // the ID that a reply answers
	To       string `json:"to,omitempty"` // a page or an agent; "" for all
	Path     string `json:"path,omitempty"`

	Agent string `json:"agent,omitempty"` // the kerneltap that sent it
	Echo  string `json:"echo,omitempty"`  // by which that knows its own message
	Until int64  `json:"until,omitzero"`  // when the request lapses, by the page's clock

	Page string `json:"page,omitempty"` // the page that sent it; a reload makes a new one
	Was  string `json:"was,omitempty"`  // the page that the same tab had before
	Now  int64  `json:"now,omitzero"`   // that page's clock, in milliseconds

	Body  json.RawMessage `json:"body,omitempty"`
	Error string          `json:"error,omitempty"` // a key of failures, with Cause in words
	Cause string          `json:"cause,omitempty"`
}

// bodyOf takes only values that always encode.
func bodyOf(value any) json.RawMessage {
	body, _ := json.Marshal(value)
	return body
}

// eventData returns what a schema wants around the message.
func (m message) eventData(schema string) map[string]string {
	data := map[string]string{"msg": prefix + string(bodyOf(m))}
	if schema == stockSchema {
		data["status"] = "success"
	}
	return data
}

// parseEvent reports false for the events of others.
func parseEvent(data []byte) (m message, schema string, ok bool) {
	var event struct {
		Schema string `json:"schema_id"`
		Msg    string `json:"msg"`
	}
	if json.Unmarshal(data, &event) != nil || event.Schema != ownSchema && event.Schema != stockSchema {
		return m, "", false
	}
	text, ours := strings.CutPrefix(event.Msg, prefix)
	ok = ours && json.Unmarshal([]byte(text), &m) == nil
	return m, event.Schema, ok
}
