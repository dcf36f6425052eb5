// Package paths answers where a path stands among the folders above it. It follows no symlink.
package paths

import (
	"os"
	"path/filepath"
)

// Within returns path relative to dir, and whether it is dir or lies inside it.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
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
