package kernelspec

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const plainSpec = `{"argv": ["python3", "{resource_dir}/run.py", "{connection_file}"], "display_name": "Plain",
 "language": "python", "env": {"A": "${B}:c"}, "interrupt_mode": "message", "metadata": {"debugger": true}, "new": 7}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, dataDir, name, file, content string) string {
	t.Helper()
	dir := filepath.Join(dataDir, "kernels", name)
	must(t, os.MkdirAll(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600))
	return dir
}

func newJupyter(t *testing.T) (j Jupyter, plainDir string) {
	t.Helper()
	user, env := t.TempDir(), t.TempDir()
	put(t, env, "Plain", "logo-32x32.png", "logo")
	j = Jupyter{Python: "/env/python", Aliases: []string{"python", "python3"}, UserDir: user, Path: []string{user, env}}
	return j, put(t, env, "Plain", specFile, plainSpec)
}

func TestInstallKeepsAllButTheCommand(t *testing.T) {
	for _, name := range []string{"", "plain"} { // the second stands in for its source
		j, plainDir := newJupyter(t)
		var want map[string]any
		must(t, json.Unmarshal([]byte(plainSpec), &want))
		delete(want, "argv")
		want["display_name"] = "Plain (kerneltap)"
		want["metadata"] = map[string]any{"debugger": true, "kerneltap": map[string]any{"format": json.Number("1"), "wraps": "plain"}}

		for _, binary := range []string{"/old/kerneltap", "/new/kerneltap"} {
			installed, err := j.Install(Request{Source: "PLAIN", Name: name, Binary: binary})
			must(t, err)
			written, err := readSpec(installed.Dir)
			must(t, err)
			if want := append(launcher(binary), j.Python, plainDir+"/run.py", "{connection_file}"); !slices.Equal(written.Argv, want) {
				t.Errorf("got %q, want %q", written.Argv, want)
			}
			delete(written.fields, "argv")
			want["new"] = json.Number("7")
			if diff := cmp.Diff(want, written.fields); diff != "" {
				t.Error(diff)
			}
			if logo, err := os.ReadFile(filepath.Join(installed.Dir, "logo-32x32.png")); string(logo) != "logo" {
				t.Errorf("the logo is %q: %v", logo, err)
			}
		}
	}
}

func TestInstallRefuses(t *testing.T) {
	j, _ := newJupyter(t)
	packaged, err := os.ReadFile("../../../kernel.json")
	must(t, err)
	put(t, j.UserDir, "kerneltap", specFile, string(packaged))
	put(t, j.UserDir, "Theirs", specFile, plainSpec)
	put(t, j.UserDir, "torn", specFile, `{"argv": [`)
	put(t, j.UserDir, "empty", specFile, `null`)
	_, err = j.Install(Request{Source: "plain"})
	must(t, err)
	before := specDirs(filepath.Join(j.UserDir, "kernels"))

	for request, want := range map[Request]string{
		{Source: "plain-kerneltap"}:          "recorded already",
		{Source: "kerneltap"}:                "recorded already",
		{Source: "plain", Name: "theirs"}:    "did not write",
		{Source: "plain", Name: "kerneltap"}: "did not write",
		{Source: "plain", Name: "torn"}:      "did not write",
		{Source: "plain", Name: "../out"}:    "cannot name",
		{Source: "torn"}:                     "not a usable",
		{Source: "empty"}:                    "no argv",
		{Source: "julia"}:                    "choose one of empty, kerneltap, plain,",
	} {
		if _, err := j.Install(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", request, err, want)
		}
	}
	j.Python = ""
	if _, err := j.Install(Request{Source: "theirs"}); err == nil || !strings.Contains(err.Error(), "activate") {
		t.Errorf("without a Python: %v", err)
	}
	if after := specDirs(filepath.Join(j.UserDir, "kernels")); !slices.Equal(before, after) {
		t.Errorf("specs are now %q", after)
	}
}

func TestCompleteFillsWhatVSCodeLeft(t *testing.T) {
	for _, c := range []struct{ flag, argv, file, want string }{
		{"/k.json", "python -f /k.json --f=other", "/k.json", "python -f /k.json --f=other"},
		{"/k.json", "R --args {connection_file}", "/k.json", "R --args /k.json"},
		{"", `python -f {connection_file} --f="/k.json"`, "/k.json", "python -f /k.json"},
		{"", "python --f={connection_file} --f=/k.json", "/k.json", "python --f=/k.json"},
	} {
		if file, command := Complete(c.flag, strings.Fields(c.argv)); file != c.file || strings.Join(command, " ") != c.want {
			t.Errorf("%s: got %s, %q", c.argv, file, command)
		}
	}
}
