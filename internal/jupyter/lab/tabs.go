package lab

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// Tabs finds the browser tabs that have a notebook open. It is safe for concurrent use.
type Tabs struct {
	finder func() *discovery.Finder
	agent  string

	mu       sync.Mutex
	local    map[*server.Client]*bus
	remote   map[server.Access]*bus
	closed   bool
	requests chan request // nil unless Serve runs
}

// New returns Tabs for the servers in Jupyter's runtime directory. It does nothing until it is used.
func New() *Tabs {
	return newTabs(sync.OnceValue(func() *discovery.Finder { return discovery.NewFinder(discovery.RuntimeDirs()) }))
}

// NewWith is New for the servers that finder knows.
func NewWith(finder *discovery.Finder) *Tabs {
	return newTabs(func() *discovery.Finder { return finder })
}

func newTabs(finder func() *discovery.Finder) *Tabs {
	return &Tabs{finder: finder, agent: rand.Text(), local: map[*server.Client]*bus{}, remote: map[server.Access]*bus{}}
}

// Close ends all connections.
func (t *Tabs) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	for _, b := range t.buses() {
		b.close()
	}
}

func (t *Tabs) buses() (all []*bus) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, b := range t.local {
		all = append(all, b)
	}
	for _, b := range t.remote {
		all = append(all, b)
	}
	return all
}

// newBus needs mu.
func (t *Tabs) newBus(api *server.Client) *bus {
	b := newBus(api, t.agent, t.enqueue)
	b.closed = t.closed
	return b
}

// localServer has no bus if it takes only a password.
type localServer struct {
	discovery.Server
	bus *bus
}

func (t *Tabs) localServers() []localServer { return t.withBuses(t.finder().Servers) }

// withBuses also closes the buses of servers that have ended.
func (t *Tabs) withBuses(list func() []discovery.Server) (servers []localServer) {
	var ended []*bus
	t.mu.Lock()
	running := list()
	for api, b := range t.local {
		if !slices.ContainsFunc(running, func(s discovery.Server) bool { return s.Client == api }) {
			ended = append(ended, b)
			delete(t.local, api)
		}
	}
	for _, s := range running {
		if s.Client != nil && t.local[s.Client] == nil {
			t.local[s.Client] = t.newBus(s.Client)
		}
		servers = append(servers, localServer{s, t.local[s.Client]})
	}
	t.mu.Unlock()
	for _, b := range ended {
		b.close()
	}
	return servers
}

// Local finds the tab of a file, given by its absolute path, on the user's own servers.
func (t *Tabs) Local(ctx context.Context, file string) (Presence, error) {
	kernels := t.finder().Scan(ctx)
	servers := t.withBuses(t.finder().KnownServers)
	results := make([]found, len(servers))
	var asking sync.WaitGroup
	for i, s := range servers {
		names := s.PathsOf(file)
		if len(names) == 0 {
			continue
		}
		// Where the server cannot say, a running kernel is the only sign of a browser.
		unasked := func(problem string) found {
			hasKernel := slices.ContainsFunc(kernels, func(k discovery.Kernel) bool {
				return k.Running && paths.Same(k.Notebook, s.FileAt(names[0])) && !wire.OwnedName.MatchString(k.ConnectionFile)
			})
			return found{Presence: Presence{Browser: hasKernel, Problem: problem}}
		}
		if s.bus == nil {
			results[i] = unasked(problemPassword)
			continue
		}
		asking.Go(func() {
			if sessions, err := s.bus.sessions(ctx); err != nil {
				results[i] = unasked(s.bus.explain(err))
			} else {
				results[i] = s.bus.find(ctx, names, sessions)
			}
		})
	}
	asking.Wait()
	var best found
	for _, result := range results {
		best = best.better(result)
	}
	return conclude(ctx, file, best)
}

// Remote finds the tab of the notebook of a kernel that is connected by URL.
func (t *Tabs) Remote(ctx context.Context, connectionFile string) (Presence, error) {
	file, err := remote.ReadFile(connectionFile)
	if err != nil {
		return Presence{}, err
	}
	b, err := t.remoteBus(file.Access)
	if err != nil {
		return Presence{}, err
	}
	var sessions server.Sessions
	if sessions, err = b.sessions(ctx); err != nil && file.Notebook != "" { // a gateway has no sessions
		return Presence{}, err
	}
	path := sessions.NotebookOf(file.KernelID)
	if path == "" {
		return Presence{Problem: "No notebook on the server uses this kernel. Open one, and connect its kernel."}, ctx.Err()
	}
	return conclude(ctx, path, b.find(ctx, []string{path}, sessions))
}

func (t *Tabs) remoteBus(access server.Access) (*bus, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.remote[access] == nil {
		api, err := server.New(access)
		if err != nil {
			return nil, err
		}
		t.remote[access] = t.newBus(api)
	}
	return t.remote[access], nil
}

func (b *bus) sessions(ctx context.Context) (server.Sessions, error) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	return b.api.Sessions(ctx)
}

// conclude does not pass off a search that was cut short as one that found nothing.
func conclude(ctx context.Context, notebook string, f found) (Presence, error) {
	if err := ctx.Err(); err != nil {
		return Presence{}, err
	}
	slog.Debug("looked for a tab", "notebook", notebook, "answers", f.Tab != nil, "browser", f.Browser, "problem", f.Problem)
	return f.Presence, nil
}
