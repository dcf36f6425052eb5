package vscode

import (
	"strings"
	"testing"
)

func TestIsOwnCode(t *testing.T) {
	for code, want := range map[string]bool{
		"import ipywidgets as _VSCODE_ipywidgets":           true,
		"def __VSCODE_inject_module():":                     true,
		"def __jupyter_exec_background__():":                true,
		"import os\n__vsc_ipynb_file__ = \"/a/b.ipynb\"\n1": true,
		"print('a')\ndel _VSCODE_sys":                       true,
		"_VSCODE_MODE = True":                               false,
		"x = 1  # not _VSCODE_sys":                          false,
		"[n for n in dir() if n != '_VSCODE_os']":           false,
		"print(\"__jupyter_exec_background__\")":            false,
		"print(__vsc_ipynb_file__)":                         false,
		"here = __vsc_ipynb_file__":                         false,
		"os.environ['IN_VSCODE_TERMINAL']":                  false,
		"os.environ['VSCODE_PID']":                          false,
	} {
		if got := IsOwnCode(code); got != want {
			t.Errorf("%q: got %v", code, got)
		}
	}
}

func TestNames(t *testing.T) {
	if !Launched("/run/kernel-v3"+strings.Repeat("0a", 20)+".json") || !Launched("kernel-v2-1234abcDEF.json") || Launched("kernel-1234.json") {
		t.Error("a connection file was mistaken")
	}
	for path, want := range map[string]string{
		"a b-jvsc-0b1c2d3e-0000-4000-8000-123456789abc.ipynb": "a b.ipynb",
		"a.ipynb-jvsc-0b1c2d3e-0000":                          "a.ipynb",
		"a-jvsc-notes.ipynb":                                  "a-jvsc-notes.ipynb",
	} {
		if got, found := SessionName(path); got != want || found == (path == want) {
			t.Errorf("%s: got %s, %v", path, got, found)
		}
	}
}

func FuzzFileIn(f *testing.F) {
	f.Add(`c:\Users\é\new.ipynb`)
	f.Add(`\\host\share\a "b".ipynb`)
	f.Fuzz(func(t *testing.T, path string) {
		code := "import os\n__vsc_ipynb_file__ = \"" + strings.ReplaceAll(path, `\`, `\\`) + "\"\n%config a"
		if got := FileIn(code); got != path && !strings.Contains(path, "\n") {
			t.Errorf("%q: got %q", path, got)
		}
	})
}
