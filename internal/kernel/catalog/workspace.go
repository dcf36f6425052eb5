package catalog

import (
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// Workspace is an absolute directory with its symlinks resolved. The empty one holds nothing.
type Workspace string

// WorkspaceOf returns the workspace that an agent gets from the settings.
func WorkspaceOf(config settings.Settings) Workspace {
	if config.WorkspaceTooWide() {
		return ""
	}
	return Workspace(config.Workspace)
}

// Holds reports whether a kernel's notebook or working directory is inside the workspace.
func (w Workspace) Holds(kernel discovery.Kernel) bool {
	if remote.IsFile(kernel.ConnectionFile) { // its paths are another machine's
		return false
	}
	_, notebook := w.relative(kernel.Notebook)
	_, dir := w.relative(kernel.Dir)
	return notebook || dir
}

// Display returns path relative to the workspace if it is inside, and else unchanged,
// but for the suffix that VS Code gives it on a server.
func (w Workspace) Display(path string) string {
	if relative, inside := w.relative(path); inside {
		return filepath.ToSlash(relative)
	}
	path, _ = vscode.SessionName(path)
	return path
}

func (w Workspace) relative(path string) (relative string, inside bool) {
	if w == "" || path == "" {
		return "", false
	}
	return paths.Within(string(w), path)
}
