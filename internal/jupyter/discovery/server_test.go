package discovery

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const oneSession = `[{"path": "a.ipynb", "type": "notebook", "kernel": {"id": "k", "name": "python3", "execution_state": "busy"}}]`

// mockServer is a server inside the test's process, with one kernel that has no process.
type mockServer struct {
	*httptest.Server
	finder    *Finder
	dir, file string
	requests  atomic.Int32
}

func newMockServer(t *testing.T, handler http.HandlerFunc) *mockServer {
	m := &mockServer{dir: tempDir(t)}
	m.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(m.Close)
	m.finder, m.file = finderIn(m.dir), writeConnectionFile(t, filepath.Join(m.dir, "kernel-k.json"))
	return m
}

func (m *mockServer) announce(t *testing.T, overrides map[string]any) {
	info := map[string]any{"url": m.URL + "/base/", "token": "t0ken", "pid": os.Getpid(), "root_dir": m.dir}
	maps.Copy(info, overrides)
	writeJSON(t, filepath.Join(m.dir, "jpserver-1.json"), info)
}

// settle waits for the requests under way, and makes the next ones due.
func (m *mockServer) settle() {
	for _, s := range m.finder.servers {
		s.mu.Lock()
		pending := s.pending
		s.mu.Unlock()
		if pending != nil {
			<-pending.done
		}
		s.nextAsk = time.Time{}
	}
}

func answer(w http.ResponseWriter, r *http.Request) {
	if r.URL.String() != "/base/api/sessions?no_track_activity=1" || r.Header.Get("Authorization") != "token t0ken" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	_, _ = fmt.Fprint(w, oneSession)
}

func TestServerVouchesForItsKernel(t *testing.T) {
	for name, start := range map[string]func(*httptest.Server){"http": (*httptest.Server).Start, "https": (*httptest.Server).StartTLS} {
		t.Run(name, func(t *testing.T) {
			m := newMockServer(t, answer)
			start(m.Server)
			m.announce(t, nil)
			var scans sync.WaitGroup
			for range 4 {
				scans.Go(func() { m.finder.Scan(t.Context()) })
			}
			scans.Wait()
			k := scanUntil(t, m.finder, m.file, "the server's answer", running)
			if k.Notebook != filepath.Join(m.dir, "a.ipynb") || k.ServerState != "busy" || k.SpecName != "python3" {
				t.Errorf("got %+v", k)
			}
		})
	}
}

func TestServersAreAskedNoMoreThanIsSafe(t *testing.T) {
	for name, c := range map[string]struct {
		overrides map[string]any
		handler   http.HandlerFunc
		requests  int32
	}{
		"dead pid":            {map[string]any{"pid": 1 << 30}, answer, 0},
		"pid without port":    {map[string]any{"pid": os.Getppid()}, answer, 0},
		"password, no token":  {map[string]any{"password": true, "token": ""}, answer, 0},
		"refused":             {map[string]any{"token": "wrong"}, answer, 1},
		"redirect to a login": {nil, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMockServer(t, c.handler)
			m.Start()
			m.announce(t, c.overrides)
			for range 3 {
				if k := kernelOf(m.finder, m.file); k.Running {
					t.Errorf("got %+v", k)
				}
				m.settle()
			}
			if got := m.requests.Load(); got != c.requests {
				t.Errorf("got %d requests, want %d", got, c.requests)
			}
		})
	}
}

func TestHungServerKeepsItsLastAnswer(t *testing.T) {
	var hung atomic.Bool
	m := newMockServer(t, func(w http.ResponseWriter, r *http.Request) {
		if hung.Load() {
			<-r.Context().Done()
			return
		}
		answer(w, r)
	})
	m.Start()
	m.announce(t, nil)
	want := scanUntil(t, m.finder, m.file, "the first answer", running).Notebook

	hung.Store(true)
	k := scanUntil(t, m.finder, m.file, "the timeout", func(k Kernel) bool { return !k.Running })
	if k.Notebook != want || k.ServerState != "" {
		t.Errorf("got %+v", k)
	}
	hung.Store(false)
	m.settle()
	if waits := m.finder.refresh(t.Context()); len(waits) != 0 {
		t.Error("a scan would wait for the server that hung")
	}
	scanUntil(t, m.finder, m.file, "the recovery", running)
}

func TestOnlyLoopbackIsDialled(t *testing.T) {
	own, _ := os.Hostname()
	for _, c := range []struct {
		url, bound string
		want       []string
	}{
		{"http://localhost:8/", "", []string{"127.0.0.1:8", "[::1]:8"}},
		{"http://localhost:8/", "::1", []string{"[::1]:8"}},
		{"http://0.0.0.0:8/", "", []string{"127.0.0.1:8"}},
		{"https://" + own + ":8/", "0.0.0.0", []string{"127.0.0.1:8"}},
		{"http://" + own + ":8/", "192.0.2.1", nil},
		{"http://192.0.2.1:8/", "", nil},
		{"http://localhost.example:8/", "", nil},
		{"ftp://localhost:8/", "", nil},
	} {
		var got []string
		var bound []netip.Addr
		if c.bound != "" {
			bound = append(bound, netip.MustParseAddr(c.bound))
		}
		if address, ok := localAddress(serverInfo{URL: c.url}); ok {
			got = address.loopbacks(bound)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
