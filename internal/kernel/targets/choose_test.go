package targets

import (
	"context"
	"errors"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
)

func TestACancelledSearchIsNotTakenForNoKernels(t *testing.T) {
	set := NewSet(Options{Workspace: catalog.Workspace(t.TempDir()), Finder: discovery.NewFinder([]string{t.TempDir()})})
	defer set.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := set.Choose(ctx, "", true); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}
