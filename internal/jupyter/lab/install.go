package lab

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed extension/package.json extension/static
var embedded embed.FS

// Dir returns the extension's folder in a Jupyter data directory.
func Dir(dataDir string) string {
	return filepath.Join(dataDir, "labextensions", "kerneltap")
}

// Install writes the extension into a Jupyter data directory, and reports whether that changed anything.
func Install(dataDir string) (changed bool, err error) {
	files, err := fs.Sub(embedded, "extension")
	if err != nil {
		return false, err
	}
	// JupyterLab ignores the folder until it has a package.json, so that comes last.
	for _, top := range []string{"static", "package.json"} {
		err = fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
			target := filepath.Join(Dir(dataDir), name)
			if err != nil {
				return err
			}
			if entry.IsDir() {
				return os.MkdirAll(target, 0o755) //nolint:gosec // a server may run as another user
			}
			data, err := fs.ReadFile(files, name)
			if old, _ := os.ReadFile(target); err != nil || bytes.Equal(old, data) {
				return err
			}
			changed = true
			return os.WriteFile(target, data, 0o644) //nolint:gosec // likewise
		})
		if err != nil {
			break
		}
	}
	return changed, err
}
