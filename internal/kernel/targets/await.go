package targets

import (
	"context"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

const awaitPoll = 50 * time.Millisecond

// Rescan is List after a kernel was started or ended, which the last scan may not show.
func (s *Set) Rescan(ctx context.Context) []*kernel.Kernel {
	s.refresh(ctx, 0)
	return s.Current()
}

// Await scans until there is such a target. A kernel that starts may remove its connection file to write it again,
// and then becomes a new target, so wanted must hold all that is waited for.
func (s *Set) Await(ctx context.Context, wanted func(*kernel.Kernel) bool) (*kernel.Kernel, error) {
	for {
		all := s.Rescan(ctx)
		if i := slices.IndexFunc(all, wanted); i >= 0 {
			return all[i], nil
		}
		if !pause.For(ctx, awaitPoll) {
			return nil, ctx.Err()
		}
	}
}

// NamesDisconnected reports whether a query that found no target fits a disconnected kernel of the workspace. The empty one fits any.
func (s *Set) NamesDisconnected(query string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	named := s.running
	if query != "" {
		named = catalog.Match(named, query, s.options.Workspace, func(info catalog.KernelInfo) discovery.Kernel { return info.Kernel })
	}
	return slices.ContainsFunc(named, func(info catalog.KernelInfo) bool {
		return s.options.Workspace.Holds(info.Kernel) && info.Entry.Choice() == choices.Disconnected
	})
}
