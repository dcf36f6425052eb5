package targets_test

import (
	"bytes"
	"context"
	"errors"
	"log"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

func TestChoosingAmongSeveral(t *testing.T) {
	dir := t.TempDir()
	first := fakekernel.New(t, fakekernel.Options{ID: "aaaa", Notebook: filepath.Join(dir, "first.ipynb")})
	second := fakekernel.New(t, fakekernel.Options{ID: "bbbb", Notebook: filepath.Join(dir, "second.ipynb")})
	set := fakekernel.Set(t, dir, first, second)
	second.RunCell(fakekernel.Cell{Code: "x = 1"})
	for query, want := range map[string]*fakekernel.Fake{"": second, "first": first, "aa": first} {
		if got, err := set.Choose(t.Context(), query, true); got != want.Kernel {
			t.Errorf("%q chose another kernel than %s: %v", query, want.Kernel.ID, err)
		}
	}
	if _, err := set.Choose(t.Context(), "", false); err == nil || !strings.Contains(err.Error(), "aaaa first.ipynb, bbbb second.ipynb") {
		t.Errorf("without guessing: %v", err)
	}
}

func TestAProbeSettingAppliesToAnAttachedKernel(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	t.Setenv("KERNELTAP_SEARCH_DIR", sb.RuntimeDir)
	process := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	set := targets.NewSet(targets.Options{Probe: inspect.Off, Finder: discovery.NewFinder([]string{sb.RuntimeDir})})
	defer set.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := set.Include(ctx, process.ID); err != nil {
		t.Fatal(err)
	}
	set.Settle(ctx)
	target := set.Current()[0]
	for i, mode := range []inspect.Mode{inspect.Off, inspect.Live, inspect.Idle, inspect.Off, inspect.Live} {
		// The setting changes under a run, which must not lose its output.
		outcome, err := target.Run(ctx, "x = 1; print('kept')", execute.Modes{}, time.Minute, func() { set.SetProbe(mode) })
		if err != nil || outcome.Run.Output != "kept\n" || len(set.List(ctx)[0].History.Runs()) != i+1 {
			t.Fatalf("while changing to %s: %+v, %v", mode, outcome, err)
		}
		listing, err := target.Variables(ctx, inspect.ListRequest{})
		if off := mode == inspect.Off; errors.Is(err, inspect.ErrUnsupported) != off || !off && len(listing.Variables) != 1 {
			t.Errorf("%s: got %+v, %v", mode, listing, err)
		}
	}
}

func TestTheLogGivesEachReasonOnce(t *testing.T) {
	var logged bytes.Buffer
	defer log.SetOutput(log.Writer()) // which SetDefault changes too
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug})))

	running := discovery.Kernel{ID: "k", ConnectionFile: "k.json", Running: true, Dir: t.TempDir()}
	for workspace, reason := range map[string]string{"": "too wide", t.TempDir(): "outside the workspace"} {
		var info catalog.KernelInfo
		set := targets.NewSet(targets.Options{
			Workspace: catalog.Workspace(workspace),
			List:      func(context.Context) []catalog.KernelInfo { return []catalog.KernelInfo{info} },
		})
		for want, found := range map[string]catalog.KernelInfo{
			reason:          {Kernel: running},
			"disconnected":  {Kernel: running, Choice: choices.Disconnected},
			"file is stale": {Kernel: discovery.Kernel{ID: "k", ConnectionFile: "k.json"}},
		} {
			logged.Reset()
			info = found
			for range 3 {
				_, _ = set.Choose(t.Context(), "", true) // with no target, each call scans
			}
			if text := logged.String(); strings.Count(text, "not a target") != 1 || !strings.Contains(text, want) {
				t.Errorf("want %q once, got:\n%s", want, text)
			}
		}
		set.Close()
	}
}
