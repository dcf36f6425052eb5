package settings

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/paths"
)

// Notebook is the section that governs notebook analysis.
type Notebook struct {
	Enabled bool
	// Root is the absolute path of the evidence store. It need not exist.
	Root string
	// RootConfined is true unless the user's own file put Root outside the workspace. A confined
	// store must be opened through an os.Root of the workspace: a repository can hold a symlink
	// at the default path, or gain one later.
	RootConfined bool
	MaxBytes     int64
	Persist      bool
	Ignore       []IgnoredRule // the user's, then the workspace's
}

// IgnoredRule is a rule code and where it was written. The code has not been checked.
type IgnoredRule struct {
	Code string
	File string
	Line int
}

func defaultNotebook() Notebook {
	return Notebook{Enabled: true, Root: ".notebook-capture", MaxBytes: 100 << 20, Persist: true}
}

var notebookKeys = keys{
	"enabled":  func(l *loader, v value) error { return l.setSwitch(v, &l.Notebook.Enabled) },
	"persist":  func(l *loader, v value) error { return l.setSwitch(v, &l.Notebook.Persist) },
	"root":     (*loader).setNotebookRoot,
	"maxBytes": (*loader).setNotebookMaxBytes,
	"ignore":   (*loader).addNotebookIgnore,
}

// anchor makes Root absolute, once the workspace is known.
func (n *Notebook) anchor(workspace string) {
	n.Root = joinRelative(workspace, n.Root)
	_, n.RootConfined = paths.Within(workspace, n.Root)
}

func (l *loader) setNotebookRoot(v value) error {
	root, err := v.text("a path")
	if err != nil {
		return err
	}
	if v.trusted {
		l.Notebook.Root, err = v.expandedPath()
		return err
	}
	if hasTilde(root) || strings.Contains(root, "${") {
		l.ignore(v, "~ and ${VARIABLES} expand only in your own settings")
		return nil
	}
	resolved, ok := resolveExisting(joinRelative(l.Workspace, filepath.FromSlash(root)))
	if _, inside := paths.Within(l.Workspace, resolved); !ok || !inside {
		l.ignore(v, "a workspace can only name a folder inside itself")
		return nil
	}
	l.Notebook.Root = resolved
	return nil
}

func (l *loader) setNotebookMaxBytes(v value) error {
	limit, err := v.positiveInteger("a whole number of bytes above 0, such as 104857600")
	if err != nil {
		return err
	}
	if !v.trusted && limit > l.Notebook.MaxBytes {
		l.ignore(v, fmt.Sprintf("only your own settings can raise it above %d", l.Notebook.MaxBytes))
		return nil
	}
	l.Notebook.MaxBytes = limit
	return nil
}

func (l *loader) addNotebookIgnore(v value) error {
	items, err := v.list("a list of rule codes, such as [no_seed]")
	if err != nil {
		return err
	}
	for _, item := range items {
		code, err := item.text("a rule code")
		if err != nil {
			return err
		}
		l.Notebook.Ignore = append(l.Notebook.Ignore, IgnoredRule{Code: code, File: item.path, Line: item.line})
	}
	return nil
}
