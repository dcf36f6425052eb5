package mcp

import (
	"bytes"
	"io"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// exchange stands between stdio and the library, to keep two rules that the library does not: a
// cancelled request gets no reply, and a batch gets one. Each Write is one whole message.
type exchange struct {
	writing sync.Mutex // apart from mu, so that a client may write before it reads
	out     io.Writer

	mu   sync.Mutex
	open map[string]*openRequest // by id
}

type openRequest struct {
	cancelled bool
	batch     *openBatch // nil for a request that came alone
}

type openBatch struct {
	waiting int
	replies [][]byte
}

type envelope struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
}

// keyOf is the same for each spelling of an id, and "" for what is no id. Large integers stay exact.
func keyOf(id jsontext.Value) string {
	if kind := id.Kind(); kind != '"' && kind != '0' || id.Canonicalize(lenient, jsontext.CanonicalizeRawInts(false)) != nil {
		return ""
	}
	return string(id)
}

// receive takes a line from the client, and returns the lines for the library.
func (e *exchange) receive(line []byte) []byte {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	messages := splitBatch(line)
	if messages == nil {
		e.note(line, nil)
		return line
	}
	var lines []byte
	batch := &openBatch{}
	for _, message := range messages {
		e.note(message, batch)
		lines = append(append(lines, message...), '\n')
	}
	return lines
}

func (e *exchange) note(data []byte, batch *openBatch) {
	var message struct {
		envelope
		Version string          `json:"jsonrpc"` // of another type, it gets a refusal that bears no id
		Result  *jsontext.Value `json:"result"`  // with one, the library takes it for a reply
	}
	if json.Unmarshal(data, &message, lenient) != nil || message.Method == "" || message.Result != nil {
		return // no reply with its id will come, so none must be waited for
	}
	if id := keyOf(message.ID); id != "" && e.open[id] == nil {
		e.open[id] = &openRequest{batch: batch}
		if batch != nil {
			batch.waiting++
		}
	} else if message.Method == "notifications/cancelled" {
		var cancellation struct {
			Params struct {
				ID jsontext.Value `json:"requestId"`
			} `json:"params"`
		}
		_ = json.Unmarshal(data, &cancellation, lenient) // a malformed one cancels nothing
		if request := e.open[keyOf(cancellation.Params.ID)]; request != nil {
			request.cancelled = true
		}
	}
}

func (e *exchange) Write(data []byte) (int, error) {
	if due := e.due(data); len(due) > 0 {
		e.writing.Lock()
		defer e.writing.Unlock()
		if _, err := e.out.Write(due); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// due takes a message from the library, and returns what to send.
func (e *exchange) due(data []byte) []byte {
	var message envelope
	_ = json.Unmarshal(data, &message, lenient) // our own, and so well formed
	id := keyOf(message.ID)
	e.mu.Lock()
	defer e.mu.Unlock()
	request := e.open[id]
	if request == nil || message.Method != "" {
		return data
	}
	delete(e.open, id)
	return request.settle(data)
}

// settle takes the request's reply, and returns what is now due to the client.
func (r *openRequest) settle(reply []byte) []byte {
	if r.cancelled {
		reply = nil
	}
	if r.batch == nil {
		return reply
	}
	if reply != nil {
		r.batch.replies = append(r.batch.replies, bytes.Clone(bytes.TrimSpace(reply)))
	}
	if r.batch.waiting--; r.batch.waiting > 0 || r.batch.replies == nil {
		return nil
	}
	return joinBatch(r.batch.replies)
}
