package targets

import (
	"context"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

const awaitPoll = 50 * time.Millisecond

// Rescan is List after a kernel was started or ended, which the last scan may not show.
func (s *Set) Rescan(ctx context.Context) []*kernel.Kernel {
	s.refresh(ctx, 0)
	return s.Current()
}

// Await scans until there is such a target.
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
