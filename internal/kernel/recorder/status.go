// Package recorder keeps a connected kernel's runs and images for programs that start later. It holds
// the background process, the means to start and stop it, and the reader that joins its journal to
// the live stream.
package recorder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/filelock"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

// The files of a recording, in its Entry's folder.
const (
	journalName = "journal"
	statusName  = "recorder"      // locked for as long as the recorder lives
	stopName    = "recorder.stop" // asks it to end; unlike a signal, this cannot reach another process
	kernelName  = "kernel.pid"    // the kernel's process, as last told
)

const (
	// statusBytes is the fixed size of the status file, so that a full disk can still be reported in it.
	statusBytes     = 4096
	maxProblemRunes = 500
	lockRetry       = 5 * time.Millisecond
)

// Status is what is known of a kernel's recording.
type Status struct {
	Running bool      `json:"-"`
	PID     int       `json:"pid"`     // of the recorder, while it runs
	Since   time.Time `json:"since"`   // when the recording began; zero if there is none
	Problem string    `json:"problem"` // why the recorder stopped, if it failed
}

// report is the content of the status file.
type report struct {
	Format int `json:"format"`
	Status
	Listening bool `json:"listening"`
}

// StatusOf reads a recording's status without changing it.
func StatusOf(entry choices.Entry) Status { return readReport(entry).Status }

func pathOf(entry choices.Entry, name string) string { return filepath.Join(entry.Dir, name) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, os.ErrNotExist)
}

func readReport(entry choices.Entry) report {
	var r report
	file, err := os.Open(pathOf(entry, statusName))
	if err != nil {
		return r
	}
	defer file.Close()
	running := errors.Is(filelock.TryLock(file, false), filelock.ErrLocked)
	data, _ := io.ReadAll(io.LimitReader(file, statusBytes))
	if err := formats.RecorderStatus.Check(file.Name(), data); err != nil {
		r.Problem = err.Error()
	} else {
		_ = json.NewDecoder(bytes.NewReader(data)).Decode(&r) // empty until a recorder has reported
	}
	if r.Running = running; !running {
		r.PID, r.Listening = 0, false
	}
	return r
}

func refuseNewer(entry choices.Entry) error {
	return formats.RecorderStatus.CheckFile(pathOf(entry, statusName))
}

// forgetKilled clears a killed recorder's report, which would pass for its successor's from when
// that takes the lock until it reports. A shared lock keeps recorders out, and does not look like one.
func forgetKilled(entry choices.Entry) {
	file, err := os.OpenFile(pathOf(entry, statusName), os.O_RDWR, 0)
	if err != nil {
		return
	}
	defer file.Close()
	var r report
	if filelock.TryLock(file, false) == nil && json.NewDecoder(file).Decode(&r) == nil {
		_ = claim{file}.publish(report{Status: Status{Since: r.Since, Problem: r.Problem}})
	}
}

// claim is the right to write a kernel's recording. The system takes it back when the process dies.
type claim struct{ file *os.File }

func tryClaim(entry choices.Entry) (claim, error) {
	file, err := os.OpenFile(pathOf(entry, statusName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return claim{}, err
	}
	if err := filelock.TryLock(file, true); err != nil {
		_ = file.Close()
		return claim{}, err
	}
	return claim{file}, nil
}

func (c claim) publish(r report) error {
	r.Format, r.Problem = formats.RecorderStatus.Version, termtext.Line(r.Problem, maxProblemRunes)
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	_, err = c.file.WriteAt(append(data, bytes.Repeat([]byte(" "), max(statusBytes-len(data), 0))...), 0)
	return err
}

// isValid is false once the folder has been deleted, and the lock with it.
func (c claim) isValid() bool {
	named, err := os.Stat(c.file.Name())
	if err != nil {
		return !errors.Is(err, os.ErrNotExist)
	}
	open, err := c.file.Stat()
	return err != nil || os.SameFile(named, open)
}

func (c claim) release() { _ = c.file.Close() }

func writeFailure(entry choices.Entry, err error) error {
	return fmt.Errorf("cannot write the recording in %s: %w; make room or fix access there, then connect again", entry.Dir, fault.Cause(err))
}
