//go:build unix

package compat

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("BREAK: a kept sample no longer opens as it did (-want +got):\n%s", diff)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// contents returns the files under dir, by their paths in it.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

var versionMember = regexp.MustCompile(`("format"|"schemaVersion"|format):( ?)\d+`)

// requireRefusal makes the files under dir a later release's, and then each attempt must say so and change nothing.
func requireRefusal(t *testing.T, dir string, attempts ...func() error) {
	t.Helper()
	for name, text := range contents(t, dir) {
		writeFile(t, filepath.Join(dir, name), versionMember.ReplaceAllString(text, "$1:${2}999"))
	}
	before := contents(t, dir)
	for i, attempt := range attempts {
		err := attempt()
		if err == nil || !strings.Contains(err.Error(), "from a newer kerneltap (format 999") || fault.Of(err, fault.Unsupported).Code != fault.Unsupported {
			t.Errorf("attempt %d on a newer format gave %v", i, err)
		}
	}
	if diff := cmp.Diff(before, contents(t, dir)); diff != "" {
		t.Errorf("a newer format was changed:\n%s", diff)
	}
}

func TestSamplesNameNoRealPath(t *testing.T) {
	home, err := os.UserHomeDir()
	must(t, err)
	for name, text := range contents(t, filepath.Join(kerneltest.Root(t), "testdata", "stored")) {
		for _, path := range []string{kerneltest.Root(t), os.TempDir(), home} {
			if strings.Contains(text, `"`+path+"/") {
				t.Errorf("%s names %s", name, path)
			}
		}
	}
}
