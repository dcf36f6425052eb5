package mcp

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxBatch bounds the replies that are held until a batch is complete.
const maxBatch = 64

// splitBatch returns the messages of a batch, which revision 2025-03-26 obliges a server to
// take and the library does not. It returns nil for all else, which is the library's to refuse.
func splitBatch(data []byte) (messages []jsontext.Value) {
	if jsontext.Value(data).Kind() != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
	_, _ = decoder.ReadToken()
	for decoder.PeekKind() == '{' && len(messages) < maxBatch {
		message, err := decoder.ReadValue()
		if err != nil {
			return nil
		}
		messages = append(messages, message.Clone())
	}
	if end, err := decoder.ReadToken(); err != nil || end.Kind() != ']' || len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return nil
	}
	return messages
}

// lenient reads what the library reads.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func joinBatch(replies [][]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(replies, []byte(",")), []byte("]\n"))
}

// withBatches posts the messages of a batch to next one by one, and answers them together.
func withBatches(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			next.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			next.ServeHTTP(w, r) // which meets the same error, and reports it
			return
		}
		messages := splitBatch(body)
		if messages == nil {
			next.ServeHTTP(w, withBody(r, body))
			return
		}
		var replies [][]byte
		for _, message := range messages {
			reply := &heldReply{header: w.Header()}
			next.ServeHTTP(reply, withBody(r, message))
			if reply.status >= http.StatusBadRequest && replies == nil {
				w.WriteHeader(reply.status)
				_, _ = reply.WriteTo(w)
				return
			}
			if text := bytes.TrimSpace(reply.Bytes()); jsontext.Value(text).Kind() == '{' {
				replies = append(replies, text)
			}
		}
		if replies == nil {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(joinBatch(replies))
	})
}

func withBody(r *http.Request, body []byte) *http.Request {
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	return r
}

// heldReply cannot flush, so the library answers it with JSON and never with a stream.
type heldReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (h *heldReply) Header() http.Header    { return h.header }
func (h *heldReply) WriteHeader(status int) { h.status = status }
