package remote

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

const maxSeats = 64

// shared is the folder in which this user's kerneltap processes tell each other about one kernel.
// If it cannot be written they take each other for browsers, which stepping out makes up for.
type shared string

// presenceDir returns the folder that goes with a File, and is to be removed with it.
func presenceDir(path string) string { return path + ".presence" }

func (s shared) seat(number int) string {
	return filepath.Join(string(s), "seat-"+strconv.Itoa(number))
}

// takeSeat counts this process among those with a websocket, until it leaves or dies.
func (s shared) takeSeat() (leave func(), seated bool) {
	_ = os.Mkdir(string(s), 0o700)
	for number := range maxSeats {
		lock := flock.New(s.seat(number))
		if locked, err := lock.TryLock(); locked {
			return func() { _ = lock.Close() }, true
		} else if err != nil {
			break
		}
	}
	return func() {}, false
}

func (s shared) seatsTaken() (taken int) {
	for number := range maxSeats {
		lock := flock.New(s.seat(number), flock.SetFlag(os.O_RDONLY))
		free, err := lock.TryRLock()
		_ = lock.Close()
		if err != nil {
			break
		}
		if !free {
			taken++
		}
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
func (s shared) awaitedBrowser(patience time.Duration) (left time.Duration, idleSince string) {
	info, err := os.Stat(s.note())
	if err != nil {
		return 0, ""
	}
	content, _ := os.ReadFile(s.note())
	return min(patience-time.Since(info.ModTime()), patience), string(content)
}

// awaitBrowserAnew is for when the server is out of reach, as it may be for the browser too.
func (s shared) awaitBrowserAnew(patience time.Duration) {
	if left, _ := s.awaitedBrowser(patience); left > 0 {
		_ = os.Chtimes(s.note(), time.Time{}, time.Now())
	}
}
