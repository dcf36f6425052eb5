package discovery

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/debuglog"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	askInterval = 500 * time.Millisecond // scans closer together share an answer
	askWait     = 300 * time.Millisecond // how long a scan waits for one
	askTimeout  = 2 * time.Second
	maxBackoff  = time.Minute
)

// serverInfo is a jpserver-PID.json, or the classic notebook's nbserver-PID.json.
type serverInfo struct {
	URL         string `json:"url"`
	BaseURL     string `json:"base_url"`
	Socket      string `json:"sock"`
	Token       string `json:"token"`
	Password    bool   `json:"password"`
	PID         int    `json:"pid"`
	RootDir     string `json:"root_dir"`
	NotebookDir string `json:"notebook_dir"`
}

func (i serverInfo) root() string { return cmp.Or(i.RootDir, i.NotebookDir) }

// localServer is one version of a server's file, and what that server last said.
type localServer struct {
	path    string
	version fs.FileInfo
	info    serverInfo
	client  *server.Client  // nil unless it is alive and may be asked
	reason  debuglog.Reason // why it is asked or not

	passwordOnly bool // it is alive, and has no token

	mu       sync.Mutex // requests finish on their own goroutines
	pending  *request
	sessions []server.Session
	current  bool // the last request succeeded
	slow     bool // the last request outlasted askWait
	refused  bool
	backoff  time.Duration
	nextAsk  time.Time
	outcome  debuglog.Reason
}

// request is a question to a server. It outlives a scan that stops waiting.
type request struct {
	done     chan struct{}
	deadline time.Time
}

func (r *request) wait(ctx context.Context) {
	ctx, cancel := context.WithDeadline(ctx, r.deadline)
	defer cancel()
	select {
	case <-r.done:
	case <-ctx.Done():
	}
}

// refreshServers reads the given server files, and those already known, and checks who is alive.
func (f *Finder) refreshServers(paths []string, processes map[int]*process) {
	for _, path := range paths {
		if f.servers[path] == nil {
			f.servers[path] = &localServer{path: path}
		}
	}
	for path, s := range f.servers {
		version, err := os.Stat(path)
		if err != nil {
			delete(f.servers, path)
			continue
		}
		if !sameVersion(s.version, version) {
			s = &localServer{path: path, version: version}
			if !readJSON(path, &s.info) {
				s.info = serverInfo{}
			}
			f.servers[path] = s
		}
		s.checkAlive(processes[s.info.PID])
	}
}

// checkAlive lets the server be asked only while its own process holds its port.
// Otherwise its token would go to whoever has the port now.
func (s *localServer) checkAlive(p *process) {
	address, ok := localAddress(s.info)
	s.passwordOnly = p != nil && s.info.Password && s.info.Token == "" && ok && p.wrote(s.version.ModTime(), address.endpoint)
	if p == nil || s.info.Password && s.info.Token == "" { // each refusal is a warning in its log
		s.reason.Log("server not asked: it is not running, or takes only a password", "file", s.path)
		s.client = nil
		return
	}
	if !ok || !p.wrote(s.version.ModTime(), address.endpoint) {
		s.reason.Log("server not asked: its address is not local, or its process does not listen there", "file", s.path)
		s.client = nil
	} else if s.client == nil {
		s.reason.Log("server will be asked for its sessions", "file", s.path)
		s.client = newClient(address, p.listens(address.endpoint).addresses, s.info.Token)
	}
}

// askIfDue starts a request unless one is under way or it is too early. It returns the request
// to wait for, if any.
func (s *localServer) askIfDue(ctx context.Context) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); s.client != nil && s.pending == nil && !s.refused && !now.Before(s.nextAsk) {
		s.pending = &request{done: make(chan struct{}), deadline: now.Add(askWait)}
		// Other scans share the request, so this one's end must not fail it.
		go s.ask(context.WithoutCancel(ctx), s.client, s.pending)
	}
	if s.slow {
		return nil
	}
	return s.pending
}

func (s *localServer) ask(ctx context.Context, client *server.Client, r *request) {
	defer close(r.done)
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	sessions, err := client.Sessions(ctx)

	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.pending, s.current, s.slow, s.refused = nil, err == nil, now.After(r.deadline), server.IsRefusal(err)
	if err == nil {
		s.sessions, s.backoff = sessions, 0
		s.outcome.Log("server listed its sessions", "file", s.path)
	} else {
		s.outcome.Log("server did not list its sessions: "+err.Error(), "file", s.path)
		s.backoff = min(max(2*s.backoff, askTimeout), maxBackoff)
	}
	s.nextAsk = now.Add(max(s.backoff, askInterval))
}

// sessionsOf returns a kernel's sessions in the server's last answer, and whether that is current.
func (s *localServer) sessionsOf(kernelID string) (sessions []server.Session, current bool) {
	if s.client == nil {
		return nil, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions {
		if session.Kernel.ID == kernelID {
			sessions = append(sessions, session)
		}
	}
	return sessions, s.current
}
