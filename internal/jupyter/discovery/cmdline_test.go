package discovery

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
)

func TestParseCommand(t *testing.T) {
	kernel := func(kind string, files ...string) command { return command{kind: kind, isKernel: true, files: files} }
	mention := func(kind string) command { return command{kind: kind, files: []string{"k.json"}} }
	for line, want := range map[string]command{
		`/v/bin/python3.13t -m ipykernel_launcher -f /r/k.json`:                  kernel(kinds.IPyKernel, "/r/k.json"),
		`python -Xfrozen_modules=off -W ignore -um ipykernel -f k`:               kernel(kinds.IPyKernel, "k"),
		`C:\v\Python.EXE -mipykernel_launcher --f="c:\r\kernel-v3a.json"`:        kernel(kinds.IPyKernel, `c:\r\kernel-v3a.json`),
		`python /lib/ipykernel_launcher.py --IPKernelApp.connection_file=k.json`: kernel(kinds.IPyKernel, "k.json"),
		`python -m spyder_kernels.console -f k.json`:                             kernel(kinds.IPyKernel, "k.json"),
		`python /e/positron_language_server.py -f k.json --logfile l.json`:       kernel(kinds.IPyKernel, "k.json"),
		`python /v/bin/ipython kernel`:                                           kernel(kinds.IPyKernel),
		`python -m IPython kernel -f k.json`:                                     kernel(kinds.IPyKernel, "k.json"),
		`/usr/lib/R/bin/exec/R --slave -e IRkernel::main() --args k.json`:        kernel(kinds.IRKernel, "k.json"),
		`/v/bin/xpython -f k.json --raw`:                                         kernel(kinds.XeusPython, "k.json"),
		`python -m xpython_launcher -f k.json`:                                   kernel(kinds.XeusPython, "k.json"),
		`uv run python -m ipykernel_launcher -f k.json`:                          mention(kinds.IPyKernel),
		`python /c/bin/conda run python -m ipykernel_launcher -f k.json`:         mention(kinds.IPyKernel),
		`python /v/bin/jupyter-console --existing=k.json`:                        mention(""),
		`deno jupyter --kernel --conn k.json`:                                    mention(""),
		`tail -f k.json`:                                                         mention(""),
		`python -c kerneltap._kernel ipykernel_launcher -f k.json`:               kernel(kinds.IPyKernel, "k.json"),
		`python -c pass ipykernel_launcher -f k.json`:                            mention(kinds.IPyKernel),
		`/v/bin/kerneltap record k.json --pid 7`:                                 {},
		`kerneltap.exe launch --connection-file k.json -- python -m ipykernel`:   {},
		`python -m pip install ipykernel`:                                        {},
		`python /v/bin/ipython`:                                                  {},
		`jq . a.json b.json c.json d.json e.json`:                                {},
	} {
		if diff := cmp.Diff(want, parseCommand(strings.Fields(line)), cmp.AllowUnexported(command{})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", line, diff)
		}
	}
}

func TestWrappedSpecIsOfItsKernelsKind(t *testing.T) {
	argv := strings.Fields("/bin/sh -c script /v/kerneltap launch --connection-file k.json -- R -e IRkernel::main() --args k.json")
	if kind := parseCommand(unwrap(argv)).kind; kind != kinds.IRKernel {
		t.Errorf("got %q", kind)
	}
}

func TestOnlyKnownProgramsAreKernels(t *testing.T) {
	words := rapid.SampledFrom([]string{"", "-", "-m", "-X", "-c", "-f", "--f=", `"`, "--args", "kernel", "ipykernel", "k.json"})
	rapid.Check(t, func(t *rapid.T) {
		program := rapid.SampledFrom([]string{"python", "cat", "kerneltap"}).Draw(t, "program")
		c := parseCommand(append([]string{program}, rapid.SliceOf(words).Draw(t, "args")...))
		if c.isKernel && program != "python" || len(c.files) > maxFilesPerCommand {
			t.Fatalf("got %+v", c)
		}
	})
}

func TestRuntimeDir(t *testing.T) {
	for _, c := range []struct{ goos, variables, want string }{
		{"linux", "", "/h/.local/share/jupyter/runtime"},
		{"linux", "XDG_DATA_HOME=/x JUPYTER_PLATFORM_DIRS=1", "/x/jupyter/runtime"},
		{"linux", "XDG_DATA_HOME=/x JUPYTER_DATA_DIR=/d", "/d/runtime"},
		{"linux", "JUPYTER_RUNTIME_DIR=/r JUPYTER_DATA_DIR=/d", "/r"},
		{"darwin", "XDG_DATA_HOME=/x JUPYTER_PLATFORM_DIRS=Off", "/h/Library/Jupyter/runtime"},
		{"darwin", "JUPYTER_PLATFORM_DIRS=1", "/h/Library/Application Support/Jupyter/runtime"},
		{"windows", "APPDATA=/a LOCALAPPDATA=/l", "/a/jupyter/runtime"},
		{"windows", "APPDATA=/a LOCALAPPDATA=/l JUPYTER_PLATFORM_DIRS=1", "/l/Jupyter/runtime"},
		{"windows", "", "/h/.jupyter/data/runtime"},
	} {
		variables := map[string]string{"HOME": "/h", "USERPROFILE": "/h"}
		for _, pair := range strings.Fields(c.variables) {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		env := environment(func(name string) string { return variables[name] })
		if got := filepath.ToSlash(env.runtimeDir(c.goos)); got != c.want {
			t.Errorf("%s %s: got %s, want %s", c.goos, c.variables, got, c.want)
		}
	}
}
