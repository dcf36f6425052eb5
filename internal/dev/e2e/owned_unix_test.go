//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
)

// newProject is a workspace with one CSV, and a .venv that has ipykernel.
func newProject(t *testing.T) *kerneltest.Sandbox {
	sb := kerneltest.NewSandbox(t)
	writeFile(t, filepath.Join(sb.Workspace, "sales.csv"), "n\n3\n4\n5\n")
	must(t, os.Symlink(filepath.Dir(filepath.Dir(kerneltest.Current(t).Python)), filepath.Join(sb.Workspace, ".venv")))
	return sb
}

func addAndRun(path string, timeout int, sources ...string) args {
	var edits []args
	for _, source := range sources {
		edits = append(edits, args{"op": "insert", "source": source})
	}
	return args{"path": path, "edits": edits, "run": true, "timeout_seconds": timeout}
}

// savedOutputs returns each cell's outputs as compact JSON.
func savedOutputs(t *testing.T, file string) (all []string) {
	var book struct{ Cells []struct{ Outputs any } }
	data, err := os.ReadFile(file)
	must(t, err)
	must(t, json.Unmarshal(data, &book))
	for _, cell := range book.Cells {
		encoded, _ := json.Marshal(cell.Outputs)
		all = append(all, string(encoded))
	}
	return all
}

func kernelFiles(sb *kerneltest.Sandbox) []string {
	files, _ := filepath.Glob(filepath.Join(sb.RuntimeDir, "kernel*"))
	return files
}

// approved makes a call that must ask, with these parts in the question, and repeats it once that is approved.
func (a *agent) approved(sb *kerneltest.Sandbox, tool string, arguments args, parts ...string) reply {
	a.t.Helper()
	id := a.call(tool, arguments).has("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`")
	requireParts(a.t, runCommand(a.t, sb, 0, "approvals").stdout.String(), parts...)
	runCommand(a.t, sb, 2, "approve", id, "--always")
	runCommand(a.t, sb, 0, "approve", id)
	return a.call(tool, arguments).succeeds()
}

