package lab_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
)

// fakeServer has a.ipynb on the kernel k, and one subscriber.
type fakeServer struct {
	browsers int
	deaf     bool   // it takes events and delivers none, as Jupyter Server 2.4 does
	onlyOurs bool   // it refuses the stock schema
	page     string // the fields with which a page answers a hello, if there is one

	mu   sync.Mutex
	conn *websocket.Conn
}

func (f *fakeServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/api/sessions":
		_, _ = fmt.Fprintf(w, `[{"path": "RTC:a.ipynb", "type": "notebook", "kernel": {"id": "k", "connections": %d}}]`, f.browsers)
	case "/api/events/subscribe":
		f.mu.Lock() // before the client knows that it has subscribed
		conn, err := websocket.Accept(w, r, nil)
		f.conn = conn
		f.mu.Unlock()
		if err == nil {
			<-conn.CloseRead(r.Context()).Done()
		}
	case "/api/events":
		var event struct {
			Schema string `json:"schema_id"`
			Data   struct{ Msg string }
		}
		var request struct{ ID string }
		body, _ := io.ReadAll(r.Body)
		if json.Unmarshal(body, &event) != nil || json.Unmarshal([]byte(strings.TrimPrefix(event.Data.Msg, "kerneltap:")), &request) != nil ||
			f.onlyOurs && event.Schema != lab.OwnSchema {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		deliver := func(msg string) {
			data, _ := json.Marshal(map[string]string{"schema_id": event.Schema, "msg": msg})
			f.mu.Lock()
			defer f.mu.Unlock()
			if !f.deaf {
				_ = f.conn.Write(r.Context(), websocket.MessageText, data)
			}
		}
		deliver("kerneltap:not JSON")
		if f.page != "" {
			deliver(fmt.Sprintf(`kerneltap:{"page": "p", "re": %q, %s}`, request.ID, f.page))
		}
		deliver(event.Data.Msg)
	}
}

func TestWhyNoTabAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		server       *fakeServer
		tab, browser bool
		problem      string
	}{
		"no browser":            {server: &fakeServer{}},
		"another notebook":      {server: &fakeServer{page: `"v": 1, "body": {"path": "b.ipynb"}`}},
		"no extension":          {server: &fakeServer{browsers: 1}, browser: true, problem: "extension does not answer"},
		"an old extension":      {server: &fakeServer{page: `"v": 0, "body": {"path": "a.ipynb"}`}, browser: true, problem: "another version"},
		"an old server":         {server: &fakeServer{browsers: 1, deaf: true}, browser: true, problem: "2.6 or later"},
		"only our schema works": {server: &fakeServer{browsers: 1, onlyOurs: true, page: `"v": 1, "body": {"path": "a.ipynb"}`}, tab: true, browser: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scene{T: t}
			server := httptest.NewServer(c.server)
			defer server.Close()
			file, err := remote.File{Access: remote.Access{URL: server.URL}, KernelID: "k"}.Write(t.TempDir())
			s.must(err)
			tabs := lab.New()
			defer tabs.Close()
			got, err := tabs.Remote(t.Context(), file)
			s.must(err)
			if (got.Tab != nil) != c.tab || got.Browser != c.browser || !strings.Contains(got.Problem, c.problem) || (got.Problem == "") != (c.problem == "") {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestLocalServerStaysIdleAndNeedsAToken(t *testing.T) {
	t.Parallel()
	env, sb := kerneltest.Current(t), kerneltest.NewSandbox(t)
	server := sb.StartServer(t, env)
	s := scene{T: t, tabs: newTabs(t, sb), file: labtest.WriteNotebook(t, sb, "a.ipynb")}
	var before, after map[string]any
	server.API("GET", "/api/status", nil, &before)
	s.equal(s.presence(), lab.Presence{})
	server.API("GET", "/api/status", nil, &after)
	s.equal(after, before)

	files, _ := filepath.Glob(filepath.Join(sb.RuntimeDir, "jpserver-*.json"))
	data, err := os.ReadFile(files[0])
	s.must(err)
	var info map[string]any
	s.must(json.Unmarshal(data, &info))
	info["token"], info["password"] = "", true
	data, _ = json.Marshal(info)
	s.must(os.WriteFile(files[0], data, 0o600))
	if got := s.presence(); got.Tab != nil || !strings.Contains(got.Problem, "only a password") {
		t.Errorf("got %+v", got)
	}
}
