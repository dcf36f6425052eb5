package hosts

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

const (
	byteOrderMark = "\uFEFF"
	maxFileBytes  = 1 << 20
)

// A lone carriage return ends a comment for an editor, but not for our parsers.
var loneReturn = regexp.MustCompile(`\r[^\r\n]`)

// file is a host's file as it was read.
type file struct {
	path string      // with symlinks resolved, if it exists
	info fs.FileInfo // nil if it does not
	mark string      // its byte order mark, if any
	text string      // the rest
}

// readFile also refuses what the host would.
func (h Host) readFile(path string) (file, error) {
	f, err := readFile(path)
	if err == nil && h.noMark && f.mark != "" {
		err = errors.New("the host refuses a file that has a byte order mark, so it should be saved as UTF-8 without one")
	}
	return f, err
}

func readFile(path string) (file, error) {
	f := file{path: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		if _, err := os.Lstat(path); err == nil {
			return f, fault.New(fault.NotAFile, "it is a symlink to a file that does not exist")
		}
		return f, nil
	case err != nil:
		return f, err
	case !info.Mode().IsRegular():
		return f, fault.New(fault.NotAFile, "it is not a regular file")
	case info.Size() > maxFileBytes:
		return f, fault.New(fault.TooLarge, "it is larger than 1 MiB")
	}
	if f.path, err = filepath.EvalSymlinks(path); err != nil {
		return f, err
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return f, err
	}
	f.info, f.text = info, string(data)
	if rest, marked := strings.CutPrefix(f.text, byteOrderMark); marked {
		f.mark, f.text = byteOrderMark, rest
	}
	switch {
	case strings.Contains(f.text, "\x00"):
		return f, errors.New("it is UTF-16 or binary, and should be saved as UTF-8")
	case loneReturn.MatchString(f.text):
		return f, errors.New("a line ends in CR alone, and should end in LF or CRLF")
	}
	return f, nil
}

// replace writes the new text whole or not at all.
func (f file) replace(text string) error {
	mode := fs.FileMode(0o666)
	if f.info != nil {
		mode = f.info.Mode().Perm()
	}
	if mode&0o200 == 0 {
		return errors.New("it is read-only")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	staged, err := os.OpenFile(fmt.Sprintf("%s.%s.tmp", f.path, rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	if f.info != nil {
		keepOwner(staged, f.info)
		_ = staged.Chmod(mode) // undoes the umask, where the file system has modes
	}
	_, err = staged.WriteString(f.mark + text)
	if err = errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return err
	}
	if now, err := readFile(f.path); err != nil || now.text != f.text && now.text != text {
		return errors.New("another program changed it meanwhile")
	}
	return os.Rename(staged.Name(), f.path)
}
