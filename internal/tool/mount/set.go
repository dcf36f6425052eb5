// Package mount makes tools of the other MCP servers that the user's settings name. Nothing here
// blocks on a server but a call of one of its tools, and the first listing for a short while.
package mount

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// listWait leaves time to answer a listing within two seconds.
const listWait = 1800 * time.Millisecond

// Options is all that a Set uses of the world.
type Options struct {
	Settings func() []settings.Mount
	// Publish is told whenever a mount's tools change. Its calls never overlap, and it must not call the Set.
	Publish func(before, now []*tool.Tool)
	Warn    func(message string)
}

// Set keeps the mounts as the settings name them. It is safe for concurrent use.
type Set struct {
	options Options
	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	calls   atomic.Int64

	mu     sync.Mutex // also guards what changes in a mount; never held while a server is waited for
	mounts map[string]*mount
}

// NewSet returns a Set that starts nothing before Follow. Close it when done.
func NewSet(options Options) *Set {
	s := &Set{options: options, mounts: map[string]*mount{}}
	s.life, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends the servers that were started.
func (s *Set) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
}

// Follow starts and ends mounts to match the settings, and waits for none.
func (s *Set) Follow() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.follow()
}

func (s *Set) follow() {
	wanted := map[string]definition{}
	for _, named := range s.options.Settings() {
		wanted[named.Name] = define(named)
	}
	for name, m := range s.mounts {
		if wanted[name].digest != m.digest {
			m.publish(nil)
			m.stop()
			delete(s.mounts, name)
		}
	}
	for name, d := range wanted {
		if s.mounts[name] == nil {
			m := &mount{definition: d, set: s, warned: map[string]bool{}}
			m.life, m.stop = context.WithCancel(s.life)
			s.mounts[name] = m
			m.publish(d.lastKnown())
			m.link()
		}
	}
}

// BeforeList gives each new mount one short wait for its tools, and tries again those that have none to show.
func (s *Set) BeforeList(ctx context.Context) {
	s.mu.Lock()
	s.follow()
	waits := map[*link]time.Time{}
	for _, m := range s.mounts {
		if m.listBy.IsZero() {
			m.listBy = time.Now().Add(listWait)
			waits[m.latest] = m.listBy
		} else if len(m.tools) == 0 {
			waits[m.link()] = m.listBy
		}
	}
	s.mu.Unlock()
	for l, deadline := range waits {
		select {
		case <-l.ready:
		case <-time.After(time.Until(deadline)):
		case <-ctx.Done():
		}
	}
}

// BeforeCall follows the settings. If the tool would be a mount's and is not known, it waits for that mount to start.
func (s *Set) BeforeCall(ctx context.Context, name string) {
	mountName, _, mounted := strings.Cut(name, settings.MountSeparator)
	s.mu.Lock()
	s.follow()
	m := s.mounts[mountName]
	unknown := mounted && m != nil && !slices.ContainsFunc(m.tools, func(t *tool.Tool) bool { return t.Name == name })
	s.mu.Unlock()
	if unknown {
		_ = m.use(ctx, func(*link) error { return nil }) // the user is warned of a failure, and the caller finds no such tool
	}
}
