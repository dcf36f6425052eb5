package discovery

import (
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const vscodeTail = "-jvsc-0b1c2d3e-0000-4000-8000-123456789abc1b1c2d3e-0000-4000-8000-123456789abc.ipynb"

func TestNotebookOfSessions(t *testing.T) {
	root := tempDir(t)
	a, script := write(t, filepath.Join(root, "sub", "a.ipynb"), "{}"), write(t, filepath.Join(root, "b.py"), "")
	for name, c := range map[string]struct {
		sessions []server.Session
		want     string
	}{
		"notebook before console": {[]server.Session{{Path: "sub/a.ipynb", Type: "console"}, {Path: "b.py", Type: "notebook"}}, script},
		"console of a notebook":   {[]server.Session{{Path: "sub/a.ipynb", Type: "console"}}, a},
		"plain console":           {[]server.Session{{Path: "console-1-abc", Type: "console"}, {Path: "b.py", Type: "console"}}, ""},
		"VS Code's names no file": {[]server.Session{{Path: "sub/a" + vscodeTail, Type: "notebook"}}, ""},
		"collaboration drive":     {[]server.Session{{Path: "RTC:sub/a.ipynb", Type: "notebook"}}, a},
		"deleted":                 {[]server.Session{{Path: "gone.ipynb", Type: "notebook"}}, filepath.Join(root, "gone.ipynb")},
		"provisional path":        {[]server.Session{{Path: "sub/0b1c2d3e", Type: "notebook"}}, ""},
	} {
		if got := notebookOfSessions(root, c.sessions); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestResolveSessionName(t *testing.T) {
	root := tempDir(t)
	sub := filepath.Join(root, "sub")
	a := write(t, filepath.Join(sub, "a.ipynb"), "{}")
	for _, c := range []struct{ name, root, dir, want string }{
		{a, "", "", a},
		{"sub/a.ipynb", root, "", a},
		{"sub/a.ipynb", "", sub, a},
		{"a.ipynb", "", sub, a},
		{"a.ipynb", "", root, ""},
		{"other/a.ipynb", "", sub, ""},
		{"notebook_test.go", "", "", ""}, // never relative to our own directory
		{filepath.Join(root, "Console 1"), root, root, ""},
		{sub, root, root, ""},
		{filepath.Join(root, "old.ipynb"), "", "", filepath.Join(root, "old.ipynb")},
	} {
		if got := resolveSessionName(c.name, c.root, c.dir); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestNotebookNamed(t *testing.T) {
	root := tempDir(t)
	only := write(t, filepath.Join(root, "sub", "a.ipynb"), "{}")
	for _, other := range []string{".venv/a.ipynb", "twice.ipynb", "sub/twice.ipynb"} {
		write(t, filepath.Join(root, other), "{}")
	}
	for name, want := range map[string]string{"a.ipynb": only, "twice.ipynb": "", "none.ipynb": ""} {
		if got := notebookNamed(root, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
