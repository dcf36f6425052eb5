// Package owned keeps the kernels that this process started for notebooks.
package owned

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
)

// maxKernels keeps an agent that opens every notebook from filling the memory.
const maxKernels = 16

// Set is ready for use when zero, and safe for concurrent use.
type Set struct {
	mu        sync.Mutex
	processes map[string]*launch.Kernel // by notebook; nil while it starts
	onServers []string                  // ids; these are the user's, and are never shut down
	closed    bool
}

// Start starts a notebook's kernel in its folder, in place of one of ours that has died.
func (s *Set) Start(ctx context.Context, spec launch.Spec, notebook string) (*launch.Kernel, error) {
	dead, err := s.reserve(notebook)
	if err != nil {
		return nil, err
	}
	if dead != nil {
		dead.Shutdown(ctx)
	}
	k, err := launch.Start(ctx, spec, launch.Options{Dir: filepath.Dir(notebook), Notebook: notebook})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.processes[notebook] = k; err != nil {
		delete(s.processes, notebook)
	} else if s.closed {
		k.Shutdown(ctx)
		return nil, context.Canceled
	}
	return k, err
}

func (s *Set) reserve(notebook string) (dead *launch.Kernel, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	live := 0
	for _, k := range s.processes {
		if k == nil || k.ExitState() == nil {
			live++
		}
	}
	switch k, has := s.processes[notebook]; {
	case has && (k == nil || k.ExitState() == nil):
		return nil, fault.New(fault.Conflict, "Another call has just given this notebook a kernel, or is doing so. Try again in a moment.")
	case live >= maxKernels:
		return nil, fault.New(fault.TooLarge, "kerneltap already runs %d kernels. End one with restart_kernel and shutdown=true.", maxKernels)
	case s.processes == nil:
		s.processes = map[string]*launch.Kernel{}
	}
	dead, s.processes[notebook] = s.processes[notebook], nil
	return dead, nil
}

// Process returns the kernel with this connection file if it is our own process, or else nil.
func (s *Set) Process(connectionFile string) *launch.Kernel {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.processes {
		if k != nil && filepath.Base(k.ConnectionFile) == filepath.Base(connectionFile) { // its folder may have two names
			return k
		}
	}
	return nil
}

// Shutdown ends one of our processes.
func (s *Set) Shutdown(ctx context.Context, k *launch.Kernel) {
	k.Shutdown(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.processes, func(_ string, other *launch.Kernel) bool { return other == k })
}

// NoteOnServer records a kernel that a server started because we asked.
func (s *Set) NoteOnServer(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onServers = append(s.onServers, id)
}

// Started reports whether a kernel is some kerneltap's own process, or is on a server because this one asked.
func (s *Set) Started(info discovery.Kernel) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, isProcess := launch.Owner(info.ConnectionFile)
	return isProcess || slices.Contains(s.onServers, info.ID)
}

// Close ends our processes.
func (s *Set) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	var ending sync.WaitGroup
	for _, k := range s.processes {
		if k != nil {
			ending.Go(func() { k.Shutdown(context.Background()) })
		}
	}
	ending.Wait()
}
