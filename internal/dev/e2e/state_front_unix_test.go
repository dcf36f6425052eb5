//go:build unix

package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestCheckMagic(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		variables, _ := pkgLayOut(t, sb)
		path := filepath.Join(sb.Workspace, "tax.ipynb")
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Notebook: path, Variables: variables})
		for _, code := range []string{"%load_ext kerneltap", "rate = 0.2", "tax = 80 * rate"} {
			kernel.MustRun(code)
		}
		defer kernel.MustRun("%unload_ext kerneltap")

		savedAs(t, path, 1, "%load_ext kerneltap", 2, "rate = 0.2", 3, "tax = 80 * rate", 0, "%kerneltap check")
		if text := kernel.MustRun("%kerneltap check").Stdout; !strings.Contains(text, "The kernel agrees with") || strings.Contains(text, "running") {
			t.Errorf("after Run All: %s", text)
		}
		savedAs(t, path, 1, "%load_ext kerneltap", 3, "tax = 80 * rate", 4, "%kerneltap check")
		requireParts(t, kernel.MustRun("%kerneltap check").Stdout, "rate (used by cell 2)", "rate = 0.2")
	})
}

func TestCheckInThePanel(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel, path := startNotebook(t, sb, kerneltest.Current(t), "tax.ipynb"), filepath.Join(sb.Workspace, "tax.ipynb")
	kernel.MustRun("rate = '<b>0.2</b>'")
	kernel.MustRun("tax = 80 * rate")
	p, route := startPanel(t, sb), "kernels/"+kernel.ID+"/check"
	p.await(kernel.ID, "the kernel", func(panelKernel) bool { return true })
	body, _ := p.ask(http.MethodGet, route, http.StatusNotFound)
	requireParts(t, body, "never been saved")
	savedAs(t, path, 2, "tax = 80 * rate")
	requireParts(t, p.get(route, nil), `"agrees":false`, "rate (used by cell 1)")
}
