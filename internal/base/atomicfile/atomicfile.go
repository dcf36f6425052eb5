// Package atomicfile writes files that only their owner can read, and that appear whole or not at
// all, whatever happens to the process or the disk.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/filelock"
)

const (
	stagingPrefix = ".staging-"
	lockName      = ".lock"
	// abandonedAfter is far longer than any write takes.
	abandonedAfter = time.Hour
)

// link is replaced by tests that stand for a file system without hard links.
var link = (*os.Root).Link

// Create writes a new file below root, in a directory that exists. If the name is taken, even by
// a process that writes at the same time, the error is fs.ErrExist and that file is left alone.
//
// Data is staged in root itself, so a subdirectory never holds part of a file.
func Create(root *os.Root, name string, data []byte) error {
	staged, err := stage(root, data)
	if err != nil {
		return err
	}
	defer root.Remove(staged) //nolint:errcheck // Sweep takes what is left.

	// Unlike a rename, a link fails when the name is taken.
	if err = link(root, staged, name); err != nil && !errors.Is(err, fs.ErrExist) {
		err = renameIfFree(root, staged, name)
	}
	if err == nil {
		syncDirectory(root, filepath.Dir(name))
	}
	return err
}

// Sweep removes what killed writers left in root long ago.
func Sweep(root *os.Root) {
	entries, _ := fs.ReadDir(root.FS(), ".")
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		if info, err := root.Lstat(entry.Name()); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = root.Remove(entry.Name())
		}
	}
}

func stage(root *os.Root, data []byte) (string, error) {
	name := stagingPrefix + rand.Text()
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(name)
		return "", err
	}
	return name, nil
}

// renameIfFree serves file systems without hard links, such as FAT and many network mounts.
// The system drops the lock when the file is closed or the process dies.
func renameIfFree(root *os.Root, staged, name string) error {
	file, err := root.OpenFile(lockName, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := filelock.Lock(file); err != nil {
		return &fs.PathError{Op: "lock", Path: file.Name(), Err: err}
	}
	switch _, err := root.Lstat(name); {
	case err == nil:
		return &fs.PathError{Op: "create", Path: name, Err: fs.ErrExist}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	return root.Rename(staged, name)
}

// syncDirectory makes a new name outlast a power cut, on systems that can.
func syncDirectory(root *os.Root, dir string) {
	if file, err := root.Open(dir); err == nil {
		_ = file.Sync()
		_ = file.Close()
	}
}
