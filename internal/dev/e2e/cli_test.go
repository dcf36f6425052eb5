package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestLiveCommands(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	kernel.Run("rows = [5, 6, 7]\nprint('hello')\nrows[9]")

	if got := runCommand(t, sb, 0, "vars").stdout.String(); got != "1 variable(s):\n  rows: list = [5, 6, 7]\n" {
		t.Errorf("vars printed %q", got)
	}
	want := `{"ok":true,"targets":[{"id":"` + kernel.ID + `","notebook":"a.ipynb","language":"python","state":"idle","newRuns":0,"newImages":0}],` +
		`"kernel":"` + kernel.ID + `","result":{"cellRunning":false,"variables":[{"name":"rows","type":"list","preview":"[5, 6, 7]"}],"total":1,"offset":0}}` + "\n"
	if got := runCommand(t, sb, 0, "vars", "--json").stdout.String(); got != want {
		t.Errorf("vars --json printed\n%swant\n%s", got, want)
	}
	for line, part := range map[string]string{
		"inspect rows --limit 2":     "pass --offset 2",
		"activity":                   "output: hello",
		"stack":                      "Last error: IndexError",
		"env --filter ipykern*":      "ipykernel ",
		"images":                     "Pass --follow",
		"kernels":                    kernel.ID[:8],
		"__complete vars --kernel a": "a.ipynb",
		"images --json":              `"result":{"images":[],"kept":[],"droppedImages":0}`,
		"activity --json --kernel a": `"error":{"name":"IndexError"`,
	} {
		requireParts(t, runCommand(t, sb, 0, strings.Fields(line)...).stdout.String(), part)
	}

	kernel.MustRun("import pandas; prices = pandas.DataFrame({'price, usd': [7], 'other': [8]})")
	requireParts(t, runCommand(t, sb, 0, "inspect", "prices", "--columns", "price, usd").stdout.String(), "  0 | 7\n")

	piped := sb.Command(kerneltest.Binary(t), "mcp")
	piped.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_variables"}}` + "\n")
	answer, err := piped.Output()
	must(t, err)
	requireParts(t, string(answer), "rows: list = [5, 6, 7]")

	var found struct{ Kernels []args }
	runCommand(t, sb, 0, "kernels", "--json").decode(&found)
	if !slices.ContainsFunc(found.Kernels, func(k args) bool { return k["id"] == kernel.ID && k["notebook"] == "a.ipynb" && k["target"] == true }) {
		t.Errorf("kernels = %v", found.Kernels)
	}

	missing := runCommand(t, sb, 2, "inspect", "nope")
	requireParts(t, missing.stderr.String(), "NOT_FOUND: Variable 'nope' not found")
	if missing.stdout.String() != "" {
		t.Errorf("an error went to stdout: %s", &missing.stdout)
	}
	requireParts(t, runCommand(t, sb, 2, "inspect", "nope", "--json").stdout.String(), `{"ok":false,`, `"error":{"code":"NOT_FOUND","message":"Variable`)
}

func TestFollowing(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	kernel.MustRun("print('earlier')")
	images, activity := startCommand(t, sb, "images", "--follow", "--save", "plots"), startCommand(t, sb, "activity", "--follow")
	images.awaitPrinted("following")
	activity.awaitPrinted("following")

	kernel.MustRun(showSquares(2) + "\nprint('later')")
	images.awaitPrinted("png 2x2")
	activity.awaitPrinted("output: later")
	kernel.Shutdown()
	images.exits(0)
	activity.exits(0)

	if saved, _ := filepath.Glob(filepath.Join(sb.Workspace, "plots", "i*.png")); len(saved) != 2 {
		t.Errorf("saved %v", saved)
	}
	if text := activity.stdout.String(); strings.Count(text, "In[1]") != 1 || strings.Count(text, "In[2]") != 1 {
		t.Errorf("each run should appear once in:\n%s", text)
	}
}

func TestCommandsWithoutAKernel(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	requireParts(t, runCommand(t, sb, 0, "version").stdout.String(), "kerneltap 0.")
	requireParts(t, runCommand(t, sb, 0, "completion", "bash").stdout.String(), "__start_kerneltap")
	requireParts(t, runCommand(t, sb, 0, "vars", "--json").stdout.String(), `{"ok":true,"targets":[],`, `"variables":[]`)
	requireParts(t, runCommand(t, sb, 2, "stack").stderr.String(), "NO_KERNEL", "kerneltap kernels")
	requireParts(t, runCommand(t, sb, 2, "images", "--follow").stderr.String(), "NO_KERNEL")
	requireParts(t, runCommand(t, sb, 2, "inspect").stderr.String(), "usage: kerneltap inspect NAME")
	requireParts(t, runCommand(t, sb, 2, "vars", "--nope", "--json").stdout.String(), `{"ok":false,"error":{"code":"INVALID_INPUT"`)

	writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "# ours\nprobes: idle\n")
	for _, name := range []string{"vars", "mcp"} {
		requireParts(t, runCommand(t, sb, 2, name).stderr.String(), "kerneltap.yaml", "2", "probes")
	}
}
