package journal

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/capture"
)

const (
	// maxQueuedBytes bounds what waits for a slow disk. Past it, a snapshot stands in for the records.
	// Two full queues can reach the file before it is rewritten, and both can be in memory.
	maxQueuedBytes = 8 << 20
	// restDelay is how long after a write the Writer tidies up, plus as much again for each restBytes of snapshot.
	restDelay = 2 * time.Second
	restBytes = 2 << 20
)

// Writer keeps a journal. The caller must ensure that a journal has only one.
type Writer struct {
	file   *file
	wake   chan struct{}
	purged uint64 // goneImages at the last snapshot

	mu       sync.Mutex
	history  *capture.History
	position Position
	queue    []Record
	queued   int // bytes; over maxQueuedBytes the queue is void
}

// Continue opens the journal at path for writing. A missing or damaged one is started again.
func Continue(path string) (*Writer, error) {
	w := &Writer{history: capture.New(), wake: make(chan struct{}, 1)}
	position, size, err := load(path, w.history)
	fresh := errors.Is(err, fs.ErrNotExist) || errors.Is(err, ErrDamaged)
	if err != nil && !fresh {
		return nil, err
	}
	if w.file, err = openFile(path); err != nil {
		return nil, err
	}
	if fresh {
		w.history, w.position = capture.New(), Position{Since: time.Now()}
		err = w.flush(true)
	} else {
		w.position = position
		w.Add(Record{Kind: KindDisconnect}) // nothing was recorded in between
		err = w.file.resume(size)
	}
	if err != nil {
		w.file.close()
		return nil, err
	}
	return w, nil
}

// Position returns how far the recording has got, on disk or not.
func (w *Writer) Position() Position {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.position
}

// Add queues a record other than a snapshot. It never waits for the disk.
func (w *Writer) Add(record Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before, changed := w.position, w.history.Changed()
	_ = w.position.Apply(record, w.history) // only a snapshot can fail
	// What the History ignores stays off the disk, as what is typed into a Password must.
	if record.Kind == KindWidget && changed == w.history.Changed() {
		w.position = before
		return
	}
	w.queue = append(w.queue, record)
	if w.queued += record.Size(); w.queued > maxQueuedBytes {
		w.queue = nil
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run writes until ctx ends or the disk fails, and closes the file. It calls rested some time after each burst of writes.
func (w *Writer) Run(ctx context.Context, rested func()) error {
	defer w.file.close()
	var rest <-chan time.Time
	for {
		var err error
		select {
		case <-ctx.Done():
			return w.flush(false)
		case <-w.wake:
			if err = w.flush(false); rest == nil {
				rest = time.After(restDelay * time.Duration(1+w.file.size.snapshot/restBytes))
			}
		case <-rest:
			rest, err = nil, w.flush(w.goneImages() != w.purged)
			rested()
		}
		if err != nil {
			return err
		}
	}
}

// goneImages counts those that were dropped or replaced, and so must leave the disk.
func (w *Writer) goneImages() uint64 {
	return w.history.Summary().ImageSeq - uint64(len(w.history.Images()))
}

func (w *Writer) flush(compact bool) error {
	records, snapshot, err := w.take(compact)
	// The old file gets its records even so: its readers then have no need of the snapshot.
	if err == nil && len(records) > 0 {
		err = w.file.append(records)
	}
	switch {
	case err != nil:
		return err
	case snapshot != nil:
		return w.file.replace(*snapshot)
	case w.file.size.overgrown():
		return w.flush(true)
	}
	return nil
}

// take empties the queue, and makes a snapshot of the same moment if one is wanted or needed.
func (w *Writer) take(compact bool) (records []Record, snapshot *Record, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if compact || w.queued > maxQueuedBytes {
		snapshot = &Record{Kind: KindSnapshot, Position: new(w.position)}
		snapshot.History, err = w.history.Save()
		w.purged = w.goneImages()
	}
	records, w.queue, w.queued = w.queue, nil, 0
	return records, snapshot, err
}
