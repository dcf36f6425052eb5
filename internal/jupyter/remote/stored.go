package remote

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// A rename is noted beside the File. Rewriting that could bring back a token which a disconnect has just deleted.
const renamedExtension = ".notebook"

// Stored is a connected kernel.
type Stored struct {
	File
	Path string
	// Damage is why the File cannot be read, if it cannot.
	Damage error
}

// List returns the kernels that are stored in dir, each under its latest known name. It asks no server.
func List(dir string) (all []Stored) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); IsFile(path) {
			if file, err := ReadFile(path); !errors.Is(err, fs.ErrNotExist) {
				all = append(all, Stored{file, path, err})
			}
		}
	}
	return all
}

// Remove deletes a File, and with it the token.
func Remove(path string) error {
	err := os.Remove(path)
	_ = os.Remove(path + renamedExtension)
	_ = os.RemoveAll(presenceDir(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func noteRename(path, notebook string) {
	if root, err := os.OpenRoot(filepath.Dir(path)); err == nil {
		defer root.Close()
		_ = atomicfile.Replace(root, filepath.Base(path)+renamedExtension, []byte(notebook)) // else the next poll tries again
	}
}

// Report is what a server says of a connected kernel now.
type Report struct {
	Notebook    string // the last known one, if the server does not say
	State       string
	Connections int
	Problem     error
}

// Look asks the server about the kernel. It notes a rename, and removes the File of a kernel that is gone.
func (s *Source) Look(ctx context.Context) Report {
	file, api, err := s.Load()
	if err != nil {
		return Report{Notebook: file.Notebook, Problem: err}
	}
	kernel, err := api.Kernel(ctx, file.KernelID)
	report := Report{file.Notebook, kernel.ExecutionState, kernel.Connections, err}
	if errors.Is(err, ErrGone) {
		_ = Remove(s.path)
	}
	if err != nil || s.noSessions.Load() {
		return report
	}
	all, err := api.Sessions(ctx)
	s.noSessions.Store(file.Notebook == "" && (errors.Is(err, server.ErrDenied) || errors.Is(err, server.ErrNoSuchPath)))
	if notebook := all.NotebookOf(file.KernelID); notebook != "" && notebook != file.Notebook {
		report.Notebook = notebook
		noteRename(s.path, notebook)
	}
	return report
}

// Renew gives the other kernels of a server the access that has just worked there, and drops those that are gone.
func Renew(ctx context.Context, dir string, access Access) {
	api, err := server.New(access)
	if err != nil {
		return
	}
	defer api.Close()
	for _, stored := range List(dir) {
		if stored.URL != access.URL || stored.Access == access {
			continue
		}
		_, err := api.Kernel(ctx, stored.KernelID)
		if _, missing := os.Stat(stored.Path); err == nil && missing == nil {
			stored.Access = access
			_, _ = stored.Write(dir) // else it keeps its old token, and says if that is refused
		} else if errors.Is(err, ErrGone) {
			_ = Remove(stored.Path)
		}
	}
}
