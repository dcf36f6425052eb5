package nbedit

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const stagingPrefix = ".kerneltap-staging-"

// write is replaced by tests that stand for a kill or a full disk.
var write = (*os.File).Write

// swap writes a file beside the notebook, and renames it. Editors take no lock, so the
// comparison comes last, when all that is slow is done.
func swap(path string, read, edited []byte) error {
	info, err := requireWritable(path)
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	sweep(dir)
	staged := filepath.Join(dir, stagingPrefix+rand.Text())
	defer os.Remove(staged) // it is gone after the rename
	if err = stage(staged, edited, path, info); err == nil {
		if err := requireUnchanged(path, read); err != nil {
			return err
		}
		err = os.Rename(staged, path)
	}
	if errors.Is(err, errOtherOwner) {
		return fault.New(fault.StoreError, "%s is as it was: %v. It can be edited once it is open in JupyterLab.", quote(path), err)
	}
	if err != nil {
		return fault.New(fault.StoreError, "%s could not be written, and is as it was: %v. Check the free space and the folder's permissions.", quote(path), cause(err))
	}
	if folder, err := os.Open(dir); err == nil { // so that the rename outlasts a power cut
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

var errOtherOwner = errors.New("it has another owner or group, which replacing it would change")

// requireWritable is needed because a rename asks only the folder's permission.
func requireWritable(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if info.Mode().Perm()&0o222 != 0 {
		if file, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return info, file.Close()
		}
	}
	return nil, fault.New(fault.Conflict, "%s is read-only, and was not changed. The user can make it writable, or copy it.", quote(path))
}

func requireUnchanged(path string, read []byte) error {
	present, err := os.ReadFile(path)
	if err != nil {
		return unreadable(path, err)
	}
	if !bytes.Equal(present, read) {
		return fault.New(fault.Conflict, "%s changed just now, and was left as it is. Read it again, then try again.", quote(path))
	}
	return nil
}

func stage(staged string, data []byte, original string, info fs.FileInfo) error {
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = write(file, data); err == nil {
		err = copyOwnership(file, original, info)
	}
	if err == nil {
		_ = file.Chmod(info.Mode()) // some file systems have no modes
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// sweep removes what killed writers left long ago.
func sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), stagingPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
