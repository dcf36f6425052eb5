// Package paths answers where a path stands among the folders above it. It follows no symlink.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// Within returns path relative to dir, and whether it is dir or lies inside it.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	if inside = err == nil && filepath.IsLocal(relative); inside {
		return relative, true
	}
	for above := filepath.Clean(path); filepath.Dir(above) != above; above = filepath.Dir(above) {
		if Same(above, filepath.Clean(dir)) {
			relative, err = filepath.Rel(above, path)
			return relative, err == nil && filepath.IsLocal(relative)
		}
	}
	return relative, false
}

// Same reports whether two paths are equal, or name one file in different letter case, as they can on macOS.
func Same(a, b string) bool {
	if a == b || !strings.EqualFold(a, b) {
		return a == b
	}
	fileA, errA := os.Lstat(a)
	fileB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(fileA, fileB)
}

// Repository returns the nearest folder that holds .git, from the absolute dir upward.
// The root of the file system never counts.
func Repository(dir string) (top string, found bool) {
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, true
		}
	}
	return "", false
}
