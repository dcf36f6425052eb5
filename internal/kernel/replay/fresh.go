package replay

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel/freshenv"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Fresh returns the Launcher of kernels in an environment that is built from the notebook's declarations.
// Like a Source it only looks, and only at files, in which the notebook at an absolute path is called name.
func (n *Notebook) Fresh(absolute string, files fs.FS, name string) (Launcher, error) {
	if language := n.document.Language; language != "" && language != "python" {
		return Launcher{}, fault.New(fault.Unsupported, "A fresh environment is built only for Python, and this notebook is in %.40s.", language)
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return Launcher{}, err
	}
	plan, err := freshenv.NewPlan(freshenv.Notebook{
		Files: files, Top: strings.TrimSuffix(resolved, filepath.FromSlash(name)), Dir: path.Dir(name), Sources: n.document.CodeSources(),
	})
	if err != nil {
		return Launcher{}, err
	}
	start := func(ctx context.Context, options kernelproto.Options) (Kernel, error) {
		environment, err := plan.Take(ctx)
		if err != nil {
			return nil, err
		}
		return startProcess(ctx, withoutHistory(launch.ForPython(environment.Python())), absolute, environment.Variables(), options, environment.Release)
	}
	return Launcher{Description: plan.Description(), Note: plan.Summary(), Start: start}, nil
}
