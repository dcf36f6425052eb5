// Package choices stores which kernels a user has connected or disconnected, and
// gives each a private folder in the state directory.
package choices

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Choice is what a user has said about a kernel.
type Choice int

// The choices.
const (
	Unset Choice = iota
	Connected
	Disconnected
)

const choiceFile = "choice.json"

type storedChoice struct {
	Format         int    `json:"format"`
	ConnectionFile []byte `json:"connectionFile"` // bytes, since a path need not be UTF-8
	// KeyHash tells this kernel from a later one that is given the same file name.
	KeyHash   string `json:"keyHash"`
	Connected bool   `json:"connected"`
	// Disconnects outlasts a later connect, for a process that did not read the file in between.
	Disconnects int `json:"disconnects,omitzero"`
}

// Store is the folder of all entries. The nil Store is empty, and cannot be written.
type Store struct {
	dir string
}

// Open returns the user's Store. It creates nothing.
func Open() (*Store, error) {
	state, err := settings.StateDir()
	if err != nil {
		return nil, err
	}
	return In(state), nil
}

// In returns the Store of a state directory.
func In(stateDir string) *Store {
	return &Store{filepath.Join(stateDir, "kernels")}
}

// RemoteDir is the folder for the files that name remote kernels, or "" in the nil Store.
func (s *Store) RemoteDir() string {
	if s == nil {
		return ""
	}
	return filepath.Join(filepath.Dir(s.dir), "remote")
}

// Entry is one kernel's place in a Store.
type Entry struct {
	ConnectionFile string // absolute, with the symlinks of its directory resolved
	Dir            string // may not exist
}

// Of returns the Entry for a connection file.
func (s *Store) Of(connectionFile string) Entry {
	if absolute, err := filepath.Abs(connectionFile); err == nil {
		connectionFile = absolute
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(connectionFile)); err == nil {
		connectionFile = filepath.Join(dir, filepath.Base(connectionFile))
	}
	if s == nil {
		return Entry{ConnectionFile: connectionFile}
	}
	return Entry{connectionFile, filepath.Join(s.dir, digest(connectionFile))}
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// Entries returns those for which a choice or a notebook is stored.
func (s *Store) Entries() []Entry {
	if s == nil {
		return nil
	}
	folders, _ := os.ReadDir(s.dir)
	var entries []Entry
	for _, folder := range folders {
		entry := Entry{Dir: filepath.Join(s.dir, folder.Name())}
		if stored, err := entry.read(); err == nil {
			entry.ConnectionFile = string(stored.ConnectionFile)
		} else if errors.Is(err, fs.ErrNotExist) {
			entry.ConnectionFile = string(entry.editor().ConnectionFile)
		}
		if entry.ConnectionFile != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

// Expire deletes the folders of kernels whose connection file is gone.
func (s *Store) Expire() {
	for _, entry := range s.Entries() {
		if _, err := os.Stat(entry.ConnectionFile); errors.Is(err, fs.ErrNotExist) {
			entry.CarryOver()
			_ = os.RemoveAll(entry.Dir)
		}
	}
}

var (
	errDamaged = errors.New("the stored choice is damaged")
	errNoState = errors.New("there is no state directory: set KERNELTAP_STATE_DIR")
	errNewer   = errors.New("the stored choice cannot be read")
)

func (e Entry) read() (stored storedChoice, err error) {
	if e.Dir == "" {
		return stored, fs.ErrNotExist
	}
	if err := readStored(filepath.Join(e.Dir, choiceFile), formats.Choice, &stored); err != nil {
		return storedChoice{}, err
	}
	return stored, nil
}

// keyHash is empty while the connection file cannot be read, as when it is being rewritten.
func (e Entry) keyHash() string {
	info, err := kernelproto.ReadConnectionFile(e.ConnectionFile)
	if err != nil {
		return ""
	}
	return digest("kerneltap choice\x00" + info.Key)
}

func (e Entry) isOfAnotherKernel(stored storedChoice) bool {
	current := e.keyHash()
	return current != "" && stored.KeyHash != "" && current != stored.KeyHash
}

// Read returns Choice and Disconnects together.
func (e Entry) Read() (choice Choice, disconnects int) {
	if choice, disconnects = e.readOwn(); e.Dir != "" && vscode.Launched(e.ConnectionFile) {
		choice = e.withNotebook(choice)
	}
	return choice, disconnects
}

func (e Entry) readOwn() (choice Choice, disconnects int) {
	stored, err := e.read()
	switch {
	case errors.Is(err, errDamaged) || errors.Is(err, errNewer) || wire.IsPrivate(e.ConnectionFile):
		return Disconnected, 0
	case err != nil || e.isOfAnotherKernel(stored):
		return Unset, stored.Disconnects
	case stored.Connected:
		return Connected, stored.Disconnects
	}
	return Disconnected, stored.Disconnects
}

// Choice reads the stored choice. A damaged, unreadable or newer one hides the kernel, since it may have said so.
func (e Entry) Choice() Choice {
	choice, _ := e.Read()
	return choice
}

// Disconnects counts the times that the kernel has been disconnected.
func (e Entry) Disconnects() int {
	stored, _ := e.read()
	return stored.Disconnects
}

// Choose stores Connected or Disconnected, and creates Dir.
func (e Entry) Choose(choice Choice) error {
	if e.Dir == "" {
		return errNoState
	}
	if wire.IsPrivate(e.ConnectionFile) {
		return errors.New("a replay's kernel is never connected or recorded")
	}
	stored, err := e.read()
	if errors.Is(err, errNewer) {
		return err
	}
	if choice == Disconnected {
		stored.Disconnects++
	}
	if err == nil && e.isOfAnotherKernel(stored) {
		if err := os.RemoveAll(e.Dir); err != nil { // its recording must not pass for this kernel's
			return err
		}
	}
	return writeStored(filepath.Join(e.Dir, choiceFile), storedChoice{formats.Choice.Version, []byte(e.ConnectionFile), e.keyHash(), choice == Connected, stored.Disconnects})
}
