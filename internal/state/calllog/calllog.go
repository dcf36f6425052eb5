// Package calllog keeps a line of JSON for each call, so that a user can see what agents asked and did.
package calllog

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/filelock"
	"github.com/kerneltap/kerneltap/internal/state/formats"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const (
	maxFileBytes = 8 << 20
	recentBytes  = 512 << 10
)

// Entry is one call. Whoever makes it redacts it.
type Entry struct {
	Time      time.Time         `json:"time"`
	Client    string            `json:"client"`
	Tool      string            `json:"tool"`
	Kernel    string            `json:"kernel,omitempty"`
	Notebook  string            `json:"notebook,omitempty"`
	Decision  string            `json:"decision"`
	Error     string            `json:"error,omitempty"` // its code
	Seconds   float64           `json:"seconds"`
	Code      string            `json:"code,omitempty"`
	Arguments map[string]string `json:"arguments,omitempty"` // the others, in short
}

type storedEntry struct {
	Format int `json:"format"`
	Entry
}

// Log is the file calls.jsonl, and its one predecessor. Several processes may write it at once.
type Log struct {
	path     string
	maxBytes int64
}

// Open returns the user's Log. It creates nothing.
func Open() (*Log, error) {
	state, err := settings.StateDir()
	if err != nil {
		return nil, err
	}
	return &Log{filepath.Join(state, "calls.jsonl"), maxFileBytes}, nil
}

// Add appends an entry in one write, so that the lines of two processes do not mix.
func (l *Log) Add(entry Entry) error {
	data, err := json.Marshal(storedEntry{formats.Call.Version, entry}, formats.Lenient, json.Deterministic(true))
	if err != nil {
		return err
	}
	if info, err := os.Stat(l.path); err != nil {
		_ = os.MkdirAll(filepath.Dir(l.path), 0o700) // opening the file reports the failure
	} else if info.Size() >= l.maxBytes {
		l.rotate()
	}
	file, err := os.OpenFile(l.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	data = append(data, '\n')
	if endsInMidLine(file) {
		data = append([]byte("\n"), data...)
	}
	_, err = file.Write(data)
	return err
}

// endsInMidLine finds what a full disk left of an entry, which would spoil the next one too.
func endsInMidLine(file *os.File) bool {
	var last [1]byte
	if _, err := file.Seek(-1, io.SeekEnd); err != nil {
		return false
	}
	_, err := file.Read(last[:])
	return err == nil && last[0] != '\n'
}

// rotate takes a lock, or a second process would put the new, short file in place of the full one.
func (l *Log) rotate() {
	lock, err := os.OpenFile(l.path+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	if filelock.TryLock(lock, true) != nil {
		_ = lock.Close()
		return
	}
	defer func() {
		_ = lock.Close()
		_ = os.Remove(lock.Name()) // safe, as any later holder finds the log short
	}()
	if info, err := os.Stat(l.path); err == nil && info.Size() >= l.maxBytes {
		_ = os.Rename(l.path, l.path+".1")
	}
}

// Recent returns at most limit of the newest entries, oldest first.
func (l *Log) Recent(limit int) []Entry {
	text := tail(l.path, recentBytes)
	text = append(tail(l.path+".1", recentBytes-int64(len(text))), text...)
	lines := bytes.Split(text, []byte("\n"))
	entries := []Entry{}
	for _, line := range lines[max(len(lines)-limit-1, 0):] {
		var entry Entry
		if formats.Call.Check("", line) == nil && json.Unmarshal(line, &entry, formats.Lenient) == nil {
			entries = append(entries, entry)
		}
	}
	return entries
}

func tail(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	_, _ = file.Seek(-size, io.SeekEnd) // fails, and stays at the start, in a shorter file
	text, _ := io.ReadAll(io.LimitReader(file, size))
	return text
}
