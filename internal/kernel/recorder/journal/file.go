package journal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	stagingSuffix = ".new"
	// minTailBytes keeps a small journal from being rewritten all the time.
	minTailBytes = 256 << 10
)

// extent is where a file's snapshot and its last whole record end.
type extent struct{ snapshot, total int64 }

// overgrown is true once replaying the records costs more than rewriting the snapshot.
func (e extent) overgrown() bool { return e.total-e.snapshot > max(e.snapshot, minTailBytes) }

// file is a journal that is open for writing.
type file struct {
	dir  *os.Root
	name string
	out  *os.File
	size extent
}

// resume cuts off what follows the last whole record.
func (f *file) resume(size extent) (err error) {
	if f.out, err = f.dir.OpenFile(f.name, os.O_WRONLY, 0); err != nil {
		return err
	}
	f.size = size
	return f.out.Truncate(size.total)
}

func (f *file) append(records []Record) error {
	data, err := appendRecords(nil, records...)
	if err != nil {
		return err
	}
	n, err := f.out.WriteAt(data, f.size.total)
	f.size.total += int64(n)
	return err
}

// replace swaps the file for one that holds only the snapshot. After an error the old one remains.
func (f *file) replace(snapshot Record) error {
	staged := f.name + stagingSuffix
	out, err := f.dir.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size, err := writeBeginning(out, snapshot)
	if err == nil {
		err = out.Sync()
	}
	if err == nil {
		err = f.dir.Rename(staged, f.name)
	}
	if err != nil {
		_ = out.Close()
		_ = f.dir.Remove(staged)
		return err
	}
	if f.out != nil {
		_ = f.out.Close()
	}
	f.out, f.size = out, extent{snapshot: size, total: size}
	return nil
}

func (f *file) close() {
	if f.out != nil {
		_ = f.out.Close()
	}
	_ = f.dir.Close()
}

// Remove deletes a journal, and what a killed writer left beside it.
func Remove(path string) error {
	var failures []error
	for _, name := range []string{path, path + stagingSuffix} {
		if err := os.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func openFile(path string) (*file, error) {
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f := &file{dir: dir, name: filepath.Base(path)}
	_ = dir.Remove(f.name + stagingSuffix) // a killed writer's
	return f, nil
}
