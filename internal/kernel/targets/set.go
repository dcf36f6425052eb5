// Package targets decides which kernels may be seen, stays attached to those, and chooses one for a call.
package targets

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/naming"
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
	Workspace catalog.Workspace
	Probe     inspect.Mode
	Finder    *discovery.Finder
	Store     *choices.Store

	// List and Attach default to catalog.List and kernel.Attach.
	List   func(context.Context) []catalog.KernelInfo
	Attach func(catalog.KernelInfo, kernel.Options) *kernel.Kernel
}

// Set is the current targets. It is safe for concurrent use.
type Set struct {
	options   Options
	scanning  chan struct{} // a lock that can be given up on; guards scanned
	scanned   time.Time
	detaching sync.WaitGroup
	namer     naming.Namer

	mu      sync.Mutex
	targets map[string]*kernel.Kernel // by connection file
	named   map[string]bool           // connection files that the user named, wherever they are
	reasons map[string]string         // by connection file: why it is a target or not, as last logged
	running []catalog.KernelInfo      // at the last scan, targets or not
	probe   inspect.Mode
	closed  bool
}

// NewSet returns a Set that has not looked for kernels yet.
func NewSet(options Options) *Set {
	if options.List == nil {
		options.List = func(ctx context.Context) []catalog.KernelInfo {
			return catalog.List(ctx, options.Finder, options.Store)
		}
	}
	if options.Attach == nil {
		options.Attach = kernel.Attach
	}
	return &Set{
		options: options, probe: options.Probe, scanning: make(chan struct{}, 1),
		targets: map[string]*kernel.Kernel{}, named: map[string]bool{}, reasons: map[string]string{},
	}
}

// Workspace returns the directory whose kernels are targets.
func (s *Set) Workspace() catalog.Workspace {
	return s.options.Workspace
}

// SetProbe changes the probe mode, for the kernels that are already attached too.
func (s *Set) SetProbe(mode inspect.Mode) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probe = mode
	for _, target := range s.targets {
		target.Configure(s.options.Workspace, mode)
	}
}

// All returns every kernel that exists, whether it is a target or not. It is for a user's own commands.
func (s *Set) All(ctx context.Context) []catalog.KernelInfo {
	return s.list(ctx, naming.Any)
}

func (s *Set) list(ctx context.Context, mayAsk func(catalog.KernelInfo) bool) []catalog.KernelInfo {
	s.mu.Lock()
	mode := s.probe
	s.mu.Unlock()
	return s.namer.List(ctx, s.options.List, mode, mayAsk)
}

// needsName leaves a kernel of another workspace alone, unless a choice may depend on its notebook.
func (s *Set) needsName(info catalog.KernelInfo) bool {
	return s.options.Workspace.Holds(info.Kernel) || info.Choice != choices.Unset || s.options.Store.HasNotebooks()
}

// VSCodeMayHave reports whether VS Code runs a kernel for a local notebook, or one that could be for it.
func (s *Set) VSCodeMayHave(notebook string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.running, func(info catalog.KernelInfo) bool { return info.VSCodeMayHave(notebook) })
}

// Settle lets new targets connect, so that a reply gives their state and no later output is missed.
func (s *Set) Settle(ctx context.Context) {
	for _, target := range s.Current() {
		target.Settle(ctx)
	}
}

// Watch attaches to kernels as they start, until ctx ends.
func (s *Set) Watch(ctx context.Context) {
	s.refresh(ctx, 0)
	recorder.Expire(ctx, s.options.Store) // no recorder may ever start again to do it
	s.options.Finder.Watch(ctx, func() { s.refresh(ctx, 0) })
}

// Close detaches from every kernel, and leaves them running.
func (s *Set) Close() {
	s.mu.Lock()
	s.closed = true
	for file := range s.targets {
		s.remove(file, "kerneltap is closing")
	}
	s.mu.Unlock()
	s.namer.Close()
	s.detaching.Wait()
}

// List returns the targets, ordered by notebook.
func (s *Set) List(ctx context.Context) []*kernel.Kernel {
	s.refresh(ctx, scanLifetime)
	if s.dropDisconnected() {
		s.refresh(ctx, 0) // it may be connected again by now
	}
	return s.Current()
}

