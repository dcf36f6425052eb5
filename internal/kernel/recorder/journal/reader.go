package journal

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/capture"
)

// Reader follows a journal as it grows, and across compactions.
type Reader struct {
	path   string
	file   *os.File
	offset int64
}

// Open starts reading at a journal's snapshot.
func Open(path string) (*Reader, error) {
	r := &Reader{path: path}
	if err := r.reopen(); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *Reader) reopen() error {
	// Unlike os.Open, this lets Windows replace the file while it is being read.
	file, err := os.OpenInRoot(filepath.Dir(r.path), filepath.Base(r.path))
	if err != nil {
		return err
	}
	if err := checkHeader(file); err != nil {
		_ = file.Close()
		return err
	}
	r.Close()
	r.file, r.offset = file, int64(headerBytes)
	return nil
}

// Next returns io.EOF when no whole record follows. It may be called again once more is written.
func (r *Reader) Next() (Record, error) {
	record, err := r.read()
	if !errors.Is(err, io.EOF) || !r.replaced() {
		return record, err
	}
	// The old file is final now, but may have grown since we looked.
	if record, err = r.read(); !errors.Is(err, io.EOF) {
		return record, err
	}
	if err := r.reopen(); err != nil {
		return Record{}, err
	}
	return r.read()
}

func (r *Reader) read() (Record, error) {
	record, end, err := readRecord(r.file, r.offset)
	if r.offset == int64(headerBytes) && (errors.Is(err, io.EOF) || err == nil && record.Kind != KindSnapshot) {
		return Record{}, ErrDamaged // a file only gets its name once its snapshot is whole
	}
	if err == nil {
		r.offset = end
	}
	return record, err
}

func (r *Reader) replaced() bool {
	named, err := os.Stat(r.path)
	if err != nil {
		return false
	}
	open, err := r.file.Stat()
	return err == nil && !os.SameFile(named, open)
}

// Close closes the file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

// Load folds every whole record of a journal into history.
func Load(path string, history *capture.History) (Position, error) {
	position, _, err := load(path, history)
	return position, err
}

func load(path string, history *capture.History) (position Position, size extent, err error) {
	r, err := Open(path)
	if err != nil {
		return position, size, err
	}
	defer r.Close()
	for {
		record, err := r.read()
		if errors.Is(err, io.EOF) {
			return position, size, nil
		}
		if err == nil {
			err = position.Apply(record, history)
		}
		if err != nil {
			return position, size, err
		}
		if size.total = r.offset; record.Kind == KindSnapshot {
			size.snapshot = r.offset
		}
	}
}
