package e2e

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
)

func TestToolList(t *testing.T) {
	t.Parallel()
	a := startAgent(t, kerneltest.NewSandbox(t))
	requireParts(t, string(a.initialized), "captured automatically, with no wrapper code", "needs no cell")

	raw := a.request("tools/list", args{})
	var list struct{ Tools []json.RawMessage }
	must(t, json.Unmarshal(raw, &list))
	if len(list.Tools) != len(builtin.Tools) || len(raw) >= 16_000 {
		t.Errorf("%d tools take %d bytes", len(list.Tools), len(raw))
	}
	var indented bytes.Buffer
	must(t, json.Indent(&indented, raw, "", "  "))
	compat.RequireFile(t, "internal/dev/e2e/testdata/tools.json", indented.String()+"\n")
}

func TestWithoutATarget(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	a := startAgent(t, sb)
	advice := "No kernel is running in " + sb.Workspace + ". Ask the user to open a notebook there, or to run `%load_ext kerneltap` in one elsewhere. open_notebook starts one."
	for _, tool := range []string{"list_variables", "get_images", "get_activity"} {
		a.call(tool, nil).is(advice).has("targets: []\n")
	}
	a.call("inspect_variable", args{"name": "x"}).fails("NO_KERNEL").has(advice)
	a.call("get_stack", nil).fails("NO_KERNEL")
	a.call("get_environment", nil).fails("NO_KERNEL")
	requireParts(t, string(a.request("resources/read", args{"uri": "kerneltap://targets"})), `{\"targets\":[]}`)
}

func TestBadArguments(t *testing.T) {
	t.Parallel()
	a := startAgent(t, kerneltest.NewSandbox(t))
	for _, c := range []struct {
		tool      string
		arguments args
		message   string
	}{
		{"inspect_variable", nil, "name is required"},
		{"inspect_variable", args{"name": 5}, "name must be a string"},
		{"inspect_variable", args{"name": "x", "columns": []any{"a", 1}}, "columns[1] must be a string"},
		{"list_variables", args{"fitler": "x"}, `Unknown argument "fitler". This tool takes: filter, changed, offset, sizes, kernel.`},
		{"list_variables", args{"changed": "yes"}, "changed must be true or false"},
		{"list_variables", args{"offset": -1}, "offset must be an integer from 0"},
		{"list_variables", args{"offset": 1.5}, "offset must be an integer"},
		{"list_variables", args{"offset": 1e300}, "offset must be an integer"},
		{"get_images", args{"limit": 21}, "limit must be an integer from 1 to 20"},
	} {
		a.call(c.tool, c.arguments).fails("INVALID_INPUT").has(c.message)
	}
	if r := a.call("list_variables", args{"filter": nil, "offset": nil}); r.isError {
		t.Errorf("null is not taken as left out: %s", r.text)
	}
}

func TestHomeIsNoImplicitWorkspace(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	startAtHome := func(flags ...string) *agent {
		cmd := sb.Command(kerneltest.Binary(t), append([]string{"mcp"}, flags...)...)
		cmd.Env = append(cmd.Env, "HOME="+sb.Workspace, "USERPROFILE="+sb.Workspace)
		return startAgentCommand(t, cmd)
	}
	startAtHome().call("list_variables", nil).has("targets: []", "too wide", "--workspace")
	startAtHome("--workspace", ".").call("list_variables", nil).has(kernel.ID[:8])
}

func TestProbeSettingOff(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "probe: off\n")
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	a := startAgent(t, sb)
	a.call("list_variables", nil).fails("UNSUPPORTED").has("probe")
	a.run(kernel, "print('heard')")
	a.call("get_activity", nil).has("output: heard")
	requireUntouched(t, kernel)
}

func requireUntouched(t *testing.T, kernel *kerneltest.Kernel) {
	t.Helper()
	kernel.MustRun("pass") // brings the user's client up to date
	for _, m := range kernel.Messages() {
		if m.ParentUsername == "kerneltap" {
			t.Fatalf("the kernel was sent a request: %+v", m)
		}
	}
}
