package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func kernelRow(t *testing.T, sb *kerneltest.Sandbox, id string) args {
	t.Helper()
	var found struct{ Kernels []args }
	runCommand(t, sb, 0, "kernels", "--json").decode(&found)
	i := slices.IndexFunc(found.Kernels, func(k args) bool { return k["id"] == id })
	if i < 0 {
		t.Fatalf("%s is not among %v", id, found.Kernels)
	}
	return found.Kernels[i]
}

func TestConnectAndDisconnect(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		elsewhere := filepath.Join(filepath.Dir(sb.Workspace), "elsewhere")
		must(t, os.Mkdir(elsewhere, 0o700))
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Dir: elsewhere, Notebook: filepath.Join(elsewhere, "far.ipynb")})
		early := startAgent(t, sb)
		early.call("list_variables", nil).has("targets: []")

		requireParts(t, runCommand(t, sb, 0, "connect", kernel.ID[:8]).stdout.String(), "far.ipynb is connected", "being recorded")
		if row := kernelRow(t, sb, kernel.ID); row["target"] != true || row["connected"] != true || row["recorded"] != true {
			t.Errorf("after connect: %v", row)
		}
		requireUntouched(t, kernel)
		kernel.MustRun("x = 1\n" + showSquares(2))

		t.Log("every process has the plots from before it ran, under the same ids")
		late := startAgent(t, sb)
		id := late.until("Captured 2 image(s)", "get_images", nil).hasWidths(1, 2).find(`(i\w+) png 2x2`)
		early.until(id, "get_images", nil)
		runCommand(t, sb, 0, "images", "--save", "plots")
		if _, err := os.Stat(filepath.Join(sb.Workspace, "plots", id+".png")); err != nil {
			t.Error(err)
		}
		requireParts(t, runCommand(t, sb, 0, "activity").stdout.String(), late.call("get_activity", nil).find(`(r\w+ In\[2\] by person, ok in)`))

		t.Log("a kernel in the workspace comes before a connected one")
		near := startNotebook(t, sb, env, "near.ipynb")
		late.until("near.ipynb (python, idle) <- answered", "list_variables", nil).has("far.ipynb")

		const hasProbe = "'_kerneltap' in vars(get_ipython())"
		if kernel.MustRun(hasProbe).Value != "True" {
			t.Error("the probe never entered")
		}
		runCommand(t, sb, 0, "disconnect", kernel.ConnectionFile)
		runCommand(t, sb, 0, "disconnect", "near.ipynb")
		late.call("get_images", nil).has("targets: []")
		startAgent(t, sb).call("get_images", nil).has("targets: []")
		if row := kernelRow(t, sb, kernel.ID); row["target"] != false || row["recorded"] != false || kernel.MustRun(hasProbe).Value != "False" {
			t.Errorf("after disconnect: %v", row)
		}
		requireParts(t, runCommand(t, sb, 0, "images", "--kernel", kernel.ID).stdout.String(), "Captured 0 image(s)")

		runCommand(t, sb, 0, "connect", "near")
		late.until(near.ID[:8], "list_variables", nil).lacks("far.ipynb")
	})
}

func TestConnectByAFileThatNoProcessOwns(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Dir: t.TempDir()})
	kernel.MustRun("x = 1")
	content, err := os.ReadFile(kernel.ConnectionFile)
	must(t, err)
	writeFile(t, filepath.Join(sb.Workspace, "tunnel.json"), string(content))

	runCommand(t, sb, 0, "connect", "tunnel.json")
	startAgent(t, sb).call("list_variables", nil).has("targets: [tunnel ", "x: int = 1")
	kernel.MustRun("print('recorded')")
	kernel.Restart()
	kerneltest.Eventually(t, "the recorder to hear of the restart", func() bool {
		kernel.MustRun("pass")
		return strings.Contains(runCommand(t, sb, 2, "inspect", "x").stderr.String(), "The kernel restarted earlier")
	})
	runCommand(t, sb, 0, "disconnect", "tunnel")

	kernel.Kill()
	requireParts(t, runCommand(t, sb, 2, "connect", "tunnel.json").stderr.String(), "KERNEL_DEAD")
	requireParts(t, runCommand(t, sb, 2, "connect", "absent.json").stderr.String(), "NO_KERNEL")
	requireParts(t, runCommand(t, sb, 2, "connect", "", "--json").stdout.String(), `"code":"NO_KERNEL"`)
}
