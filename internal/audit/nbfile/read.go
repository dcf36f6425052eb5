package nbfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// within returns path relative to dir, with forward slashes, and whether it is inside.
func within(dir, path string) (string, bool) {
	relative, inside := paths.Within(dir, path)
	return filepath.ToSlash(relative), inside
}

// resolve returns an absolute path without symlinks, and what it learnt of the file on the way, or nil.
func (o *Opener) resolve(path string) (string, fs.FileInfo, error) {
	if strings.ContainsRune(path, 0) {
		return "", nil, fault.New(fault.InvalidInput, "A path cannot hold a NUL character.")
	}
	absolute := path
	if o.root != nil && !filepath.IsAbs(path) {
		absolute = filepath.Join(o.config.Workspace, path)
	}
	absolute, err := filepath.Abs(absolute)
	if err != nil {
		return "", nil, describeReadError(path, err)
	}
	info := o.plainFile(absolute)
	evalSymlinks := filepath.EvalSymlinks
	if info != nil {
		evalSymlinks = o.evalFolder
	}
	resolved, err := evalSymlinks(absolute)
	if err != nil {
		// The answer for a path outside must not tell whether it exists.
		resolved = nearestExisting(absolute)
	}
	if _, inside := within(o.config.Workspace, resolved); o.root != nil && !inside {
		return "", nil, fault.New(fault.PathEscape, "%s is outside the workspace %s. Give a path inside it.", quote(path), o.config.Workspace)
	}
	return resolved, info, describeReadError(path, err)
}

// plainFile describes a regular file, of whose path only the folder needs resolving. It gives nil
// where the workspace is guarded, and on Windows, where resolving also corrects the spelling of a name.
func (o *Opener) plainFile(path string) fs.FileInfo {
	if o.root != nil || runtime.GOOS == "windows" {
		return nil
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}

// evalFolder goes through the folders above a file once for all its neighbours.
func (o *Opener) evalFolder(path string) (string, error) {
	dir, name := filepath.Split(path)
	known, _ := o.folders.Load(dir)
	if folder, ok := known.(string); ok {
		return filepath.Join(folder, name), nil
	}
	folder, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	o.folders.Store(dir, folder)
	return filepath.Join(folder, name), nil
}

func nearestExisting(path string) string {
	for {
		parent := filepath.Dir(path)
		if resolved, err := filepath.EvalSymlinks(parent); err == nil || parent == path {
			return resolved
		}
		path = parent
	}
}

var errNotAFile = errors.New("not a regular file")

func (o *Opener) read(resolved, inWorkspace string, info fs.FileInfo, buffer []byte) (_ []byte, err error) {
	stat, open, name := os.Stat, os.OpenFile, resolved
	if o.root != nil { // holds even if a link is swapped in after the check
		stat, open, name = o.root.Stat, o.root.OpenFile, inWorkspace
	}
	if info == nil {
		if info, err = stat(name); err != nil {
			return nil, err
		}
	}
	if !info.Mode().IsRegular() { // opening a FIFO would block
		return nil, errNotAFile
	}
	if err := o.checkSize(info.Size()); err != nil {
		return nil, err
	}
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // or os switches it on and off, in four system calls
	if err != nil {
		return nil, err
	}
	defer file.Close()

	data := slices.Grow(buffer[:0], int(info.Size())+1)
	for { // the file may be growing
		count, err := file.Read(data[len(data):cap(data)])
		data = data[:len(data)+count]
		if errors.Is(err, io.EOF) {
			return data, nil
		}
		if err := errors.Join(err, o.checkSize(int64(len(data)))); err != nil {
			return nil, err
		}
		data = slices.Grow(data, 1)
	}
}

func (o *Opener) checkSize(size int64) error {
	if limit := o.config.Notebook.MaxBytes; size > limit {
		return fault.New(fault.TooLarge, "The notebook has %d bytes, and the limit is %d. Clear its outputs, or raise notebook.maxBytes in your own settings file.", size, limit)
	}
	return nil
}

func describeReadError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	_, coded := errors.AsType[*fault.Error](err)
	switch {
	case err == nil || coded:
		return err
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(fault.NotFound, "%s does not exist. Check the path.", quote(path))
	case errors.Is(err, errNotAFile):
		return fault.New(fault.NotAFile, "%s is a folder or a special file. Give the path of a notebook.", quote(path))
	}
	return fault.New(fault.NotAFile, "%s cannot be read: %v. Check the path and its permissions.", quote(path), err)
}

func quote(path string) string {
	return `"` + termtext.Line(path, 300) + `"`
}
