package settings

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// isolate gives the test an empty home, with a workspace in it as the current directory.
func isolate(t *testing.T) (home, workspace string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "XDG_CONFIG_HOME"} {
		t.Setenv(name, home)
	}
	for _, name := range []string{"KERNELTAP_CONFIG", "KERNELTAP_STATE_DIR", "XDG_STATE_HOME", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	workspace = filepath.Join(home, "project")
	must(t, os.Mkdir(workspace, 0o700))
	t.Chdir(workspace)
	return home, workspace
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// load writes both files, at their default paths, and loads them.
func load(t *testing.T, user, workspace string) (Settings, error) {
	t.Helper()
	dir, err := os.UserConfigDir()
	must(t, err)
	write(t, filepath.Join(dir, "kerneltap", "config.yaml"), user)
	write(t, WorkspaceFileName, workspace)
	return Load(Options{})
}

func mustLoad(t *testing.T, user, workspace string) Settings {
	t.Helper()
	s, err := load(t, user, workspace)
	must(t, err)
	return s
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func TestDefaults(t *testing.T) {
	_, workspace := isolate(t)
	want := Settings{Workspace: workspace, WorkspaceImplicit: true, Probe: ProbeLive, Notebook: Notebook{
		Enabled: true, Root: filepath.Join(workspace, ".notebook-capture"), RootConfined: true, MaxBytes: 104857600, Persist: true,
	}, Security: Security{ApprovalRequired: []string{"execute_code", "interrupt_kernel"}, Redact: true}}
	got, err := Load(Options{})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, text := range []string{"", "# caf\xe9\n", "---\n...\n", "{}", "probe:\nnotebook:\n  # root: x\n"} {
		got := mustLoad(t, text, text)
		want.UserFile, want.WorkspaceFile = got.UserFile, filepath.Join(workspace, WorkspaceFileName)
		if diff := cmp.Diff(want, got); diff != "" || got.UserFile == "" {
			t.Errorf("%q:\n%s", text, diff)
		}
	}
}

func TestWorkspaceFileTightens(t *testing.T) {
	_, workspace := isolate(t)
	const text = "probe: off\nnotebook:\n  enabled: no\n  persist: false\n  root: é/2024\n  maxBytes: 1_000\n  ignore:\n    - no_seed\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for _, form := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, strings.Replace(text, "off", "false", 1)} {
		s := mustLoad(t, "probe: idle\nnotebook: {ignore: [secret]}", form)
		want := Notebook{Root: filepath.Join(workspace, "é", "2024"), RootConfined: true, MaxBytes: 1000, Ignore: []IgnoredRule{
			{"secret", s.UserFile, 2}, {"no_seed", s.WorkspaceFile, 8},
		}}
		if diff := cmp.Diff(want, s.Notebook); diff != "" || s.Probe != ProbeOff || s.Warnings != nil {
			t.Errorf("%q: %+v\n%s", form, s, diff)
		}
	}
}

func TestWorkspaceFileCannotLoosen(t *testing.T) {
	home, _ := isolate(t)
	must(t, os.Symlink(home, "out"))
	must(t, os.Symlink(filepath.Join(home, "missing"), "dangling"))
	const user = "probe: idle\nnotebook: {enabled: false, persist: false, maxBytes: 10}"
	want := mustLoad(t, user, "")
	for _, text := range []string{
		"probe: live", "workspaceRoot: ..", "notebook: {enabled: true}", "notebook: {persist: true}", "notebook: {maxBytes: 11}",
		"notebook: {root: ../x}", "notebook: {root: ../project2}", "notebook: {root: '" + home + "'}", "notebook: {root: out/x/y}",
		"notebook: {root: dangling/x}", "notebook: {root: ~/project/x}", "notebook: {root: '${HOME}/x'}",
	} {
		got := mustLoad(t, user, "\n"+text)
		if len(got.Warnings) != 1 || !strings.HasPrefix(got.Warnings[0], got.WorkspaceFile+":2: ") {
			t.Errorf("%s: warnings %q", text, got.Warnings)
		}
		got.Warnings = nil
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestUserMayPutTheStoreAnywhere(t *testing.T) {
	home, _ := isolate(t)
	n := mustLoad(t, "notebook: {root: ~/evidence, maxBytes: 1e9}", "").Notebook
	if n.Root != filepath.Join(home, "evidence") || n.RootConfined || n.MaxBytes != 1e9 {
		t.Errorf("got %+v", n)
	}
}

func TestChoiceOfWorkspace(t *testing.T) {
	home, workspace := isolate(t)
	must(t, os.Symlink(workspace, filepath.Join(home, "link")))
	t.Setenv("NAME", "link")
	t.Chdir(home)
	config := filepath.Join(home, "conf", "c.yaml")
	for _, c := range []struct{ root, flag string }{{"~/link", ""}, {"../${NAME}", ""}, {"${UNSET}", "link"}, {"/nowhere", "~/project"}} {
		s, err := Load(Options{Workspace: c.flag, ConfigFile: write(t, config, "workspaceRoot: "+c.root)})
		if err != nil || s.Workspace != workspace || s.WorkspaceImplicit {
			t.Errorf("%+v: got %+v (%v)", c, s, err)
		}
	}
	for root, part := range map[string]string{"${UNSET}/a": "not set", "missing": "does not exist", "c.yaml": "not a directory", "~": "quotes"} {
		_, err := Load(Options{ConfigFile: write(t, config, "workspaceRoot: "+root)})
		wantError(t, err, part)
		wantError(t, err, "c.yaml:1: ")
	}
}

func TestWorkspaceTooWide(t *testing.T) {
	home, workspace := isolate(t)
	for dir, wide := range map[string]bool{home: true, filepath.VolumeName(home) + string(filepath.Separator): true, workspace: false} {
		if (Settings{Workspace: dir, WorkspaceImplicit: true}).WorkspaceTooWide() != wide || (Settings{Workspace: dir}).WorkspaceTooWide() {
			t.Errorf("wrong for %s", dir)
		}
	}
}

func TestChoiceOfFiles(t *testing.T) {
	home, _ := isolate(t)
	t.Setenv("KERNELTAP_CONFIG", filepath.Join(home, "missing.yaml"))
	_, err := Load(Options{})
	wantError(t, err, "KERNELTAP_CONFIG names")
	_, err = Load(Options{ConfigFile: "missing.yaml"})
	wantError(t, err, "--config names")

	write(t, "kerneltap.yml", "probe: off")
	if s, err := Load(Options{ConfigFile: os.DevNull}); err != nil || len(s.Warnings) != 1 || s.Probe != ProbeLive {
		t.Errorf("a .yml file: %+v (%v)", s, err)
	}
	s, err := Load(Options{ConfigFile: write(t, WorkspaceFileName, "notebook: {ignore: [a]}")})
	if err != nil || len(s.Notebook.Ignore) != 1 || s.WorkspaceFile != "" {
		t.Errorf("one file in both roles: %+v (%v)", s, err)
	}
}

func TestErrorsNameTheLineAndCause(t *testing.T) {
	isolate(t)
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, part := range map[string]string{
		"\nprobee: idle":                    `.yaml:2: unknown key "probee"; did you mean "probe"?`,
		"notebook:\n  max_bytes: 1":         `:2: unknown key "notebook.max_bytes"; did you mean "maxBytes"?`,
		"workspace: .":                      `did you mean "workspaceRoot"?`,
		"notebook.root: x":                  `indent "root"`,
		"colour: red":                       "the keys here are format, mounts, notebook, probe",
		"probe: idle\nprobe: live":          ":2: probe is already set on line 1",
		"probe: on":                         `:1: probe must be live, idle or off, not "on"`,
		"notebook: false":                   ":1: notebook must be",
		"notebook: {persist: 1}":            "true or false",
		"notebook: {maxBytes: 100MB}":       "whole number",
		"notebook: {maxBytes: 1.5}":         "whole number",
		"notebook: {maxBytes: 0}":           "whole number",
		"notebook: {maxBytes: 1e30}":        "whole number",
		"notebook: {ignore: no_seed}":       "a list of rule codes",
		"notebook: {ignore: [[a]]}":         "notebook.ignore[0] must be a rule code",
		"notebook: {root: caf\xe9}":         "save the file as UTF-8",
		"```yaml\nprobe: off\n```":          ":1: this line is a Markdown fence",
		"probe:\u00a0off\nnotebook:":        ":1: this line holds a no-break space",
		"probe=idle":                        "not plain text",
		"probe: idle\n---\nprobe: off":      ":2: a second YAML document",
		"notebook:\n\troot: x":              ":2: this line is indented with a tab",
		"<<<<<<< HEAD\nprobe: off\n=======": ":1: a merge conflict",
		`workspaceRoot: "C:\Users"`:         "single quotes",
		"probe: idle\n  a: b":               ":2: not valid YAML",
		"notebook: &a {ignore: [*a]}":       "aliases",
		bomb:                                "aliases",
		strings.Repeat("#", 1<<20):          "larger than",
	} {
		_, err := load(t, "", text)
		wantError(t, err, part)
	}
}

func TestStateDir(t *testing.T) {
	home, workspace := isolate(t)
	t.Setenv("XDG_STATE_HOME", "relative")
	for goos, want := range map[string]string{
		"linux": ".local/state/kerneltap", "darwin": "Library/Application Support/kerneltap/state", "windows": "AppData/Local/kerneltap",
	} {
		if got, err := platformStateDir(goos); err != nil || got != filepath.Join(home, want) {
			t.Errorf("%s: got %s (%v)", goos, got, err)
		}
	}
	t.Setenv("XDG_STATE_HOME", workspace)
	if got, _ := platformStateDir("linux"); got != filepath.Join(workspace, "kerneltap") {
		t.Errorf("got %s", got)
	}
	t.Setenv("KERNELTAP_STATE_DIR", "~/state")
	got, err := StateDir()
	if _, statErr := os.Stat(got); err != nil || got != filepath.Join(home, "state") || statErr == nil {
		t.Errorf("got %s (%v); it exists: %t", got, err, statErr == nil)
	}
}
