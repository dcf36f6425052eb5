package targets

import (
	"slices"
	"testing"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

func TestADisconnectBetweenTwoLooksStillCounts(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	t.Setenv("KERNELTAP_SEARCH_DIR", sb.RuntimeDir)
	process := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	store := choices.In(t.TempDir())
	set := NewSet(Options{Finder: discovery.NewFinder([]string{sb.RuntimeDir}), Store: store})
	defer set.Close()
	choose := func(choice choices.Choice) {
		if err := store.Of(process.ConnectionFile).Choose(choice); err != nil {
			t.Fatal(err)
		}
	}
	only := func() *kernel.Kernel {
		all := set.List(t.Context())
		if len(all) != 1 {
			t.Fatalf("%d targets", len(all))
		}
		return all[0]
	}
	received := func(target *kernel.Kernel) bool {
		return slices.ContainsFunc(target.History.Runs(), func(r capture.Run) bool { return r.Code == "private = 1" })
	}

	choose(choices.Connected)
	first := only()
	kerneltest.Eventually(t, "the subscription", func() bool {
		process.MustRun("pass")
		return first.Status().Subscribed
	})
	choose(choices.Connected)
	if only() != first {
		t.Error("connecting twice lost the history")
	}

	choose(choices.Disconnected)
	process.MustRun("private = 1")
	kerneltest.Eventually(t, "the cell to be received", func() bool { return received(first) })
	choose(choices.Connected)
	if second := only(); received(second) {
		t.Error("what was received while the kernel was disconnected is still served")
	} else if only() != second {
		t.Error("the new target was not kept")
	}
}

func TestADisconnectUndoesNamingAKernel(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	t.Setenv("KERNELTAP_SEARCH_DIR", sb.RuntimeDir)
	process := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	store := choices.In(t.TempDir())
	set := NewSet(Options{Finder: discovery.NewFinder([]string{sb.RuntimeDir}), Store: store})
	defer set.Close()
	for range 2 { // a user may name even a disconnected kernel
		if _, err := set.Include(t.Context(), process.ID); err != nil || len(set.List(t.Context())) != 1 {
			t.Fatalf("the kernel was not included: %v", err)
		}
		if err := store.Of(process.ConnectionFile).Choose(choices.Disconnected); err != nil {
			t.Fatal(err)
		}
		if len(set.List(t.Context())) != 0 {
			t.Fatal("it is still listened to after a disconnect")
		}
	}
}
