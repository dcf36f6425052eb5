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
