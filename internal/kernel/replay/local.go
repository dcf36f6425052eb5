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
	if spec.Kind() == kinds.IPyKernel && slices.Contains(spec.Argv, "-m") {
		// As in nbclient: the cells stay out of the user's IPython history, whose file parallel kernels would contend for.
		spec.Argv = append(slices.Clone(spec.Argv), "--HistoryManager.hist_file=:memory:")
	}
	return Launcher{Description: spec.Command(), Start: func(ctx context.Context, options kernelproto.Options) (Kernel, error) {
		started, err := launch.Start(ctx, spec, launch.Options{Dir: filepath.Dir(notebook), Notebook: notebook, Private: true, Client: options})
		if err != nil {
			return nil, err
		}
		return process{started}, nil
	}}
}

type process struct{ *launch.Kernel }

func (p process) Client() *kernelproto.Client { return p.Kernel.Client }
func (p process) Died() <-chan struct{}       { return p.Exited() }

// Close lets an idle kernel flush the files that its cells left open. A busy one is killed at once.
func (p process) Close() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if p.Client().Status().State == kernelproto.Busy {
		cancel()
	}
	p.Shutdown(ctx)
}
