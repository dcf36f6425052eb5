//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// releases gives the commit of each earlier release.
var releases = map[string]string{"0.1.0": "26290de"}

// buildRelease builds the command as it was at a commit of this repository.
func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	source := t.TempDir()
	for _, step := range [][]string{
		{"git", "clone", "--quiet", "--shared", "--no-checkout", kerneltest.Root(t), "."},
		{"git", "checkout", "--quiet", commit},
		{"go", "build", "-trimpath", "-buildvcs=false", "-o", "kerneltap", "./cmd/kerneltap"},
	} {
		cmd := exec.Command(step[0], step[1:]...)
		cmd.Dir, cmd.Env = source, append(os.Environ(), "CGO_ENABLED=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", step, err, output)
		}
	}
	return filepath.Join(source, "kerneltap")
}

// installation is the one path that hosts and kernelspecs know, whichever version is there.
type installation struct {
	t    *testing.T
	sb   *kerneltest.Sandbox
	path string
}

// install replaces the file as pip does, so a running process keeps the old one.
func (i installation) install(binary string) {
	program, err := os.ReadFile(binary)
	must(i.t, err)
	must(i.t, os.WriteFile(i.path+".new", program, 0o700))
	must(i.t, os.Rename(i.path+".new", i.path))
}

func (i installation) run(arguments ...string) *command {
	i.t.Helper()
	return (&command{Cmd: i.sb.Command(i.path, arguments...), t: i.t}).start().exits(0)
}

func (i installation) agent() *agent {
	i.t.Helper()
	return startAgentCommand(i.t, i.sb.Command(i.path, "mcp"))
}

func TestSoakUpgrade(t *testing.T) {
	if kerneltest.Size(true, false) {
		t.Skip("run by `make soak`, since it needs the repository's history")
	}
	for name, commit := range releases {
		t.Run(name, func(t *testing.T) { upgradeFrom(t, buildRelease(t, commit)) })
	}
}

func upgradeFrom(t *testing.T, released string) {
	env := kerneltest.Current(t)
	sb, home := hostsSandbox(t)
	t.Setenv("PATH", filepath.Dir(env.Python)+string(os.PathListSeparator)+os.Getenv("PATH"))
	installed := installation{t, sb, filepath.Join(home, "kerneltap")}
	installed.install(released)

	t.Log("the release stores one of everything")
	writeFile(t, filepath.Join(filepath.Dir(sb.Workspace), "config", "kerneltap", "config.yaml"),
		"security:\n  autoApprove: ['interrupt_*']\n  blocked: [{pattern: rmtree, tools: [execute_code]}]\n")
	book := labtest.WriteNotebook(t, sb, "sales.ipynb", labtest.Cell{ID: "load", Source: "total = 8"})
	var captured struct{ EvidenceID string }
	installed.run("capture", "sales.ipynb", "--json").decode(&captured)
	hosts := []string{"claude-code", "cursor", "vscode", "codex"}
	for _, host := range hosts {
		installed.run("setup", host)
	}
	installed.run("install-kernel")
	recorded := sb.StartKernel(t, env, kerneltest.KernelOptions{Notebook: book, Spec: "python3-kerneltap"})
	installed.run("connect", recorded.ConnectionFile)
	t.Cleanup(func() { installed.run("disconnect", recorded.ConnectionFile) })
	entry := choices.In(sb.StateDir).Of(recorded.ConnectionFile)
	oldRecorder := recording{entry, recorder.StatusOf(entry).PID}
	hidden := startNotebook(t, sb, env, "private.ipynb")
	installed.run("disconnect", hidden.ConnectionFile)
	recorded.MustRun("total = 8\n" + showSquares(2))
	old, code := installed.agent(), args{"code": "approved = total + 1"}
	plot := old.until("Captured 2 image(s)", "get_images", nil).find(`(i\w+) png 2x2`)
	old.call("list_variables", nil).has("total: int = 8")
	request := old.call("execute_code", code).fails("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`")

	installed.install(kerneltest.Binary(t))

	t.Log("its recorder, still running, serves a new server, and the old server goes on beside it")
	recorded.MustRun("later = 1\n" + showSquares(1))
	a := installed.agent()
	a.until("Captured 3 image(s)", "get_images", nil).has(plot).lacks("private.ipynb")
	a.call("get_activity", nil).has("In[1] by person, ok", "In[2] by person, ok")
	for _, either := range []*agent{a, old, a} {
		either.call("list_variables", nil).succeeds().has("total: int = 8", "later: int = 1")
	}
	oldRecorder.requireRunning(t)

	t.Log("its waiting request, its disconnect and its settings hold, and allow nothing new")
	requireParts(t, installed.run("approvals").stdout.String(), request, "approved = total + 1")
	installed.run("approve", request)
	old.call("execute_code", code).succeeds()
	a.call("inspect_variable", args{"name": "approved"}).has("9")
	a.call("list_variables", args{"kernel": hidden.ID}).fails("NO_KERNEL")
	a.call("edit_cells", args{"path": "sales.ipynb", "edits": []args{{"op": "insert", "source": "shutil.rmtree('.')"}}}).has("DENIED", "security.blocked")
	a.call("run_cells", args{"path": "sales.ipynb", "select": "all"}).has("APPROVAL_REQUIRED")

	t.Log("its evidence verifies, and its kernelspec starts a recorded kernel")
	installed.run("verify", captured.EvidenceID)
	installed.run("capture", "sales.ipynb")
	fresh := sb.StartKernel(t, env, kerneltest.KernelOptions{Spec: "python3-kerneltap"})
	t.Cleanup(func() { installed.run("disconnect", fresh.ConnectionFile) })
	fresh.MustRun(showSquares(1))
	installed.agent().until("Captured 1 image(s)", "get_images", args{"kernel": fresh.ID})

	t.Log("setup brings its host entries up to date")
	for _, host := range hosts {
		installed.run("setup", host)
	}
	if report := installed.run("doctor").stdout.String(); strings.Count(report, "): ok\n") != len(hosts) {
		t.Errorf("doctor says:\n%s", report)
	}
}