// dropDisconnected applies a disconnect from the very next call, and for a dead kernel too.
func (s *Set) dropDisconnected() (dropped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for file, target := range s.targets {
		if target.WasDisconnected(s.named[file]) {
			s.remove(file, "you disconnected it")
			delete(s.named, file) // a disconnect overrides an earlier --kernel
			dropped = true
		}
	}
	return dropped
}

// IsDisconnected reports whether the user has disconnected a kernel of this local notebook, or the one with this id.
func (s *Set) IsDisconnected(notebook, id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	hasIt := func(info catalog.KernelInfo) bool { return notebook != "" && paths.Same(info.Notebook, notebook) }
	if !slices.ContainsFunc(s.running, hasIt) && s.options.Store.Hides(notebook) { // VS Code is between two kernels
		return true
	}
	return slices.ContainsFunc(s.running, func(info catalog.KernelInfo) bool {
		return (hasIt(info) || info.ID == id) && !s.named[info.ConnectionFile] && info.Entry.Choice() == choices.Disconnected
	})
}

// Current is List without looking for changes first.
func (s *Set) Current() []*kernel.Kernel {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.targets), func(a, b *kernel.Kernel) int {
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
	kernels := s.list(ctx, s.needsName)
	if ctx.Err() == nil { // a scan cut short may have missed kernels
		s.scanned = time.Now()
		s.dropDisconnected()
		s.reconcile(kernels)
	}
}

func (s *Set) reconcile(kernels []catalog.KernelInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running = slices.DeleteFunc(slices.Clone(kernels), func(info catalog.KernelInfo) bool { return !info.Running })
	running := map[string]bool{} // has an entry for each kernel found
	for _, info := range kernels {
		if running[info.ConnectionFile] = info.Running && !s.isBetweenProcesses(info); running[info.ConnectionFile] {
			s.update(info)
		} else if !info.Running {
			s.logReason(info)
		}
	}
	maps.DeleteFunc(s.reasons, func(file, _ string) bool { _, found := running[file]; return !found })
	for file, target := range s.targets {
		if running[file] {
			continue
		}
		if _, err := os.Stat(file); target.ProcessMissing() > keepDead || err != nil {
			s.remove(file, "it has ended")
		}
	}
}

// isBetweenProcesses recognises a restart, during which only a server or a recorder still
// lists the kernel, and its directory is unknown. The caller holds the lock.
func (s *Set) isBetweenProcesses(info catalog.KernelInfo) bool {
	target := s.targets[info.ConnectionFile]
	return target != nil && info.PID == 0 && target.Info().PID != 0 && info.Choice != choices.Disconnected
}

// update attaches to, updates or drops one running kernel. The caller holds the lock.
func (s *Set) update(info catalog.KernelInfo) {
	s.logReason(info)
	file := info.ConnectionFile
	target, attached := s.targets[file]
	switch wanted := s.wants(info); {
	case s.closed:
	case wanted && attached:
		target.Update(info)
	case wanted:
		s.targets[file] = s.options.Attach(info, kernel.Options{
			Workspace: s.options.Workspace, Probe: s.probe, AllowRemote: s.named[file] || info.Choice == choices.Connected,
		})
	case attached:
		s.remove(file, s.reasons[file])
	}
}

func (s *Set) wants(info catalog.KernelInfo) bool {
	return info.Running && s.named[info.ConnectionFile] || info.IsTarget(s.options.Workspace)
}

// logReason logs why a kernel is a target or not, when that has changed. The caller holds the lock.
func (s *Set) logReason(info catalog.KernelInfo) {
	file, reason := info.ConnectionFile, info.Reason(s.options.Workspace)
	switch {
	case !info.Running:
	case s.named[file]:
		reason = "you named it"
	case info.Choice == choices.Unset && s.options.Workspace == "":
		reason += ": the home folder and the root are too wide for one, so pass --workspace"
	}
	if s.reasons[file] == reason {
		return
	}
	s.reasons[file] = reason
	message := "kernel is not a target"
	if s.wants(info) {
		message = "kernel is a target"
	}
	slog.Debug(message, "kernel", info.ID, "reason", reason, "notebook", info.Notebook, "file", file, "workspace", s.options.Workspace)
}

func (s *Set) remove(file, reason string) {
	slog.Debug("detaching from kernel", "kernel", s.targets[file].ID, "reason", reason)
	s.detaching.Go(s.targets[file].Close)
	delete(s.targets, file)
}
