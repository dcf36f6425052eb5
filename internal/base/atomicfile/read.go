package atomicfile

import (
	"io"
	"os"
	"path/filepath"
)

// Read is os.ReadFile for a file that another process may replace, rename or remove meanwhile.
// Windows refuses those while a file is open, unless it was opened through a Root.
func Read(path string) ([]byte, error) {
	file, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
