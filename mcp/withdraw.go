package mcp

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
)

// openForms lets a question be taken back from a host on stdio. The library does not tell the ids of its own requests.
type openForms struct {
	out io.Writer

	mu  sync.Mutex
	ids map[string]jsontext.Value // by the question's text
}

type openFormsKey struct{}

// Write notes each question that passes.
func (f *openForms) Write(data []byte) (int, error) {
	var message struct {
		envelope
		Params struct {
			Message string `json:"message"`
		} `json:"params"`
	}
	const method = string(protocol.MethodElicitationCreate)
	if bytes.Contains(data, []byte(method)) && json.Unmarshal(data, &message, lenient) == nil && message.Method == method {
		f.mu.Lock()
		f.ids[message.Params.Message] = message.ID
		f.mu.Unlock()
	}
	return f.out.Write(data)
}

// closeForm forgets a question, and cancels it at the host if it was not answered there.
func closeForm(ctx context.Context, text string, answered bool) {
	f, onStdio := ctx.Value(openFormsKey{}).(*openForms)
	if !onStdio {
		return
	}
	f.mu.Lock()
	id, open := f.ids[text]
	delete(f.ids, text)
	f.mu.Unlock()
	if open && !answered {
		const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s,"reason":"It was answered elsewhere, or is no longer needed."}}` + "\n"
		_, _ = fmt.Fprintf(f.out, cancel, id) // a form that stays no longer counts
	}
}
