package evidence

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const (
	objectsDir   = "store/objects"
	recordsDir   = "records"
	recordSuffix = ".rep.json"
)

// Store holds notebooks by their hash, and records by their id. Many goroutines and processes may use one at once.
type Store struct {
	workspace *os.Root // nil when the user put the store outside the workspace
	dir       string   // relative to workspace, if there is one
}

// Saved says where a capture was put.
type Saved struct {
	EvidenceID string `json:"evidenceId"`
	RecordPath string `json:"recordPath"` // slash-separated, and relative to the workspace when inside it
}

// OpenStore returns the store that the settings name. Nothing is created until a save.
func OpenStore(workspace string, config settings.Notebook) (*Store, error) {
	if !config.RootConfined {
		return &Store{dir: config.Root}, nil
	}
	dir, inside := paths.Within(workspace, config.Root)
	if !inside {
		return nil, fault.New(fault.StoreError, "The evidence store %s is not inside the workspace %s. Correct the setting notebook.root.", config.Root, workspace)
	}
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return nil, fault.New(fault.StoreError, "Cannot open the workspace %s: %v. Name a folder that exists with --workspace.", workspace, fault.Cause(err))
	}
	return &Store{workspace: root, dir: dir}, nil
}

// Close releases the store's handle on the workspace.
func (s *Store) Close() error {
	if s.workspace == nil {
		return nil
	}
	return s.workspace.Close()
}

func (s *Store) open() (*os.Root, error) {
	stat, open := os.Stat, os.OpenRoot
	if s.workspace != nil {
		stat, open = s.workspace.Stat, s.workspace.OpenRoot
	}
	if info, err := stat(s.dir); err == nil && !info.IsDir() {
		return nil, errors.New("it is not a folder")
	}
	return open(s.dir)
}

func (s *Store) create() (*os.Root, error) {
	mkdirAll := os.MkdirAll
	if s.workspace != nil {
		mkdirAll = s.workspace.MkdirAll
	}
	for _, dir := range []string{objectsDir, recordsDir} {
		if err := mkdirAll(filepath.Join(s.dir, dir), 0o700); err != nil {
			return nil, err
		}
	}
	return s.open()
}

func (s *Store) shown(name string) string {
	return filepath.ToSlash(filepath.Join(s.dir, name))
}

func objectName(sum string) string { return objectsDir + "/" + sum }
func recordName(id string) string  { return recordsDir + "/" + id + recordSuffix }

// Save stores the notebook's bytes, then its record, so that no record lacks its notebook. When
// the same notebook and environment files were saved before, it returns that record.
// A replay gets a second record beside that one.
func (s *Store) Save(capture Capture, data []byte) (Saved, error) {
	if err := checkStorable(capture, data); err != nil {
		return Saved{}, err
	}
	root, err := s.create()
	if err != nil {
		return Saved{}, s.writeError(err)
	}
	defer root.Close()
	atomicfile.Sweep(root)

	if err := s.saveObject(root, capture.Notebook.SHA256, data); err != nil {
		return Saved{}, err
	}
	var name string
	plain := capture
	plain.Replay = nil
	for _, id := range evidenceIDs(capture) {
		name = recordName(id)
		ours, err := saveRecord(root, name, id, plain, data)
		if ours && capture.Replay != nil {
			name = recordName(id + "." + replayID(id, capture))
			ours, err = saveRecord(root, name, id, capture, data)
		}
		switch {
		case err != nil:
			return Saved{}, s.writeError(err)
		case ours:
			return Saved{id, s.shown(name)}, nil
		}
	}
	return Saved{}, fault.New(fault.StoreError, "The record %s is damaged, and records are never replaced. Move it away and capture again.", s.shown(name))
}

func checkStorable(capture Capture, data []byte) error {
	if len(data) > maxFileBytes {
		return fault.New(fault.TooLarge, "The notebook has %d bytes, and a REP v1 record allows %d. Clear its outputs, or capture it without persisting.", len(data), maxFileBytes)
	}
	if digest(data) != capture.Notebook.SHA256 {
		return fault.New(fault.StoreError, "The bytes to store are not those that were captured. Capture the notebook again.")
	}
	tooLong := func(file File) bool { return utf8.RuneCountInString(file.Path) > maxPath }
	if tooLong(File{Path: capture.Notebook.Path}) || slices.ContainsFunc(capture.Environment, tooLong) {
		return fault.New(fault.StoreError, "A REP v1 record allows paths of %d characters. Use a workspace nearer to the notebook.", maxPath)
	}
	return nil
}

func (s *Store) saveObject(root *os.Root, sum string, data []byte) error {
	name := objectName(sum)
	found, _, err := digestFile(root.FS(), name)
	if errors.Is(err, fs.ErrNotExist) {
		if err = atomicfile.Create(root, name, data); !errors.Is(err, fs.ErrExist) {
			return s.writeError(err)
		}
		found, _, err = digestFile(root.FS(), name)
	}
	if err != nil || found != sum {
		return s.objectError(sum, err)
	}
	return nil
}

// saveRecord reports whether the record of this name now describes the capture.
func saveRecord(root *os.Root, name, id string, capture Capture, data []byte) (bool, error) {
	if _, err := root.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		encoded, err := newRecord(id, capture, data).encode()
		if err == nil {
			err = atomicfile.Create(root, name, encoded)
		}
		if !errors.Is(err, fs.ErrExist) {
			return err == nil, err
		}
	}
	encoded, err := readRecordFile(root.FS(), name)
	if err != nil {
		return false, err
	}
	if err := formats.Evidence.Check(name, encoded); err != nil {
		return false, err
	}
	earlier, damage := decodeRecord(encoded)
	return damage == nil && earlier.id == id && slices.Equal(earlier.environment, capture.Environment), nil
}

// Object returns the stored notebook that has this SHA-256, after checking that it still does.
func (s *Store) Object(sum string) ([]byte, error) {
	if !isDigest(sum) {
		return nil, fault.New(fault.InvalidInput, "A notebook's sha256 is 64 hex digits in lower case. Pass the one that its capture gave.")
	}
	var data bytes.Buffer
	root, err := s.open()
	if err == nil {
		defer root.Close()
		if info, err := root.Stat(objectName(sum)); err == nil && info.Size() <= maxFileBytes {
			data.Grow(int(info.Size()) + bytes.MinRead)
		}
		_, err = copyFile(&data, root.FS(), objectName(sum), maxFileBytes)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.NotFound, "The stored notebook %s is missing. Restore it, or capture the same notebook again.", s.shown(objectName(sum)))
	case err != nil || digest(data.Bytes()) != sum:
		return nil, s.objectError(sum, err)
	}
	return data.Bytes(), nil
}

func (s *Store) objectError(sum string, err error) error {
	name := s.shown(objectName(sum))
	if err != nil {
		return fault.New(fault.StoreError, "Cannot read the stored notebook %s: %v. Check that it is a file of yours inside the store.", name, fault.Cause(err))
	}
	return fault.New(fault.StoreError, "The stored notebook %s no longer matches its hash. Restore it, or move it away and capture the same notebook again.", name)
}

func (s *Store) writeError(err error) error {
	if _, worded := errors.AsType[*fault.Error](err); err == nil || worded {
		return err
	}
	return fault.New(fault.StoreError, "Cannot write to the evidence store %s: %v. It must be a writable folder with free space, and no link out of the workspace; the setting notebook.root moves it.", s.shown("."), fault.Cause(err))
}
