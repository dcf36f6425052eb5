//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/kernel/connect"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

func salesNotebook(t *testing.T, sb *kerneltest.Sandbox, name string) string {
	t.Helper()
	return labtest.WriteNotebook(t, sb, name, labtest.Cell{ID: "load", Source: "total = 8"}, labtest.Cell{ID: "use", Source: "total * 2"})
}

func rowOfKernel(t *testing.T, sb *kerneltest.Sandbox, id string) connect.Row {
	t.Helper()
	var listed struct{ Kernels []connect.Row }
	runCommand(t, sb, 0, "kernels", "--json").decode(&listed)
	i := slices.IndexFunc(listed.Kernels, func(row connect.Row) bool { return row.ID == id })
	if i < 0 {
		t.Fatalf("%s is not among %+v", id, listed.Kernels)
	}
	return listed.Kernels[i]
}

// namedRow waits, since one listing gives a kernel only a moment to answer.
func namedRow(t *testing.T, sb *kerneltest.Sandbox, id string) (row connect.Row) {
	t.Helper()
	kerneltest.Eventually(t, "the notebook's name", func() bool {
		row = rowOfKernel(t, sb, id)
		return row.Notebook != ""
	})
	return row
}

func awaitRecorded(t *testing.T, sb *kerneltest.Sandbox, v *kerneltest.VSCode) {
	t.Helper()
	entry := choices.In(sb.StateDir).Of(v.ConnectionFile)
	kerneltest.Eventually(t, "a recording", func() bool { return !recorder.StatusOf(entry).Since.IsZero() })
}

func TestVSCodeAfterALateAttach(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		file := salesNotebook(t, sb, "sales é.ipynb")
		v := sb.OpenInVSCode(t, env, file, kerneltest.KernelOptions{}).StartUp()
		v.RunUnnumbered(`import json as _VSCODE_json; print(_VSCODE_json.dumps([{"type": "for the Variables view"}]))`)
		v.MustRun("total = 7; print({'mine': total})")
		held := v.Hold("", "")
		a, sales := startAgent(t, sb, "--execute", "allow"), args{"kernel": "sales é.ipynb"}
		a.until("total", "list_variables", sales).has("sales é.ipynb (python, busy")
		held.Release()

		v.Query()
		a.run(v.Kernel, "IN_VSCODE_TERMINAL = 1")
		a.call("get_activity", sales).has("total = 7", "IN_VSCODE_TERMINAL").lacks("_VSCODE_names", "__jupyter", "vnd.vscode", "__vsc", "background")
		first := a.call("get_activity", sales).lacks("for the Variables view", "bin/python")
		if env.Name == kerneltest.Current(t).Name { // an older IPython keeps no output
			first.has("{'mine': 7}")
		}
		a.call("check_state", sales).succeeds().has("total").lacks("__vsc")

		fix := args{"path": "sales é.ipynb", "edits": []args{{"op": "replace", "cell": "use", "old": "2", "new": "3"}}}
		id := a.call("edit_cells", fix).has("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`")
		requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), "unsaved work there would conflict")
		runCommand(t, sb, 0, "approve", id)
		a.call("edit_cells", fix).succeeds().has("in the file")
		edited, err := os.ReadFile(file)
		must(t, err)
		a.call("run_cells", args{"path": "sales é.ipynb", "select": "all"}).has("24", "outputs are not in it")
		if now, _ := os.ReadFile(file); string(now) != string(edited) {
			t.Errorf("run_cells wrote the file: %s", now)
		}
	})
}

func TestVSCodeHidesANotebookThroughRestarts(t *testing.T) {
	t.Parallel()
	sb, env := kerneltest.NewSandbox(t), kerneltest.Current(t)
	a := startAgent(t, sb, "--execute", "allow")
	private := sb.OpenInVSCode(t, env, salesNotebook(t, sb, "private.ipynb"), kerneltest.KernelOptions{}).StartUp()
	a.until("private.ipynb (python", "list_variables", nil)
	runCommand(t, sb, 0, "disconnect", "private.ipynb")
	edit := args{"path": "private.ipynb", "edits": []args{{"op": "insert", "source": "1"}}}

	private.Relaunch()
	private.MustRun("salary = 1")
	a.call("list_variables", nil).has("No kernel").lacks("salary")
	a.call("edit_cells", edit).has("DENIED")
	private.StartUp()
	if row := namedRow(t, sb, private.ID); row.Notebook != "private.ipynb" || !row.Disconnected {
		t.Errorf("after a restart: %+v", row)
	}
	a.call("list_variables", nil).has("No kernel").lacks("salary")
	private.MustRun("assert not hasattr(get_ipython(), '_kerneltap')")

	public := sb.OpenInVSCode(t, env, salesNotebook(t, sb, "public.ipynb"), kerneltest.KernelOptions{})
	a.call("list_variables", nil).has("No kernel")
	public.StartUp()
	a.until("public.ipynb (python", "list_variables", nil).lacks("private")

	private.Close()
	a.call("edit_cells", edit).has("DENIED")
	requireParts(t, runCommand(t, sb, 0, "connect", "private.ipynb").stdout.String(), "no longer disconnected")
	a.until("in the file", "edit_cells", edit)
}

