package targets

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Choose returns the target that query names, or for an empty query the only one.
// With mayGuess, it takes the one last used among several.
// With no targets at all it returns nil and no error.
func (s *Set) Choose(ctx context.Context, query string, mayGuess bool) (*kernel.Kernel, error) {
	target, err := s.choose(s.List(ctx), query, mayGuess)
	if target == nil || target.Lost() {
		s.refresh(ctx, 0)     // the kernel may be newer than the last scan
		if ctx.Err() != nil { // a scan cut short does not show that there is none
			return nil, ctx.Err()
		}
		if target, err = s.choose(s.Current(), query, mayGuess); err != nil && fault.Of(err, fault.NoKernel).Code == fault.NoKernel {
			s.refreshNames(ctx)
			return s.choose(s.Current(), query, mayGuess)
		}
	}
	return target, err
}

func (s *Set) choose(all []*kernel.Kernel, query string, mayGuess bool) (*kernel.Kernel, error) {
	if len(all) == 0 {
		return nil, nil
	}
	candidates := all
	if query != "" {
		candidates = catalog.Match(all, query, s.options.Workspace, (*kernel.Kernel).Info)
		if len(candidates) == 0 {
			return nil, fault.New(fault.NoKernel, "No target matches %q. Name one of: %s.", termtext.Line(query, 200), catalog.Describe(infosOf(all), s.options.Workspace))
		}
	}
	if query == "" {
		// A kernel in mid-restart keeps its place, or another notebook's variables would pass for its own.
		candidates = catalog.Prefer(candidates, func(t *kernel.Kernel) bool {
			return !slices.Contains([]kernelproto.State{kernelproto.Dead, kernel.Unreachable}, t.State())
		})
		candidates = catalog.Prefer(candidates, func(t *kernel.Kernel) bool { return s.options.Workspace.Holds(t.Info()) })
		if mayGuess {
			candidates = lastUsed(candidates)
		}
	}
	candidates = catalog.Prefer(candidates, func(t *kernel.Kernel) bool { return !t.Lost() })
	if len(candidates) > 1 {
		return nil, catalog.Ambiguous(infosOf(candidates), s.options.Workspace)
	}
	return candidates[0], nil
}

func lastUsed(candidates []*kernel.Kernel) []*kernel.Kernel {
	var latest time.Time
	for _, target := range candidates {
		if used := target.History.Summary().LastPersonRun; used.After(latest) {
			latest, candidates = used, []*kernel.Kernel{target}
		}
	}
	return candidates
}

func infosOf(all []*kernel.Kernel) []discovery.Kernel {
	kernels := make([]discovery.Kernel, len(all))
	for i, target := range all {
		kernels[i] = target.Info()
	}
	return kernels
}

// refreshNames catches a notebook that was renamed since its server was last polled.
func (s *Set) refreshNames(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catalog.ServerTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, target := range s.Current() {
		asking.Go(func() { target.Refresh(ctx) })
	}
	asking.Wait()
}

// Find returns the running kernel that a user names, whether it is a target or not.
func (s *Set) Find(ctx context.Context, query string) (catalog.KernelInfo, error) {
	return catalog.Find(ctx, s.All(ctx), s.options.Store, s.options.Workspace, query)
}

// Include makes a target of whichever running kernel query names, inside the workspace or
// not, and returns its id. It is for a user's own commands.
func (s *Set) Include(ctx context.Context, query string) (string, error) {
	if slices.ContainsFunc(s.Current(), func(t *kernel.Kernel) bool { return t.ID == query }) {
		return query, nil
	}
	info, err := s.Find(ctx, query)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.named[info.ConnectionFile] = true
	s.update(info)
	return info.ID, nil
}
