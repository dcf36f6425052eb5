package replay

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Local is the Source of this machine's kernelspecs. A .venv beside the notebook, or else in the workspace, comes first.
func Local(workspace string) Source {
	return func(_ context.Context, wanted Wanted) (Launcher, error) {
		spec, err := launch.Find(launch.Query{
			Name: wanted.Name, Language: wanted.Language, Folders: []string{filepath.Dir(wanted.Notebook), workspace},
		})
		if err != nil {
			return Launcher{}, err
		}
		launcher := ForSpec(spec, wanted.Notebook)
		if wanted.Name != "" && wanted.Name != spec.Name {
			launcher.Note = fmt.Sprintf("The kernel %s is not installed, so %s stood in for it.", wanted.Name, spec.Name)
		}
		return launcher, nil
	}
}

// ForSpec returns the Launcher of private processes in a notebook's folder.
func ForSpec(spec launch.Spec, notebook string) Launcher {
	spec = withoutHistory(spec)
	return Launcher{Description: spec.Command(), Start: func(ctx context.Context, options kernelproto.Options) (Kernel, error) {
		return startProcess(ctx, spec, notebook, nil, options, func() {})
	}}
}

// withoutHistory keeps the cells out of the user's IPython history, as nbclient does. Parallel kernels would contend for its file.
func withoutHistory(spec launch.Spec) launch.Spec {
	if spec.Kind() == kinds.IPyKernel && slices.Contains(spec.Argv, "-m") {
		spec.Argv = append(slices.Clone(spec.Argv), "--HistoryManager.hist_file=:memory:")
	}
	return spec
}

// startProcess calls release once no process is left.
func startProcess(ctx context.Context, spec launch.Spec, notebook string, env []string, options kernelproto.Options, release func()) (Kernel, error) {
	started, err := launch.Start(ctx, spec, launch.Options{Dir: filepath.Dir(notebook), Notebook: notebook, Env: env, Private: true, Client: options})
	if err != nil {
		release()
		return nil, err
	}
	return process{started, release}, nil
}

type process struct {
	*launch.Kernel

	release func()
}

func (p process) Client() *kernelproto.Client { return p.Kernel.Client }
func (p process) Died() <-chan struct{}       { return p.Exited() }

// Close lets an idle kernel flush the files that its cells left open. Any other is killed at once.
func (p process) Close() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if p.Client().Status().State != kernelproto.Idle {
		cancel()
	}
	p.Shutdown(ctx)
	p.release()
}
