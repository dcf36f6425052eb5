//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
)

func requireNoKernelFiles(t *testing.T, sb *kerneltest.Sandbox) {
	t.Helper()
	if files := kernelFiles(sb); len(files) > 0 {
		t.Errorf("left behind: %v", files)
	}
}

func TestReplayCatchesChangedData(t *testing.T) {
	t.Parallel()
	sb := newProject(t)
	original := notebookOf("n = [float(row) for row in open('sales.csv').read().split()[1:]]\nsum(n)",
		"from IPython.display import HTML\nHTML('<table>' + ''.join(f'<tr><td>{v}' for v in n))",
		"from PIL import Image\nplot = Image.new('L', (40, 30))\nplot.putpixel((5, int(n[1])), 255)\nplot", "object()")
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), original)
	must(t, os.Symlink("a.ipynb", filepath.Join(sb.Workspace, "link.ipynb")))
	requireParts(t, runCommand(t, sb, 2, "replay", "a.ipynb", "--output", "link.ipynb").stderr.String(), "never changes")
	requireParts(t, runCommand(t, sb, 2, "replay", "a.ipynb", "--output", "sales.csv").stderr.String(), "ends in .ipynb")
	requireParts(t, runCommand(t, sb, 1, "replay", "a.ipynb", "--output", "b.ipynb", "--fail-on", "difference", "--format", "junit").stdout.String(), `failures="4"`)
	if now, _ := os.ReadFile(filepath.Join(sb.Workspace, "a.ipynb")); string(now) != original {
		t.Error("the original changed")
	}
	requireParts(t, runCommand(t, sb, 2, "replay", "b.ipynb", "none.ipynb", "--json").stdout.String(),
		`{"path":"b.ipynb","ok":true,"verdict":"reproduces"`, `{"cell":4,"status":"same"}`, `{"path":"none.ipynb","ok":false,"error":{"code":"NOT_FOUND"`)

	writeFile(t, filepath.Join(sb.Workspace, "sales.csv"), "n\n3\n6\n5\n")
	r := startAgent(t, sb).approved(sb, "nb_replay", args{"path": "b.ipynb"}, "can write files", "ipykernel_launcher", "sum(n)")
	r.has("differs (1 same, 3 different", "- 12.0\n  + 14.0", "- 4.0\n  + 6.0", "in 2 of 40x30 pixels", "upstream that differs is cell 1", "cell 3, replayed")
	if len(r.pictures) != 2 {
		t.Errorf("%d pictures", len(r.pictures))
	}
	requireNoKernelFiles(t, sb)
}

func TestReplayRefusesBlockedCode(t *testing.T) {
	t.Parallel()
	sb := newProject(t)
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf("1", "'drop table t'"))
	writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "security: {blocked: [{pattern: DROP TABLE, tools: [execute_code]}]}")
	requireParts(t, runCommand(t, sb, 2, "replay", "a.ipynb").stdout.String(), "DENIED", "security.blocked")
	startAgent(t, sb).call("nb_replay", args{"path": "a.ipynb"}).has("DENIED", "security.blocked")
}

func TestReplayStops(t *testing.T) {
	t.Parallel()
	sb := newProject(t)
	mark := filepath.Join(sb.Workspace, "started")
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf(hangsAfter("started")))
	c := startCommand(t, sb, "replay", "a.ipynb")
	awaitFile(t, mark)
	must(t, c.Process.Signal(os.Interrupt))
	requireParts(t, c.exits(2).stdout.String(), "stopped before its end")
	requireNoKernelFiles(t, sb)

	must(t, os.Remove(mark))
	a := startAgent(t, sb)
	id := a.approved(sb, "nb_replay", args{"path": "a.ipynb", "timeout_seconds": 0}, "cell 1: open started").find(`id\W+(\w{8})`)
	awaitFile(t, mark)
	a.call("nb_replay", args{"id": id, "timeout_seconds": 0}).has("still going, at cell 1 of 1")
	a.call("nb_replay", args{"path": "a.ipynb"}).has("CONFLICT", id)
	if listed := runCommand(t, sb, 0, "kernels", "--json").stdout.String(); strings.Contains(listed, "a.ipynb") {
		t.Errorf("a replay's kernel is listed: %s", listed)
	}
	a.call("execute_code", args{"code": "1"}).fails("NO_KERNEL")
	a.call("nb_replay", args{"id": id, "stop": true}).succeeds().has("was stopped")
	requireNoKernelFiles(t, sb)
}

func TestRepairAndProveInATab(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := newProject(t)
	// The notebook fails in a library, shows an old result, and ends with an empty cell.
	labtest.WriteNotebook(t, sb, "a.ipynb",
		labtest.Cell{ID: "load", Source: "import json\nrows = json.loads('[1, 2,]')", Count: 1},
		labtest.Cell{ID: "sum", Source: "print(sum(rows))", Output: "7\n", Count: 2}, labtest.Cell{ID: "empty"})
	labtest.Start(t, sb, kerneltest.Current(t)).OpenAt(t, "/lab/tree/a.ipynb").WaitForKernel()
	a := startAgent(t, sb, "--execute", "allow")
	replay, all := args{"path": "a.ipynb", "timeout_seconds": 50}, args{"path": "a.ipynb", "select": "all", "timeout_seconds": 50}
	a.call("run_cells", all).has("JSONDecodeError", "line 2: rows = json.loads", "will not run: sum").lacks("decoder.py")
	a.call("nb_read", args{"path": "a.ipynb"}).has("line 2: rows = json.loads", "> JSONDecodeError").lacks("decoder.py")
	a.call("edit_cells", args{"path": "a.ipynb", "run": true, "timeout_seconds": 50, "edits": []args{{"op": "replace", "cell": "load", "old": "2,]", "new": "2]"}}}).
		has("Stale until run again: sum")
	a.call("nb_replay", replay).has("differs (1 same, 1 different;", "id=sum", "- 7\n  + 3", "run_cells with select=all")
	a.call("run_cells", all).has("output: 3")
	// This is more text than a tab sends for nb_read.
	a.call("edit_cells", addAndRun("a.ipynb", 50, "print('0123456789' * 20_000)", "from PIL import Image\nImage.new('L', (4, 3))")).succeeds().has("Pictures, in order:")
	a.call("nb_replay", replay).has("reproduces (4 same;", "open tab")
}
