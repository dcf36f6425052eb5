package remote

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

const fileExtension = ".remote"

// File names a remote kernel and how to reach it. Its path stands where a connection file's does.
type File struct {
	Format int `json:"format"`
	Access
	KernelID string `json:"kernel"`
	Description
}

// Description is what was known of a kernel when it was connected. Any of it may be empty.
type Description struct {
	Notebook string `json:"notebook,omitempty"` // as the server's API spells it
	SpecName string `json:"specName,omitempty"`
	Language string `json:"language,omitempty"`
	Kind     string `json:"kind,omitempty"`
}

// IsFile tells a File's path from a connection file's, even once it is deleted.
func IsFile(path string) bool {
	return filepath.Ext(path) == fileExtension
}

// ReadFile fails with fs.ErrNotExist once the kernel is disconnected.
func ReadFile(path string) (File, error) {
	var file File
	data, err := os.ReadFile(path)
	if newer := formats.Remote.Check(path, data); newer != nil {
		return file, newer
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, server.NewError(fs.ErrNotExist, &fault.Error{Code: fault.NoKernel, Message: "The remote kernel is no longer connected. `kerneltap connect URL` connects it."})
	case err != nil:
		return file, fault.New(fault.StoreError, "%v. Fix access to that file, or delete it and connect again.", err)
	case json.Unmarshal(data, &file) != nil || file.Format < 1 || file.URL == "" || file.KernelID == "":
		return File{}, fault.New(fault.StoreError, "%s is damaged. Connect the kernel again.", path)
	}
	if renamed, err := os.ReadFile(path + renamedExtension); err == nil {
		file.Notebook = string(renamed)
	}
	return file, nil
}

// Write stores the File in dir for the owner alone, over any earlier one for that kernel, and returns its path.
func (f File) Write(dir string) (string, error) {
	f.Format = formats.Remote.Version
	data, err := json.Marshal(f)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	atomicfile.Sweep(root)
	// By id alone, so that a kernel which is reached by a new URL, such as another tunnel, stays one target.
	sum := sha256.Sum256([]byte(f.KernelID))
	name := fmt.Sprintf("%x%s", sum[:12], fileExtension)
	if err := formats.Remote.CheckFile(filepath.Join(dir, name)); err != nil {
		return "", err
	}
	_ = root.Remove(name + renamedExtension)
	return filepath.Join(dir, name), atomicfile.Replace(root, name, data)
}

// Source follows a File, which a later connect may give a new token. It is safe for concurrent use.
type Source struct {
	path string

	mu  sync.Mutex
	api *server.Client

	noSessions atomic.Bool // a gateway refuses the list, and would log each further request
}

// NewSource reads nothing yet. Close it when done.
func NewSource(path string) *Source {
	return &Source{path: path}
}

// Load reads the File as it is now. The Server is the same for as long as the File's Access is.
func (s *Source) Load() (File, *server.Client, error) {
	file, err := ReadFile(s.path)
	if err != nil {
		return file, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.api == nil || s.api.Access() != file.Access {
		api, err := server.New(file.Access)
		if err != nil {
			return file, nil, err
		}
		if s.api != nil {
			s.api.Close()
		}
		s.api = api
		s.noSessions.Store(false)
	}
	return file, s.api, nil
}

// Close drops the connections that are kept for reuse.
func (s *Source) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.api != nil {
		s.api.Close()
	}
}
