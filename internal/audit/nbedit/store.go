package nbedit

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/atomicfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/filelock"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

// The oldest copies go first. The newest stays, whatever its size.
const (
	maxCopiesOfOne = 50
	maxCopies      = 500
	maxBytes       = 256 << 20
)

const lockTimeout = 30 * time.Second

// copyName is a serial number, and a hash of the notebook's path.
var copyName = regexp.MustCompile(`^\d{12}-[0-9a-f]{16}$`)

// record is the first line of a copy. The notebook's bytes from before the edit follow it.
type record struct {
	Format int    `json:"format"`
	Path   string `json:"path"`
	Before string `json:"before"` // SHA-256
	After  string `json:"after"`

	name string
}

// store is the folder of copies, locked against other processes.
type store struct {
	root *os.Root
	lock *os.File
}

func openStore() (*store, error) {
	state, err := settings.StateDir()
	if err != nil {
		return nil, storeError(err)
	}
	dir := filepath.Join(state, "undo")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, storeError(err)
	}
	s := &store{}
	if s.root, err = os.OpenRoot(dir); err != nil {
		return nil, storeError(err)
	}
	if s.lock, err = s.root.OpenFile("lock", os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		err = waitForLock(s.lock)
	}
	if err != nil {
		s.close()
		return nil, storeError(err)
	}
	return s, nil
}

// waitForLock gives up in the end, since the holder may be a stopped process.
func waitForLock(file *os.File) error {
	for start := time.Now(); time.Since(start) < lockTimeout; time.Sleep(5 * time.Millisecond) {
		if err := filelock.TryLock(file, true); !errors.Is(err, filelock.ErrLocked) {
			return err
		}
	}
	return fault.New(fault.Conflict, "Another kerneltap process is still writing a notebook. Nothing was changed: try again.")
}

func storeError(err error) error {
	if coded, ok := errors.AsType[*fault.Error](err); ok {
		return coded
	}
	return fault.New(fault.StoreError, "The copies for undo cannot be kept or read, so the notebook was not changed: %v. Check the state directory and its free space.", err)
}

func (s *store) close() {
	_ = s.lock.Close()
	_ = s.root.Close()
}

func (s *store) pathOf(name string) string { return filepath.Join(s.root.Name(), name) }

func (s *store) remove(name string) { _ = s.root.Remove(name) }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func suffixOf(path string) string { return "-" + digest([]byte(path))[:16] }

// names lists all copies, newest first.
func (s *store) names() (names []string) {
	entries, _ := fs.ReadDir(s.root.FS(), ".")
	for _, entry := range slices.Backward(entries) {
		if copyName.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *store) add(path string, before, after []byte) (name string, err error) {
	last := 0
	if names := s.names(); len(names) > 0 {
		last, _ = strconv.Atoi(names[0][:12])
	}
	name = fmt.Sprintf("%012d%s", last+1, suffixOf(path))
	line, err := json.Marshal(record{Format: formats.Undo.Version, Path: path, Before: digest(before), After: digest(after)})
	if err == nil {
		err = atomicfile.Create(s.root, name, slices.Concat(line, []byte("\n"), before))
	}
	if err != nil {
		return "", storeError(err)
	}
	return name, nil
}

// record fails only for a newer format. A damaged one matches no content.
func (s *store) record(name string) (record, error) {
	r := record{name: name}
	file, err := s.root.Open(name)
	if err != nil {
		return r, nil //nolint:nilerr // As if it were damaged.
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 64<<10)).ReadBytes('\n')
	_ = json.Unmarshal(line, &r)
	return r, formats.Undo.Check(s.pathOf(name), line)
}

// of returns a notebook's copies, newest first.
func (s *store) of(path string) (history []record, err error) {
	suffix := suffixOf(path)
	for _, name := range s.names() {
		if strings.HasSuffix(name, suffix) {
			r, unreadable := s.record(name)
			history, err = append(history, r), cmp.Or(err, unreadable)
		}
	}
	return history, err
}

func (s *store) content(r record) ([]byte, error) {
	data, err := s.root.ReadFile(r.name)
	if err != nil {
		return nil, storeError(err)
	}
	if _, data, _ = bytes.Cut(data, []byte("\n")); digest(data) != r.Before {
		return nil, fault.New(fault.StoreError, "The copy %s is damaged, so the notebook was not changed. Restore it from version control.", s.pathOf(r.name))
	}
	return data, nil
}

// prune leaves alone what a later release wrote.
func (s *store) prune() {
	atomicfile.Sweep(s.root)
	var count, size int64
	counts := map[string]int{}
	for _, name := range s.names() {
		info, err := s.root.Stat(name)
		if err != nil {
			continue
		}
		if counts[name[12:]]++; counts[name[12:]] <= maxCopiesOfOne {
			if count, size = count+1, size+info.Size(); count == 1 || count <= maxCopies && size <= maxBytes {
				continue
			}
		}
		if _, err := s.record(name); err == nil {
			s.remove(name)
		}
	}
}
