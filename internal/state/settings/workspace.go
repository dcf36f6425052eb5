package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WorkspaceTooWide reports whether the workspace is the file system's root or the home
// directory merely because the program was started there, as some hosts do.
func (s Settings) WorkspaceTooWide() bool {
	if !s.WorkspaceImplicit {
		return false
	}
	home, _ := os.UserHomeDir()
	return filepath.Dir(s.Workspace) == s.Workspace || sameFile(s.Workspace, home)
}

func (l *loader) setWorkspaceRoot(v value) error {
	if _, err := v.text("a path"); err != nil {
		return err
	}
	if v.trusted {
		l.workspaceRoot = &v
	} else {
		l.ignore(v, "only your own settings or --workspace can choose the workspace")
	}
	return nil
}

func (l *loader) chooseWorkspace(flag string) (err error) {
	switch v := l.workspaceRoot; {
	case flag != "":
		if l.Workspace, err = existingDir(flag); err != nil {
			return fmt.Errorf("--workspace: %w; name the project's folder", err)
		}
	case v != nil:
		path, err := v.expandedPath()
		if err != nil {
			return err
		}
		if l.Workspace, err = existingDir(joinRelative(filepath.Dir(v.path), path)); err != nil {
			return v.errorf("%s: %w; name the project's folder", v.name, err)
		}
	default:
		l.WorkspaceImplicit = true
		if l.Workspace, err = existingDir("."); err != nil {
			return fmt.Errorf("the current directory cannot be the workspace: %w; pass --workspace", err)
		}
	}
	return nil
}

func existingDir(path string) (string, error) {
	path, err := absolute(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return "", errors.New(path + " does not exist")
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", errors.New(path + " is not a directory")
	}
	return filepath.EvalSymlinks(path)
}
