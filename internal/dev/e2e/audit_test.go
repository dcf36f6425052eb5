package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

var (
	cleanNotebook      = notebookOf("import random\nrandom.seed(1)")
	installingNotebook = notebookOf("import random\nrandom.seed(1)\n!pip install rich")
)

func auditedPaths(c *command) (paths []string) {
	var report struct {
		Notebooks []struct {
			Path  string
			Error struct{ Code string }
		}
	}
	c.decode(&report)
	for _, entry := range report.Notebooks {
		paths = append(paths, strings.TrimSpace(entry.Path+" "+entry.Error.Code))
	}
	return paths
}

func TestAuditChoosesFiles(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	for _, name := range []string{
		"b.ipynb", "a/z.ipynb", "a b.IPYNB", ".ipynb_checkpoints/b-checkpoint.ipynb", ".~b.ipynb",
		"build/made.ipynb", "a/scratch.ipynb", "kept/scratch.ipynb", "env/lib/sample.ipynb",
	} {
		writeFile(t, filepath.Join(sb.Workspace, name), cleanNotebook)
	}
	writeFile(t, filepath.Join(sb.Workspace, "env", "pyvenv.cfg"), "")
	writeFile(t, filepath.Join(sb.Workspace, ".gitignore"), "build/\nscratch.ipynb\n")
	git := kerneltest.RequireProgram(t, "git")
	must(t, sb.Command(git, "init", "--quiet").Run())
	must(t, sb.Command(git, "add", "--force", "kept").Run())

	for _, c := range []struct {
		status int
		paths  []string
		want   []string
	}{
		{0, nil, []string{"a b.IPYNB", "a/z.ipynb", "b.ipynb", "kept/scratch.ipynb"}},
		{0, []string{"./a/", "a/z.ipynb"}, []string{"a/z.ipynb"}},
		{0, []string{"build", "a/scratch.ipynb"}, []string{"a/scratch.ipynb", "build/made.ipynb"}},
		{2, []string{"b.ipynb", "absent.ipynb", "env/pyvenv.cfg"}, []string{"absent.ipynb NOT_FOUND", "b.ipynb", "env/pyvenv.cfg NOT_NOTEBOOK"}},
	} {
		got := auditedPaths(runCommand(t, sb, c.status, append([]string{"audit", "--format", "json"}, c.paths...)...))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("audit %v:\n%s", c.paths, diff)
		}
	}
}

func TestAuditStatusAndSilencing(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	requireParts(t, runCommand(t, sb, 0, "audit", "--json").stdout.String(), `{"notebooks":[]}`)
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), installingNotebook)

	report := runCommand(t, sb, 1, "audit")
	requireParts(t, report.stdout.String(), "a.ipynb:1:3", "runtime_install", "!pip install rich")
	if strings.Contains(report.stdout.String(), "\x1b") || report.stderr.String() != "" {
		t.Errorf("colour or progress without a terminal: %q %q", &report.stdout, &report.stderr)
	}
	runCommand(t, sb, 0, "audit", "--fail-on", "error")
	runCommand(t, sb, 0, "audit", "--fail-on", "never")
	runCommand(t, sb, 0, "audit", "--fail-on", "info", "--ignore", "runtime_install")
	requireParts(t, runCommand(t, sb, 2, "audit", "--ignore", "runtime").stderr.String(), `No rule has the code "runtime"`, "runtime_install")
	requireParts(t, runCommand(t, sb, 2, "audit", "--format", "xml").stderr.String(), "text, json, markdown, sarif")

	settings := filepath.Join(sb.Workspace, "kerneltap.yaml")
	writeFile(t, settings, "notebook:\n  ignore: [runtime_install]\n")
	runCommand(t, sb, 0, "audit")
	writeFile(t, settings, "notebook:\n  ignore: [runtime]\n")
	requireParts(t, runCommand(t, sb, 2, "audit").stderr.String(), "kerneltap.yaml:2")
	requireParts(t, runCommand(t, sb, 2, "mcp").stderr.String(), "kerneltap.yaml:2")
}

func TestAuditWatchSurvivesSavingByRename(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	path := filepath.Join(sb.Workspace, "a.ipynb")
	writeFile(t, path, cleanNotebook)
	watches := []*command{startCommand(t, sb, "audit", "--watch"), startCommand(t, sb, "audit", "--watch", "a.ipynb")}
	for _, watch := range watches {
		watch.awaitPrinted("watching")
	}
	for _, line := range []string{"!pip install first", "!pip install second"} {
		writeFile(t, path+".tmp", notebookOf(line))
		must(t, os.Rename(path+".tmp", path))
		for _, watch := range watches {
			watch.awaitPrinted(line)
		}
	}
	writeFile(t, filepath.Join(sb.Workspace, "new", "b.ipynb"), installingNotebook)
	watches[0].awaitPrinted("new/b.ipynb:1:3")
}

func TestEvidenceAndRuleCommands(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	writeFile(t, filepath.Join(sb.Workspace, "../elsewhere/a.ipynb"), installingNotebook)
	const path = "../elsewhere/a.ipynb" // a user's path may be anywhere

	var saved struct{ EvidenceID string }
	runCommand(t, sb, 0, "capture", path, "--json").decode(&saved)
	requireParts(t, runCommand(t, sb, 0, "capture", path).stdout.String(), "Stored as "+saved.EvidenceID)
	requireParts(t, runCommand(t, sb, 0, "verify", saved.EvidenceID, "--json").stdout.String(), `"intact":true`, `"unchanged":true`)
	requireParts(t, runCommand(t, sb, 2, "verify", "ev-000000000000", "--json").stdout.String(), `"code":"NOT_FOUND"`)
	requireParts(t, runCommand(t, sb, 0, "card", path).stdout.String(), "# ", "pip install rich")
	requireParts(t, runCommand(t, sb, 0, "card", path, "--format", "sarif").stdout.String(), `"version":"2.1.0"`)
	requireParts(t, runCommand(t, sb, 2, "card", "absent.ipynb", "--json").stdout.String(), `{"ok":false,"error":{"code":"NOT_FOUND"`)

	requireParts(t, runCommand(t, sb, 0, "rules").stdout.String(), "out_of_order", "nonstandard_format")
	requireParts(t, runCommand(t, sb, 0, "rules", "no_seed").stdout.String(), "seed")
	runCommand(t, sb, 2, "rules", "nope")
}
