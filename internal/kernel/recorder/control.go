package recorder

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/filelock"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

const (
	// controlTimeout bounds Start and Stop, whatever their context allows.
	controlTimeout = 15 * time.Second
	stateVariable  = "KERNELTAP_STATE_DIR"
)

// executable is replaced by tests, whose own binary has no record command.
var executable = os.Executable

// StartOptions configures Start.
type StartOptions struct {
	PID int // of the kernel, if known
}

// Start starts a recorder unless one runs, and returns once it is subscribed. It sends the kernel nothing.
func Start(ctx context.Context, entry choices.Entry, options StartOptions) error {
	if err := prepare(entry, options.PID); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	var exited chan error // nil until we have started one
	for {
		ended := len(exited) > 0
		switch r := readReport(entry); {
		case r.Listening:
			return nil
		case r.Running:
		case ended && r.Problem != "":
			return errors.New(r.Problem)
		case ended:
			return errors.Join(errors.New("the recorder ended at once: check that the kernel is running, and connect again"), <-exited)
		case exited == nil:
			command, err := launch(entry)
			if err != nil {
				return err
			}
			exited = make(chan error, 1)
			go func() { exited <- command.Wait() }()
		}
		if !pause.For(ctx, lockRetry) {
			return fmt.Errorf("the recorder has not reached the kernel: check that it is running: %w", ctx.Err())
		}
	}
}

// Spawn starts a recorder unless one runs, and does not wait for it to subscribe.
// It is the caller's child until the caller exits, so a kernel should not be that caller.
func Spawn(entry choices.Entry, pid int) error {
	if err := prepare(entry, pid); err != nil || StatusOf(entry).Running {
		return err
	}
	command, err := launch(entry)
	if err != nil {
		return err
	}
	return command.Process.Release()
}

// prepare also tells a recorder that already runs of a restarted kernel's process.
func prepare(entry choices.Entry, pid int) error {
	if entry.Choice() != choices.Connected {
		return errors.New("only a connected kernel is recorded: run `kerneltap connect` on it")
	}
	if err := refuseNewer(entry); err != nil {
		return err
	}
	if pid <= 0 {
		pid = kernelPID(entry)
	}
	if err := os.WriteFile(pathOf(entry, kernelName), []byte(strconv.Itoa(pid)), 0o600); err != nil {
		return writeFailure(entry, err)
	}
	return nil
}

func kernelPID(entry choices.Entry) int {
	data, _ := os.ReadFile(pathOf(entry, kernelName))
	pid, _ := strconv.Atoi(string(data))
	return pid
}

func launch(entry choices.Entry) (*exec.Cmd, error) {
	forgetKilled(entry)
	program, err := executable()
	if err != nil {
		return nil, fmt.Errorf("cannot find the kerneltap program to record with: %w", err)
	}
	command, err := startDetached(func() *exec.Cmd {
		command := exec.Command(program, "record", entry.ConnectionFile)
		command.Dir = filepath.VolumeName(entry.Dir) + string(filepath.Separator)
		// Go holds memory for each core that it may use, and the others are the kernel's.
		command.Env = append(os.Environ(), "GOMAXPROCS=1")
		// A relative setting would name another place from there.
		if dir, set := os.LookupEnv(stateVariable); set && dir != "" {
			dir, _ = filepath.Abs(dir)
			command.Env = append(command.Env, stateVariable+"="+dir)
		}
		return command
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the recorder: %w", err)
	}
	return command, nil
}

// Stop ends the recorder, if one runs, and deletes the recording.
func Stop(ctx context.Context, entry choices.Entry) error {
	if !exists(pathOf(entry, statusName)) {
		return journal.Remove(pathOf(entry, journalName))
	}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	for {
		held, err := tryClaim(entry)
		if err == nil {
			defer held.release()
			_ = os.Remove(pathOf(entry, stopName))
			return errors.Join(journal.Remove(pathOf(entry, journalName)), held.file.Truncate(0))
		}
		if errors.Is(err, os.ErrNotExist) {
			return nil // the folder has expired meanwhile
		}
		if errors.Is(err, filelock.ErrLocked) {
			// Asked anew each time, since a recorder that is just starting clears old requests.
			_ = os.WriteFile(pathOf(entry, stopName), nil, 0o600)
			pause.For(ctx, lockRetry)
			err = ctx.Err()
		}
		if err != nil {
			err = fmt.Errorf("the recorder (process %d) has not ended: %w", StatusOf(entry).PID, err)
			return errors.Join(err, journal.Remove(pathOf(entry, journalName)))
		}
	}
}
