package atomicfile

import (
	"os"
	"path/filepath"
)

// Replace writes a file below root, in place of any that has its name.
func Replace(root *os.Root, name string, data []byte) error {
	staged, err := stage(root, data)
	if err != nil {
		return err
	}
	if err = root.Rename(staged, name); err != nil {
		_ = root.Remove(staged)
	}
	return err
}

// Write is Replace by path. It makes missing folders, for their owner alone.
func Write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	return Replace(root, filepath.Base(path), data)
}
