package remote

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/filelock"
)

const maxSlots = 64

// shared is the folder in which this user's kerneltap processes tell each other about one kernel.
// If it cannot be written they take each other for browsers, which stepping out makes up for.
type shared string

// presenceDir returns the folder that goes with a File, and is to be removed with it.
func presenceDir(path string) string { return path + ".presence" }

func (s shared) slot(number int) string {
	return filepath.Join(string(s), "seat-"+strconv.Itoa(number))
}

// takeSlot counts this process among those with a websocket, until it leaves or dies.
func (s shared) takeSlot() (leave func(), hasSlot bool) {
	_ = os.Mkdir(string(s), 0o700)
	for number := range maxSlots {
		file, err := os.OpenFile(s.slot(number), os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			break
		}
		if filelock.TryLock(file, true) == nil {
			return func() { _ = file.Close() }, true
		}
		_ = file.Close()
	}
	return func() {}, false
}

func (s shared) slotsTaken() (taken int) {
	for number := range maxSlots {
		file, err := os.Open(s.slot(number))
		if err != nil {
			break
		}
		if errors.Is(filelock.TryLock(file, false), filelock.ErrLocked) {
			taken++
		}
		_ = file.Close()
	}
	return taken
}

func (s shared) note() string { return filepath.Join(string(s), "browser-left-behind") }

// leaveBrowser notes that our websocket has closed before a browser's. From now on the server
// keeps output for that browser if it drops, and the next websocket of ours would discard it.
func (s shared) leaveBrowser(idleSince string) {
	_ = os.WriteFile(s.note(), []byte(idleSince), 0o600)
}

func (s shared) forgetBrowser() { _ = os.Remove(s.note()) }

// awaitedBrowser returns how much longer a browser that was left behind is waited for, and
// since when the kernel was idle then, or "".
func (s shared) awaitedBrowser(timeout time.Duration) (left time.Duration, idleSince string) {
	info, err := os.Stat(s.note())
	if err != nil {
		return 0, ""
	}
	content, _ := os.ReadFile(s.note())
	return min(timeout-time.Since(info.ModTime()), timeout), string(content)
}

// extendBrowserWait is for when the server is out of reach, as it may be for the browser too.
func (s shared) extendBrowserWait(timeout time.Duration) {
	if left, _ := s.awaitedBrowser(timeout); left > 0 {
		_ = os.Chtimes(s.note(), time.Time{}, time.Now())
	}
}
