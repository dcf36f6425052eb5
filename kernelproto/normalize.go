package kernelproto

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/wire"
)

// normalize makes what any Client's requests cause on IOPub look alike in all kernels. It returns nil
// for the broadcast of a silent request's code, and for a stand-in the message that it stands for.
func normalize(m *Message) *Message {
	if m.Parent.Username != Username || m.Parent.Type != "execute_request" {
		return m
	}
	switch {
	case m.Header.Type == "execute_input":
		var content struct {
			Code string `json:"code"`
		}
		if m.Decode(&content) == nil && (content.Code == "" || strings.HasPrefix(content.Code, wire.SilentMark)) {
			return nil
		}
	case m.Header.Type == "display_data" && bytes.Contains(m.Content, []byte(wire.MessageMIME)):
		return unwrapDisplay(m)
	}
	return m
}

func unwrapDisplay(display *Message) *Message {
	var content struct {
		Data map[string]struct {
			Type    string         `json:"type"`
			Content jsontext.Value `json:"content"`
		} `json:"data"`
	}
	if display.Decode(&content) != nil {
		return display
	}
	inner := content.Data[wire.MessageMIME]
	if inner.Type != "execute_input" && inner.Type != "error" {
		return display
	}
	unwrapped := *display
	unwrapped.Header.Type, unwrapped.Content = inner.Type, inner.Content
	return &unwrapped
}
