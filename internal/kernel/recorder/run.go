package recorder

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/filelock"
	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// claimTimeout outlasts the moment for which StatusOf holds the lock.
	claimTimeout = 250 * time.Millisecond
	// subscribeGrace is given to a kernel that greets no subscriber, to take the subscription in.
	subscribeGrace = 25 * time.Millisecond
)

// errOver ends a recording that nobody can or may read any more, and has it deleted.
var errOver = errors.New("the kernel is gone or disconnected")

// Run is the recorder. It returns when the kernel is gone or disconnected, when ctx ends, when it
// cannot write, and at once if another recorder runs.
func Run(ctx context.Context, entry choices.Entry, pid int) error {
	if err := prepare(entry, pid); err != nil {
		return err
	}
	held, err := waitClaim(ctx, entry)
	if errors.Is(err, filelock.ErrLocked) {
		return nil
	}
	if err != nil {
		return writeFailure(entry, err)
	}
	defer held.release()
	_ = os.Remove(pathOf(entry, stopName))

	r := &recording{entry: entry, claim: held, report: report{Status: Status{PID: os.Getpid(), Since: StatusOf(entry).Since}}}
	err = r.record(ctx)
	if !held.isValid() {
		return nil // the folder now belongs to another recorder
	}
	if errors.Is(err, errOver) {
		r.report.Since, err = time.Time{}, journal.Remove(pathOf(entry, journalName))
	}
	last := report{Status: Status{Since: r.report.Since}}
	if err != nil {
		last.Problem = err.Error()
	}
	_ = held.publish(last) // a failure has nowhere else to be reported
	return err
}

func waitClaim(ctx context.Context, entry choices.Entry) (claim, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	for {
		held, err := tryClaim(entry)
		if !errors.Is(err, filelock.ErrLocked) || readReport(entry).Listening || !pause.For(ctx, lockRetry) {
			return held, err
		}
	}
}

// recording is one recorder's work.
type recording struct {
	entry  choices.Entry
	claim  claim
	report report
	writer *journal.Writer
	// identified is set once the journal names the kernel's process. Only the client's callbacks use it.
	identified bool
}

func (r *recording) record(parent context.Context) (err error) {
	if err := r.claim.publish(r.report); err != nil {
		return writeFailure(r.entry, err)
	}
	if r.writer, err = journal.Continue(pathOf(r.entry, journalName)); errors.Is(err, journal.ErrNewer) {
		return err
	} else if err != nil {
		return writeFailure(r.entry, err)
	}
	r.report.Since = r.writer.Position().Since
	_ = r.claim.publish(r.report)

	options := kernelproto.Options{
		OnMessage: r.onMessage, OnDisconnect: r.onDisconnect, OnRestart: r.onRestart,
		AllowRemote: true, // the user connected this file
		OnTooLarge:  func() { r.writer.Add(journal.Record{Kind: journal.KindTooLarge}) },
		OnGap:       func() { r.writer.Add(journal.Record{Kind: journal.KindGap}) },
	}
	client := remote.Attach(r.entry.ConnectionFile, options)
	ctx, end := context.WithCancelCause(parent)
	defer end(nil)
	var watchers sync.WaitGroup
	watchers.Go(func() { end(r.watchFiles(ctx)) })
	watch := r.watchKernel
	if remote.IsFile(r.entry.ConnectionFile) {
		watch = r.watchServer
	}
	watchers.Go(func() { end(watch(ctx, client.Client)) })
	err = r.writer.Run(ctx, debug.FreeOSMemory)
	end(err)
	client.Close()
	watchers.Wait()

	// Deleting the recording under us can fail a write before the watcher has seen why.
	if errors.Is(context.Cause(ctx), errOver) || !r.wanted() {
		return errOver
	}
	if err != nil {
		return writeFailure(r.entry, err)
	}
	return nil
}

func (r *recording) onMessage(m *kernelproto.Message) {
	if session := journal.SessionOf(m); session != "" && !r.identified {
		if known := r.writer.Position().Session; known != "" && known != session {
			r.onRestart() // it happened while no recorder ran
		}
		r.writer.Add(journal.Record{Kind: journal.KindSession, Session: session})
		r.identified = true
	}
	if record, ok := journal.RecordOf(m); ok {
		r.writer.Add(record)
	}
}

func (r *recording) onDisconnect() { r.writer.Add(journal.Record{Kind: journal.KindDisconnect}) }

func (r *recording) onRestart() {
	r.writer.Add(journal.Record{Kind: journal.KindRestart})
	r.identified = false
}

func (r *recording) setListening(listening bool) {
	r.report.Listening = listening
	_ = r.claim.publish(r.report) // a disk that fails shows in the journal too
}
