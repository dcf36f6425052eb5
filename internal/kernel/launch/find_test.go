package launch

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o700))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFindFollowsJupytersOrder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the layout is that of Unix")
	}
	root := t.TempDir()
	for _, name := range []string{"VIRTUAL_ENV", "CONDA_PREFIX", "JUPYTER_PREFER_ENV_PATH", "PATH"} {
		t.Setenv(name, "")
	}
	t.Setenv("JUPYTER_PATH", root+"/path")
	t.Setenv("JUPYTER_DATA_DIR", root+"/user")
	python := write(t, root+"/.venv/bin/python3", "")
	for dir, text := range map[string]string{
		"path/kernels/first":                  `{"argv": ["path"]}`,
		".venv/share/jupyter/kernels/first":   `{"argv": ["venv"]}`,
		".venv/share/jupyter/kernels/python3": `{"argv": ["python", "{prefix}", "{connection_file}", "{other}"]}`,
		"user/kernels/python3":                `{"argv": ["user"]}`,
		"user/kernels/Mixed":                  `{"argv": ["python", "{resource_dir}/it's.py"], "env": {"A": "$B c"}}`,
		"user/kernels/ir44":                   `{"argv": ["R44"], "language": "Arr"}`,
		"user/kernels/broken":                 `{"argv": []}`,
		"user/kernels/cluster":                `{"argv": ["x"], "metadata": {"kernel_provisioner": {"provisioner_name": "slurm"}}}`,
	} {
		write(t, filepath.Join(root, dir, "kernel.json"), text)
	}
	venv := python + " " + root + "/.venv {connection_file} {other}"
	for _, c := range []struct{ name, language, want string }{
		{"first", "", "path"},
		{"", "", venv},
		{"conda-env-theirs", "Python", venv},
		{"MIXED", "", "A='$B c' " + python + " '" + root + `/user/kernels/Mixed/it'\''s.py'`},
		{"theirs", "arr", "R44"},
		{"theirs", "", `NOT_FOUND: No kernelspec for "theirs" is installed (found: broken, cluster, first,`},
		{"../first", "", "NOT_FOUND"},
		{"broken", "", "INVALID_INPUT"},
		{"cluster", "", "INVALID_INPUT"},
	} {
		spec, err := Find(Query{Name: c.name, Language: c.language, Folders: []string{root}})
		if err == nil && spec.Command() != c.want || err != nil && !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%+v: %s, %v", c, spec.Command(), err)
		}
	}
	t.Setenv("JUPYTER_PREFER_ENV_PATH", "0")
	if spec, _ := Find(Query{Folders: []string{root}}); spec.Command() != "user" {
		t.Errorf("with the user's directory preferred: %s", spec.Command())
	}
}

func TestVariablesAreSubstitutedAsPythonDoes(t *testing.T) {
	env := Spec{Env: map[string]string{"A": "$B ${B}x $Bx $$B ${B $"}}.environ([]string{"B=1", "PYTHONEXECUTABLE=p"})
	if !slices.Contains(env, "A=1 1x $Bx $B ${B $") || slices.Contains(env, "PYTHONEXECUTABLE=p") {
		t.Error(env[len(env)-2:])
	}
}

func TestZ85(t *testing.T) {
	if got := z85([]byte{0x86, 0x4F, 0xD2, 0x6F, 0xB5, 0x59, 0xF7, 0x5B}); got != "HelloWorld" {
		t.Error(got)
	}
}

func FuzzKernelspec(f *testing.F) {
	f.Add(`{"argv": ["python", "-c", "a 'b'", "{connection_file}"], "env": {"A": "${B}$$"}, "interrupt_mode": "message"}`)
	f.Add(`{"argv": ["k", "launch", "--connection-file"], "metadata": {"supported_encryption": ["curve", 1]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := parseSpec([]byte(text))
		if err != nil {
			return
		}
		spec.Kind()
		spec.environ(nil)
		// The user approves the command, so it may leave nothing out.
		shown := strings.ReplaceAll(spec.Command(), `'\''`, "'")
		for _, arg := range spec.Argv {
			if !strings.Contains(shown, arg) {
				t.Errorf("%q lacks %q", shown, arg)
			}
		}
	})
}
