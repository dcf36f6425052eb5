//go:build linux

package hosttest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// dialect is a model's API.
type dialect struct {
	path    string // in the URL of a request for the model's turn
	history string // the request's list of messages
	// events streams a call. With no call, it streams a word of text.
	events func(c *call) []object
	// image returns base64 or a data URL, if a part of a message is an image in the API's own form.
	image func(part object) string
}

type call struct {
	id, tool  string
	arguments object
	script    string // JavaScript for Codex to run instead
}

// model is a server that calls what the test tells it to, and shows the test what comes back.
type model struct {
	url string

	t        *testing.T
	dialect  dialect
	requests chan object
	calls    chan *call
	made     int
	exited   <-chan struct{} // the host's
}

func newModel(t *testing.T, d dialect) *model {
	m := &model{t: t, dialect: d, requests: make(chan object), calls: make(chan *call)}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request object
	if !strings.HasSuffix(r.URL.Path, m.dialect.path) || json.NewDecoder(r.Body).Decode(&request) != nil {
		http.NotFound(w, r)
		return
	}
	var next *call
	// Hosts also ask for titles and the like, in requests that do not name us.
	if strings.Contains(encode(request), "kerneltap") {
		select {
		case m.requests <- request:
		case <-m.t.Context().Done():
			return
		}
		select {
		case next = <-m.calls:
		case <-m.t.Context().Done():
			return
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range m.dialect.events(next) {
		if name := at[string](event, "type"); name != "" {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

// await returns the host's next request.
func (m *model) await() object {
	m.t.Helper()
	select {
	case request := <-m.requests:
		return request
	case <-m.exited:
		m.t.Fatal("the host exited")
	case <-time.After(longWait + 3*time.Minute):
		m.t.Fatal("the host sent the model nothing")
	}
	return nil
}

func (m *model) call(tool string, arguments object) *result {
	m.t.Helper()
	return m.make(&call{tool: tool, arguments: arguments})
}

// make returns all that the host adds to the history after a call.
func (m *model) make(c *call) *result {
	m.t.Helper()
	m.made++
	c.id = fmt.Sprintf("call_%04d", m.made)
	m.calls <- c
	history := at[[]any](m.await(), m.dialect.history)
	made := slices.IndexFunc(history, func(message any) bool { return strings.Contains(encode(message), c.id) })
	if made < 0 {
		m.t.Fatalf("the history lacks %s: %s", c.id, encode(history))
	}
	r := &result{t: m.t}
	r.collect(m.dialect, history[made+1:])
	m.t.Logf("%s%s: %.600q, %d image(s)", c.tool, c.script, r.text, len(r.images))
	return r
}

// result is what reached the model.
type result struct {
	t      *testing.T
	text   string
	images []image.Image
}

func (r *result) collect(d dialect, value any) {
	switch value := value.(type) {
	case string:
		r.text += value + "\n"
	case []any:
		for _, item := range value {
			r.collect(d, item)
		}
	case object:
		if encoded := d.image(value); encoded != "" {
			data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(encoded, "data:image/png;base64,"))
			must(r.t, err)
			picture, err := png.Decode(bytes.NewReader(data))
			must(r.t, err)
			r.images = append(r.images, picture)
			return
		}
		for _, member := range value {
			r.collect(d, member)
		}
	}
}

func (r *result) has(parts ...string) *result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.text, part) {
			r.t.Fatalf("%q did not reach the model:\n%s", part, r.text)
		}
	}
	return r
}

func (r *result) lacks(part string) {
	r.t.Helper()
	if strings.Contains(r.text, part) {
		r.t.Errorf("%q reached the model:\n%s", part, r.text)
	}
}