func buildFromNothing(t *testing.T, sb *kerneltest.Sandbox, kernelspec, place string) {
	t.Helper()
	if out, err := sdkScript(t, sb, "sdk_from_nothing.py", kernelspec, place).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func requireSalesShown(page *labtest.Page) {
	page.WaitFor(".jp-OutputArea-output:visible:has-text('sum 12')")
	page.WaitFor(".jp-OutputArea-output img:visible")
}

func fromNothing(t *testing.T, sb *kerneltest.Sandbox, kernelspec string, lab kerneltest.Env) {
	buildFromNothing(t, sb, kernelspec, "edits and outputs go to the file")
	kerneltest.Eventually(t, "the kernel's file to go", func() bool { return len(kernelFiles(sb)) == 0 })
	validate := "import nbformat; b = nbformat.read('sales.ipynb', 4); nbformat.validate(b); b.metadata.language_info; assert nbformat.writes(b) + '\\n' == open('sales.ipynb').read()"
	if out, err := sb.Command(kerneltest.Current(t).Python, "-c", validate).CombinedOutput(); err != nil {
		t.Errorf("Jupyter would not have saved it so: %s", out)
	}

	t.Log("JupyterLab shows it with its outputs")
	must(t, os.Rename(filepath.Join(sb.Workspace, "sales.ipynb"), filepath.Join(sb.Workspace, "first.ipynb")))
	page := labtest.Start(t, sb, lab).Open(t, "first.ipynb")
	requireSalesShown(page)

	t.Log("the same with that tab open, where the user is typing")
	page.WaitForKernel()
	page.Eval(`return panel.sessionContext.shutdown()`, nil, nil)
	last := page.Cells()[2]
	page.Edit(last.ID)
	buildFromNothing(t, sb, kernelspec, "in a tab of the user's JupyterLab, where edits and outputs go, unsaved.\nIt has one empty cell, id=")
	page.Type(" # typed", 0)
	if cell := cellOf(page, last.ID); cell.Source != last.Source+" # typed" {
		t.Errorf("the focus moved: the user's cell has %q", cell.Source)
	}

	t.Log("a tab gives ids to the cells of a file that stores none")
	writeFile(t, filepath.Join(sb.Workspace, "old.ipynb"), `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [{"cell_type": "markdown", "metadata": {}, "source": "Old"}]}`)
	startAgent(t, sb, "--execute", "allow").call("open_notebook", args{"path": "old.ipynb", "kernel_name": kernelspec}).has("gave its cells new ids")

	t.Log("a tab without a kernel gets one")
	startAgent(t, sb, "--execute", "allow").call("open_notebook", args{"path": "first.ipynb"}).succeeds().has("on the user's server", "in a tab")
	page.WaitForKernel()

	page.Eval(`return app.commands.execute('docmanager:open', {path: 'sales.ipynb'}).then(() => {})`, nil, nil)
	page.Wait(`return panel?.context?.path === 'sales.ipynb'`, nil)
	requireSalesShown(page)
	page.WaitForKernel() // it has outlived the agent
}

func TestFromNothing(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	fromNothing(t, newProject(t), "python3", kerneltest.Current(t))
}

func TestSoakFromNothingInR(t *testing.T) {
	if kerneltest.Size(true, false) {
		t.Skip("run by `make soak`")
	}
	for _, lab := range []kerneltest.Env{kerneltest.Current(t), kerneltest.OldestLab(t)} {
		t.Run(lab.Name, func(t *testing.T) {
			sb := newProject(t)
			fromNothing(t, sb, sb.InstallSpec(t, kerneltest.R), lab)
		})
	}
}

func TestAnOwnKernel(t *testing.T) {
	t.Parallel()
	sb := newProject(t)
	const book = "new/a.ipynb"
	file, open := filepath.Join(sb.Workspace, book), args{"path": book}
	writeFile(t, filepath.Join(sb.Workspace, "settings.yaml"), "security: {autoApprove: [run_cells, execute_code]}")
	a := startAgent(t, sb, "--config", filepath.Join(sb.Workspace, "settings.yaml"))
	awaitSaved := func(cell int, part string) {
		t.Helper()
		kerneltest.Eventually(t, part, func() bool { return strings.Contains(savedOutputs(t, file)[cell], part) })
	}

	t.Log("the question shows the command, and nothing is made before the answer")
	a.call("open_notebook", open).has("APPROVAL_REQUIRED")
	if _, err := os.Stat(filepath.Dir(file)); err == nil || len(kernelFiles(sb)) > 0 {
		t.Error("something was made")
	}
	a.approved(sb, "open_notebook", open, "create a notebook", ".venv/bin/python", "-m ipykernel_launcher").has("Created", "go to the file")
	a.call("open_notebook", open).succeeds().has("already has the kernel")
	a.call("open_notebook", args{"path": book, "kernel_name": "ir"}).has("CONFLICT")

	t.Log("outputs are saved as Jupyter would")
	a.call("edit_cells", addAndRun(book, 60,
		"from IPython.display import clear_output\nimport os, time\nshown = display('old', display_id=True)",
		"print('gone')\nclear_output()\nprint('a', flush=True)\nprint('b')\nshown.update('new')\nos.path.basename(os.getcwd())",
		"1 / 0")).succeeds().has("saved in the file")
	saved := savedOutputs(t, file)
	requireParts(t, saved[0], `"text/plain":["'new'"]`)
	requireParts(t, saved[1], `[{"name":"stdout","output_type":"stream","text":["a\n","b\n"]},{"data":{"text/plain":["'new'"]},"execution_count":2`)
	requireParts(t, saved[2], `"ename":"ZeroDivisionError"`)

	t.Log("also after the call has ended, and into the file as it is by then")
	const waits = "print('begun')\nwhile not os.path.exists('go'): time.sleep(0.02)\nos.remove('go')\nprint('ended')"
	rewrite := func(old, with string) {
		data, err := os.ReadFile(file)
		must(t, err)
		writeFile(t, file+".new", strings.Replace(string(data), old, with, 1))
		must(t, os.Rename(file+".new", file))
		writeFile(t, filepath.Join(filepath.Dir(file), "go"), "")
	}
	id := a.call("edit_cells", addAndRun(book, 1, waits)).has("still running").find(`id=(\S+)`)
	awaitSaved(3, "begun")
	rewrite("1 / 0", "'the user was here'")
	awaitSaved(3, "ended")
	a.call("nb_read", open).has("the user was here")

	t.Log("but not under a text that did not give them")
	_, running := a.begin("tools/call", args{"name": "run_cells", "arguments": args{"path": book, "cells": []string{id}, "timeout_seconds": 60}})
	kerneltest.Eventually(t, "the old outputs to go", func() bool {
		got := savedOutputs(t, file)[3]
		return strings.Contains(got, "begun") && !strings.Contains(got, "ended")
	})
	rewrite("print('ended')", "print('other')")
	a.parse(a.await(running)).has("ended", "Outputs not saved in the file: "+id)

	t.Log("a restart names what would be lost")
	a.call("execute_code", args{"code": "weights = [1]"}).succeeds()
	requireParts(t, runCommand(t, sb, 2, "restart").stderr.String(), "only its agent")
	a.approved(sb, "restart_kernel", nil, "no cell can make these again: weights)", "ipykernel_launcher").has("has restarted", "weights")
	a.call("edit_cells", addAndRun(book, 60, "'weights' in dir()")).succeeds().has("In[1] by agent, ok", "False")

	t.Log("a kernel that has died can be restarted, or opened again")
	dies := args{"code": "import os; os._exit(1)"}
	a.call("execute_code", dies)
	a.approved(sb, "restart_kernel", nil, "which has died")
	a.call("execute_code", dies)
	a.until("APPROVAL_REQUIRED", "open_notebook", open)
	a.approved(sb, "open_notebook", open).has("Opened", "a new python3 kernel")

	a.approved(sb, "restart_kernel", args{"shutdown": true}, "shut down").has("targets: []")
	if left := kernelFiles(sb); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOpeningWhatCannotBeOpened(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	writeFile(t, filepath.Join(sb.Workspace, "text.ipynb"), "hello")
	writeFile(t, filepath.Join(sb.DataDir, "kernels", "bare", "kernel.json"), `{"argv": ["sh", "-c", "echo No module named ipykernel_launcher >&2; exit 1"]}`)
	a := startAgent(t, sb, "--execute", "allow")
	for want, arguments := range map[string]args{
		"INVALID_INPUT":                          {"path": "a.py"},
		"PATH_ESCAPE":                            {"path": "../a.ipynb"},
		"INVALID_JSON":                           {"path": "text.ipynb"},
		`No kernelspec for "absent"`:             {"path": "a.ipynb", "kernel_name": "absent"},
		"pip install ipykernel":                  {"path": "a.ipynb", "kernel_name": "bare"},
		"stderr ended:\nNo module named ipykern": {"path": "a.ipynb", "kernel_name": "bare"},
	} {
		a.call("open_notebook", arguments).has(want)
	}
	startAgent(t, sb, "--execute", "deny").call("open_notebook", args{"path": "a.ipynb"}).has("DENIED")
	if entries, _ := os.ReadDir(sb.Workspace); len(entries) != 1 || len(kernelFiles(sb)) > 0 {
		t.Errorf("left behind: %v, %v", entries, kernelFiles(sb))
	}
}

func TestAKernelOnTheUsersServer(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	server := sb.StartServer(t, kerneltest.Current(t), "--KernelRestarter.restart_limit=0", "--KernelRestarter.time_to_dead=0.5")
	file := filepath.Join(sb.Workspace, "a.ipynb")
	a := startAgent(t, sb, "--execute", "allow")
	writeFile(t, filepath.Join(sb.DataDir, "kernels", "dies", "kernel.json"), `{"argv": ["false"], "display_name": "Dies", "language": "none"}`)
	a.call("open_notebook", args{"path": "b.ipynb", "kernel_name": "dies"}).has("KERNEL_DEAD", "whose log has its stderr")
	a.call("open_notebook", args{"path": "a.ipynb"}).succeeds().has("on the user's server", "go to the file")
	a.call("edit_cells", addAndRun("a.ipynb", 60, "print(6 * 7)")).succeeds().has("saved in the file")
	requireParts(t, savedOutputs(t, file)[0], "42")

	t.Log("the server's Python does not stand in for a kernelspec that the project has")
	project := filepath.Join(sb.Workspace, "project")
	writeFile(t, filepath.Join(project, ".venv", "share", "jupyter", "kernels", "mine", "kernel.json"), `{"argv": ["my-python"], "language": "python"}`)
	writeFile(t, filepath.Join(project, "c.ipynb"), strings.Replace(notebookOf("1"), `"python3"`, `"mine"`, 1))
	startAgent(t, sb).call("open_notebook", args{"path": "project/c.ipynb"}).has("APPROVAL_REQUIRED")
	requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), "my-python")

	t.Log("it is theirs")
	a.call("restart_kernel", args{"shutdown": true}).fails("DENIED")
	a.approved(sb, "restart_kernel", nil, "none was found")
	a.call("run_cells", args{"path": "a.ipynb", "select": "all"}).succeeds().has("In[1] by agent, ok")
	runCommand(t, sb, 0, "exec", "kept = 1")
	requireParts(t, runCommand(t, sb, 0, "restart", "--json").stdout.String(), `"lost":["kept"]`)

	t.Log("once a browser has it, a running cell's output stays out of the file")
	a.until("restarted", "list_variables", nil)
	a.call("edit_cells", addAndRun("a.ipynb", 1, "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nprint('la' + 'te')")).has("still running")
	var kernels []struct{ ID string }
	server.API("GET", "/api/kernels", nil, &kernels)
	server.TabOn(kernels[0].ID)
	a.until("CONFLICT", "run_cells", args{"path": "a.ipynb", "select": "all", "timeout_seconds": 0})
	writeFile(t, filepath.Join(sb.Workspace, "go"), "")
	a.until("late", "get_activity", nil)
	a.stop()
	if saved := savedOutputs(t, file); slices.ContainsFunc(saved, func(outputs string) bool { return strings.Contains(outputs, "late") }) {
		t.Errorf("the file was written under a browser: %v", saved)
	}

	t.Log("it outlives the agent, and can be restarted from another machine")
	l := newLaptop(t, server.Token)
	l.run(0, "connect", server.URL+"/lab/tree/a.ipynb?token="+server.Token)
	l.says(0, words("exec", "os.sep"), "'/'")
	l.says(0, words("restart"), "has restarted")
	l.says(1, words("exec", "os.sep"), "NameError")
}
