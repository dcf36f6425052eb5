package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func loadMounts(t *testing.T, list string) (Settings, error) {
	file := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(file, []byte("mounts: "+list), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Options{Workspace: t.TempDir(), ConfigFile: file})
}

func TestMountEndpoint(t *testing.T) {
	t.Setenv("WORD", "expanded")
	config, err := loadMounts(t, `[{name: my_db-2, command: bin/db, args: [--port, 80, '', '${WORD}'], env: {A: 'x${WORD}', B: ''}}]`)
	if err != nil {
		t.Fatal(err)
	}
	got, err := config.Mounts[0].Endpoint()
	dir := filepath.Dir(config.UserFile)
	want := Endpoint{
		Command: filepath.Join(dir, "bin", "db"), Args: []string{"--port", "80", "", "expanded"}, Dir: dir,
		Env: map[string]string{"A": "xexpanded", "B": ""}, Headers: map[string]string{}, Expanded: map[string]string{"WORD": "expanded"},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for glob, want := range map[string]bool{"my_db-2__query": true, "my*": true, "*_query": true, "my_db-2": false, "other__*": false} {
		if config.MayNameMounted(glob) != want {
			t.Errorf("MayNameMounted(%q) is not %v", glob, want)
		}
	}
}

func TestBadMountsQuoteNoValue(t *testing.T) {
	for list, want := range map[string]string{
		`s3cret`:                     "must be a list",
		`[s3cret]`:                   "must hold name",
		`[{command: x}]`:             "needs a name",
		`[{name: a__b, command: x}]`: "needs a name",
		`[{name: a_, command: x}]`:   "needs a name",
		`[{name: a}]`:                "either a command or a url",
		`[{name: a, command: x, url: 'http://h'}]`:            "either a command or a url",
		`[{name: a, url: s3cret}]`:                            "starts with https://",
		`[{name: a, url: 'http://h', env: {A: s3cret}}]`:      "go with a command",
		`[{name: a, command: x, args: s3cret}]`:               "list of words",
		`[{name: a, command: x, env: [A=s3cret]}]`:            "NAME: value",
		`[{name: a, command: x, env: {A=s3cret}}]`:            "NAME: value",
		`[{name: a, url: 'http://h', headers: {A:s3cret}}]`:   "NAME: value",
		`[{name: a, command: x}, {name: A, url: 'http://h'}]`: "two mounts",
	} {
		if _, err := loadMounts(t, list); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s gave %v", list, err)
		}
	}
}
