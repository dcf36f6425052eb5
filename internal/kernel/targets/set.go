// Package targets decides which kernels may be seen, and keeps listening to those.
package targets

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

const (
	// A crashed kernel stays this long, for its last output and in case it is restarted.
	keepDead = 10 * time.Minute
	// A burst of calls shares one scan.
	scanLifetime = 250 * time.Millisecond
)

// Options configures a Set.
type Options struct {
	Workspace Workspace
	Probe     inspect.Mode
	Finder    *discovery.Finder
	Store     *choices.Store
}

// Set is the current targets. It is safe for concurrent use.
type Set struct {
	options   Options
	scanning  chan struct{} // a lock that can be given up on; guards scanned
	scanned   time.Time
	detaching sync.WaitGroup

	mu      sync.Mutex
	targets map[string]*Target // by connection file
	named   map[string]bool    // connection files that the user named, wherever they are
	closed  bool
}

// NewSet returns a Set that has not looked for kernels yet.
func NewSet(options Options) *Set {
	return &Set{
		options: options, scanning: make(chan struct{}, 1),
		targets: map[string]*Target{}, named: map[string]bool{},
	}
}

// Workspace returns the directory whose kernels are targets.
func (s *Set) Workspace() Workspace {
	return s.options.Workspace
}

// Watch attaches to kernels as they start, until ctx ends.
func (s *Set) Watch(ctx context.Context) {
	s.refresh(ctx, 0)
	recorder.Expire(ctx, s.options.Store) // no recorder may ever start again to do it
	s.options.Finder.Watch(ctx, func() { s.refresh(ctx, 0) })
}

// Close stops listening to every kernel, and leaves them running.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	for file := range s.targets {
		s.remove(file)
	}
	s.mu.Unlock()
	s.detaching.Wait()
}

// List returns the targets, ordered by notebook.
func (s *Set) List(ctx context.Context) []*Target {
	s.refresh(ctx, scanLifetime)
	if s.dropDisconnected() {
		s.refresh(ctx, 0) // it may be connected again by now
	}
	return s.Current()
}

// dropDisconnected makes a user's no hold from the very next call, and for a dead kernel too.
func (s *Set) dropDisconnected() (dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file, target := range s.targets {
		if target.wasDisconnected(s.named[file]) {
			s.remove(file)
			delete(s.named, file) // the later word holds
			dropped = true
		}
	}
	return dropped
}

// Current is List without looking for changes first.
func (s *Set) Current() []*Target {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.targets), func(a, b *Target) int {
		return cmp.Or(cmp.Compare(a.Notebook(), b.Notebook()), cmp.Compare(a.ID, b.ID))
	})
}

func (s *Set) refresh(ctx context.Context, maxAge time.Duration) {
	select {
	case s.scanning <- struct{}{}:
		defer func() { <-s.scanning }()
	case <-ctx.Done():
		return
	}
	if time.Since(s.scanned) < maxAge {
		return
	}
	kernels := s.Survey(ctx)
	if ctx.Err() == nil { // a scan cut short may have missed kernels
		s.scanned = time.Now()
		s.dropDisconnected()
		s.reconcile(kernels)
	}
}

func (s *Set) reconcile(kernels []Sighting) {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := map[string]bool{}
	for _, kernel := range kernels {
		if kernel.Running && !s.isBetweenProcesses(kernel) {
			running[kernel.ConnectionFile] = true
			s.admit(kernel)
		}
	}
	for file, target := range s.targets {
		if running[file] {
			continue
		}
		if _, err := os.Stat(file); target.noteStopped() > keepDead || err != nil {
			s.remove(file)
		}
	}
}

// isBetweenProcesses recognises a restart, during which only a server or a recorder still
// vouches for the kernel, and its directory is unknown. The caller holds the lock.
func (s *Set) isBetweenProcesses(kernel Sighting) bool {
	target := s.targets[kernel.ConnectionFile]
	return target != nil && kernel.PID == 0 && target.Kernel().PID != 0 && kernel.Choice != choices.Disconnected
}

// admit attaches to, updates or drops one running kernel. The caller holds the lock.
func (s *Set) admit(kernel Sighting) {
	file := kernel.ConnectionFile
	target, attached := s.targets[file]
	switch wanted := s.named[file] || kernel.IsTarget(s.options.Workspace); {
	case s.closed:
	case wanted && attached:
		target.noteRunning(kernel)
	case wanted:
		s.targets[file] = attach(kernel, s.options.Workspace, s.options.Probe, s.named[file] || kernel.Choice == choices.Connected)
	case attached:
		s.remove(file)
	}
}

func (s *Set) remove(file string) {
	s.detaching.Go(s.targets[file].detach)
	delete(s.targets, file)
}
