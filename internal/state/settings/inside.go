package settings

import (
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/paths"
)

// Inside resolves a path, which need not exist, through its symlinks, and returns it
// relative to the workspace. A relative path starts there.
func (s Settings) Inside(path string) (relative string, inside bool) {
	resolved, ok := resolveExisting(joinRelative(s.Workspace, filepath.FromSlash(path)))
	if relative, inside = paths.Within(s.Workspace, resolved); !ok || !inside {
		return "", false
	}
	return relative, true
}