func TestVSCodeKeepsADisconnectThatWasStoredForOneKernel(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	v := sb.OpenInVSCode(t, kerneltest.Current(t), salesNotebook(t, sb, "a.ipynb"), kerneltest.KernelOptions{}).StartUp()
	entry := choices.In(sb.StateDir).Of(v.ConnectionFile)
	must(t, entry.Choose(choices.Disconnected)) // all that release 0.1.0 stores
	a := startAgent(t, sb)
	kerneltest.Eventually(t, "the notebook's name", func() bool { return entry.File() != "" })
	v.Relaunch()
	v.StartUp()
	a.call("list_variables", nil).has("No kernel")

	namedRow(t, sb, v.ID)
	runCommand(t, sb, 0, "connect", "a.ipynb")
	must(t, choices.In(sb.StateDir).Of(v.ConnectionFile).Choose(choices.Disconnected)) // now with the notebook known
	v.Relaunch()
	if row := namedRow(t, sb, v.StartUp().ID); !row.Disconnected {
		t.Errorf("after a restart: %+v", row)
	}

	runCommand(t, sb, 0, "connect", "a.ipynb")
	v.Close()
	requireParts(t, runCommand(t, sb, 0, "disconnect", "a.ipynb").stdout.String(), "a.ipynb is disconnected")
	a.until("DENIED", "edit_cells", args{"path": "a.ipynb", "edits": []args{{"op": "insert", "source": "1"}}})
}

func TestVSCodeQueriesDoNotMoveTheDefaultKernel(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	for _, mode := range []string{"live", "idle"} {
		sb, env := kerneltest.NewSandbox(t), kerneltest.Current(t)
		writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "probe: "+mode+"\n")
		other := sb.OpenInVSCode(t, env, salesNotebook(t, sb, "other.ipynb"), kerneltest.KernelOptions{}).StartUp()
		used := sb.OpenInVSCode(t, env, salesNotebook(t, sb, "used.ipynb"), kerneltest.KernelOptions{}).StartUp()
		a := startAgent(t, sb)
		a.until("other.ipynb (python, idle", "list_variables", args{"kernel": "other"})
		a.until("used.ipynb (python, idle", "list_variables", args{"kernel": "used"})
		used.MustRun("mine = 1")
		other.Query()
		a.until("mine", "list_variables", nil)
	}
}

func TestVSCodeMagicsAndRecordingThroughARestart(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	variables, _ := pkgLayOut(t, sb)
	v := sb.OpenInVSCode(t, kerneltest.Current(t), salesNotebook(t, sb, "a.ipynb"), kerneltest.KernelOptions{Variables: variables}).StartUp()
	v.MustRun("%load_ext kerneltap")
	requireParts(t, v.MustRun("%kerneltap").Stdout, "connected.", "a.ipynb")
	requireParts(t, v.MustRun("%kerneltap check").Stdout, "a.ipynb")

	v.Relaunch() // with no agent running
	awaitRecorded(t, sb, v.StartUp())
	v.MustRun("%load_ext kerneltap\n%unload_ext kerneltap")
	v.Relaunch()
	if row := namedRow(t, sb, v.StartUp().ID); !row.Disconnected || row.Recorded {
		t.Errorf("after a restart: %+v", row)
	}
}

func TestVSCodeStartsOurKernelspecs(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	sb, env := kerneltest.NewSandbox(t), kerneltest.Current(t)
	variables, binary := pkgLayOut(t, sb)
	pkgInstallKernel(t, sb, env, binary)
	packaged, err := os.ReadFile(filepath.Join(kerneltest.Root(t), "kernel.json"))
	must(t, err)
	writeFile(t, filepath.Join(sb.DataDir, "kernels", "packaged", "kernel.json"), string(packaged))
	for _, spec := range []string{"python3-kerneltap", "packaged"} {
		v := sb.OpenInVSCode(t, env, salesNotebook(t, sb, spec+".ipynb"), kerneltest.KernelOptions{Spec: spec, Variables: variables}).StartUp()
		awaitRecorded(t, sb, v)
		if row := namedRow(t, sb, v.ID); !row.Connected || row.Notebook != spec+".ipynb" {
			t.Errorf("%s: %+v", spec, row)
		}
		v.Close()
	}
}

func TestVSCodeOnAServer(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	must(t, os.Mkdir(filepath.Join(sb.Workspace, "sub"), 0o700))
	salesNotebook(t, sb, "a.ipynb")
	file := salesNotebook(t, sb, "sub/a.ipynb")
	session := sb.StartServer(t, kerneltest.Current(t)).StartSession("a-jvsc-0b1c2d3e-0000-4000-8000-123456789abc1b1c2d3e-0000-4000-8000-123456789abc.ipynb")
	if row := rowOfKernel(t, sb, session.ID); row.Notebook != "" {
		t.Errorf("one of two was guessed: %+v", row)
	}
	session.RunUnnumbered(kerneltest.VSCodeStartUp(file))
	a := startAgent(t, sb)
	a.until("sub/a.ipynb (python", "list_variables", nil)
	a.call("edit_cells", args{"path": "sub/a.ipynb", "edits": []args{{"op": "insert", "source": "1"}}}).has("APPROVAL_REQUIRED")
}
