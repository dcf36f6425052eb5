package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWithin(t *testing.T) {
	top := t.TempDir()
	for path, want := range map[string]bool{"a": true, "a/b/c": true, "a/..b": true, "ab": false, "a/../b": false, ".": false} {
		if _, got := Within(filepath.Join(top, "a"), filepath.Join(top, path)); got != want {
			t.Errorf("%s within a: got %v", path, got)
		}
	}
	if _, inside := Within(top, "relative"); inside {
		t.Error("a relative path is within an absolute one")
	}
}

func TestRepositoryIsTheNearestAndMayBeAWorktree(t *testing.T) {
	outer := t.TempDir()
	inner := filepath.Join(outer, "inner")
	for _, dir := range []string{inner, filepath.Join(outer, ".git")} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(inner, ".git"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{outer: outer, filepath.Join(outer, "other"): outer, filepath.Join(inner, "a", "b"): inner} {
		if got, found := Repository(dir); got != want || !found {
			t.Errorf("Repository(%s) = %s, %v; want %s", dir, got, found, want)
		}
	}
}

// A symlink above the folder stands for a file system that ignores letter case.
func TestAnotherLetterCaseCountsOnlyForTheSameFile(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{"home/work", "home/twin"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if os.Symlink("home", filepath.Join(top, "HOME")) != nil || os.Mkdir(filepath.Join(top, "home", "TWIN"), 0o700) != nil {
		t.Skip("this file system ignores letter case itself")
	}
	if relative, inside := Within(filepath.Join(top, "HOME/work"), filepath.Join(top, "home/work/new/a.ipynb")); !inside || relative != filepath.Join("new", "a.ipynb") {
		t.Errorf("one folder in two spellings: %q, %v", relative, inside)
	}
	if _, inside := Within(filepath.Join(top, "home/TWIN"), filepath.Join(top, "home/twin/a.ipynb")); inside {
		t.Error("two folders were taken for one")
	}
}
