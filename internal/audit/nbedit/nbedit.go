// Package nbedit writes an edited notebook in place of its file, and takes such edits back.
package nbedit

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Replace puts edited in place of a file that still holds read, whole or not at all.
// It first keeps a copy of read for Undo.
func Replace(absolutePath string, read, edited []byte) error {
	return commit(absolutePath, read, edited, false)
}

// Amend is Replace for outputs. They count as part of the edit that gave read, if one did, so that Undo takes back both.
func Amend(absolutePath string, read, edited []byte) error {
	return commit(absolutePath, read, edited, true)
}

func commit(absolutePath string, read, edited []byte, amend bool) error {
	path, copies, err := begin(absolutePath)
	if err != nil {
		return err
	}
	defer copies.close()
	if err := requireUnchanged(path, read); err != nil || bytes.Equal(read, edited) {
		return err
	}
	before, amended := read, ""
	if history, err := copies.of(path); amend && err == nil && len(history) > 0 && history[0].After == digest(read) {
		if earlier, err := copies.content(history[0]); err == nil {
			before, amended = earlier, history[0].name
		}
	}
	name, err := copies.add(path, before, edited)
	if err != nil {
		return err
	}
	if err := swap(path, read, edited); err != nil {
		copies.remove(name)
		return err
	}
	if amended != "" {
		copies.remove(amended)
	}
	copies.prune()
	return nil
}

// Create writes a new notebook, and the folders that lead to it. A file of no bytes, as editors make, counts as none.
func Create(absolutePath string, data []byte) error {
	if info, err := os.Stat(absolutePath); err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return swap(absolutePath, nil, data)
	}
	err := os.MkdirAll(filepath.Dir(absolutePath), 0o777)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(absolutePath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err == nil {
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err != nil {
			_ = os.Remove(absolutePath)
		}
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return fault.New(fault.Conflict, "%s appeared just now, and was left as it is. Try again.", quote(absolutePath))
	case err != nil:
		return fault.New(fault.StoreError, "%s could not be created: %v. Check the free space and the folder's permissions.", quote(absolutePath), cause(err))
	}
	return nil
}

// Undone is what Undo did.
type Undone struct {
	Path      string
	Remaining int // earlier edits that can be taken back in turn
}

// Undo takes back the last edit to a file, if nothing has changed it since.
func Undo(absolutePath string) (Undone, error) {
	path, copies, err := begin(absolutePath)
	if err != nil {
		return Undone{}, err
	}
	defer copies.close()
	present, err := os.ReadFile(path)
	if err != nil {
		return Undone{}, unreadable(path, err)
	}
	history, err := copies.of(path)
	if err != nil {
		return Undone{}, err
	}
	chain := leadingTo(digest(present), history)
	switch {
	case len(chain) > 0:
	case len(history) == 0 || history[0].Before == digest(present):
		return Undone{}, fault.New(fault.NotFound, "No edit to %s is left to undo. An edit made in a JupyterLab tab is undone there.", quote(path))
	default:
		return Undone{}, fault.New(fault.Conflict, "%s has changed since kerneltap edited it, and undo would lose that. "+
			"The notebook from before the edit is in %s, after the first line.", quote(path), copies.pathOf(history[0].name))
	}
	before, err := copies.content(chain[0])
	if err == nil {
		err = swap(path, present, before)
	}
	if err != nil {
		return Undone{}, err
	}
	for _, c := range history {
		if c.name >= chain[0].name {
			copies.remove(c.name)
		}
	}
	return Undone{path, len(chain) - 1}, nil
}

// leadingTo returns the edits that led to a content without a gap, newest first. It passes over
// what a process leaves if it is killed between its writes: a copy of that very content, or one that was to replace the next.
func leadingTo(content string, history []record) (chain []record) {
	for i, c := range history {
		if c.After == content {
			chain, content = append(chain, c), c.Before
		} else if c.Before != content && (i+1 == len(history) || history[i+1].Before != c.Before) {
			break
		}
	}
	return chain
}

// begin follows symlinks, so that they stay and share one history, and waits for other kerneltap processes.
func begin(absolutePath string) (path string, copies *store, err error) {
	if path, err = filepath.EvalSymlinks(absolutePath); err != nil {
		return "", nil, unreadable(absolutePath, err)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", nil, fault.New(fault.NotAFile, "%s is a folder or a special file. Give the path of a notebook.", quote(path))
	}
	copies, err = openStore()
	return path, copies, err
}

func unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "%s does not exist. Check the path.", quote(path))
	}
	return fault.New(fault.NotAFile, "%s cannot be read: %v. Check its permissions.", quote(path), cause(err))
}

// cause leaves out the path, which may be of a staged file.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func quote(path string) string { return `"` + termtext.Line(path, 300) + `"` }
