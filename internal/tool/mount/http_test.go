package mount_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/server"
)

func TestHTTP(t *testing.T) {
	s := newScene(t)
	var present atomic.Pointer[http.HandlerFunc]
	serve := func(handler http.HandlerFunc) { present.Store(&handler) }
	fresh := func() http.HandlerFunc {
		return server.NewStreamableHTTPServer(fake(s.dir), server.WithStateful(true)).ServeHTTP
	}
	// instead answers the requests that hold a word in another way.
	instead := func(word string, answer, otherwise http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(word)) {
				answer(w, r)
			} else {
				otherwise(w, r)
			}
		}
	}
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*present.Load())(w, r) }))
	defer remote.Close()
	s.configure(fmt.Sprintf("mounts: [{name: db, url: '%s/private-path?k=query-words', headers: {X-Pass: Word header-words}}]\n", remote.URL) + approveAll)
	serve(fresh())
	s.start(nil)
	s.call("db__tell", `{}`).has("and <[REDACTED]>")

	t.Log("a server that has forgotten the session")
	serve(fresh())
	s.call("db__echo", `{"id":9007199254740993}`).has(`ok: {"id":9007199254740993}`)

	t.Log("one that forgets it in mid-call is not called twice")
	var calls atomic.Int64
	serve(instead("tools/call", func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "id: 1\nretry: 10\ndata: \n\n")
	}, instead("jsonrpc", *present.Load(), http.NotFound)))
	if s.call("db__echo", `{}`).has("may or may not", "session terminated"); calls.Load() != 1 {
		t.Errorf("it was called %d times", calls.Load())
	}

	t.Log("one that speaks only the newest revision")
	serve(instead(`"initialize"`, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }, fresh()))
	s.call("db__echo", `{"id":9007199254740993}`).has(`ok: {"id":9007199254740993}`)

	hidden := []string{"header-words", "query-words"}
	serve(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, r.Header.Get("X-Pass")+r.URL.RawQuery, http.StatusBadGateway)
	})
	s.call("db__echo", `{}`).has("502").lacks(hidden...)
	serve(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	s.run("doctor").has("refused the credentials")
	serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	hidden = append(hidden, "private-path")
	s.call("db__echo", `{}`).has("not available").lacks(hidden...)
	text{t, s.read("stderr")}.lacks(hidden...)
}
