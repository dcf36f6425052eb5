package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestARecordingHoldsOnlyRuns(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	for name, spec := range map[string]kerneltest.Spec{"R": kerneltest.R, "xeus-python": kerneltest.Xeus, "Deno": kerneltest.Deno} {
		t.Run(name, func(t *testing.T) {
			sb := kerneltest.NewSandbox(t)
			kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, spec)})
			runCommand(t, sb, 0, "connect", "--record", kernel.ConnectionFile)
			t.Cleanup(func() { runCommand(t, sb, 0, "disconnect", kernel.ConnectionFile) })
			a := startActingAgent(t, sb, "live")
			a.execute("7300 + 2").has("by agent, ok", "7302")
			a.run(kernel, "4100 + 1")
			a.execute("undefined_name").has("by agent, error", "undefined_name")
			a.call("list_variables", nil)
			a.call("inspect_variable", args{"name": "absent"})
			a.run(kernel, "4100 + 2")
			a.stop()

			// A new process knows the runs from the recorder alone.
			replayed := startAgent(t, sb).until("4102", "get_activity", nil).has("7300 + 2", "by agent, error").lacks("silent request")
			replayed.lacks("before kerneltap attached (")
			if agents, persons := strings.Count(replayed.text, "by agent"), strings.Count(replayed.text, "by person"); agents != 2 || persons != 2 {
				t.Errorf("want two runs by each: %s", replayed.text)
			}
		})
	}
}

func TestRIsOfferedNoPythonMagic(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.R)})
	startAgent(t, sb).call("get_images", nil).has("`kerneltap connect` keeps plots").lacks("%load_ext")
}

func TestCheckStateOfXeusPython(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	path := filepath.Join(sb.Workspace, "tax.ipynb")
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.Xeus), Notebook: path})
	kernel.MustRun("rate = 0.2")
	kernel.MustRun("tax = 80 * rate")
	a := startAgent(t, sb)
	savedAs(t, path, 1, "rate = 0.2", 2, "tax = 80 * rate")
	a.call("check_state", nil).has("The kernel agrees with tax.ipynb")
	savedAs(t, path, 2, "tax = 80 * rate")
	a.call("check_state", nil).has("disagree", "rate")
}
