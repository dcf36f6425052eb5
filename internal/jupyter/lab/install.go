package lab

import (
	"bytes"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
)

//go:embed extension/package.json extension/static
var embedded embed.FS

// Dir returns the extension's folder in a Jupyter data directory.
func Dir(dataDir string) string {
	return filepath.Join(dataDir, "labextensions", "kerneltap")
}

// Install writes the extension into a Jupyter data directory, and reports whether that changed anything.
func Install(dataDir string) (changed bool, err error) {
	if err := os.MkdirAll(filepath.Join(Dir(dataDir), "static"), 0o700); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(Dir(dataDir))
	if err != nil {
		return false, err
	}
	defer root.Close()
	files, _ := fs.Sub(embedded, "extension")
	names, _ := fs.Glob(files, "static/*")
	// JupyterLab ignores the folder until it has a package.json, and serves no page while that is half written.
	for _, name := range append(names, "package.json") {
		data, _ := fs.ReadFile(files, name)
		if old, _ := root.ReadFile(name); bytes.Equal(old, data) {
			continue
		}
		if err := atomicfile.Replace(root, name, data); err != nil {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}
