package recorder

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// stallTimeout is how long live messages wait for a recorder that writes nothing.
	stallTimeout = 2 * time.Second
	// catchUpTimeout leaves a tool the time to answer, however far behind the recorder is.
	catchUpTimeout = stallTimeout + 500*time.Millisecond
	journalPoll    = 5 * time.Millisecond
)

// Joiner fills a History from a kernel's journal, and then from the live stream.
//
// Both carry the same messages in the same order. The Joiner holds the live ones back and follows the
// journal until one message has shown up in both; from there on it needs the journal no more.
// While the kernel is silent that point is not reached, and the journal alone is complete.
type Joiner struct {
	entry   choices.Entry
	history *capture.History
	began   time.Time

	reader *journal.Reader // belongs to the pass while there is one

	mu       sync.Mutex
	live     bool
	position journal.Position
	held     held
	session  string        // the first received live
	unended  bool          // records have been taken since noteJournalEnd
	ahead    bool          // the journal ended on a message that we may have yet to receive
	pass     chan struct{} // closed when the current pass over the journal ends; nil if there is none
}

// Join returns a Joiner whose On methods take the place of the History's own. With no journal it just passes them on.
func Join(entry choices.Entry, history *capture.History) *Joiner {
	return &Joiner{entry: entry, history: history, began: time.Now()}
}

// OnMessage takes a live IOPub message.
func (j *Joiner) OnMessage(m *kernelproto.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.session == "" {
		j.session = journal.SessionOf(m)
	}
	if record, ok := journal.RecordOf(m); ok {
		j.receive(record)
	}
}

// OnDisconnect takes the loss of the live connection.
func (j *Joiner) OnDisconnect() { j.receiveEvent(journal.KindDisconnect) }

// OnRestart takes a restart that the live connection showed.
func (j *Joiner) OnRestart() { j.receiveEvent(journal.KindRestart) }

// OnTooLarge takes the place of a live message that was skipped for its size.
func (j *Joiner) OnTooLarge() { j.receiveEvent(journal.KindTooLarge) }

// OnGap takes the place of live messages that were lost.
func (j *Joiner) OnGap() { j.receiveEvent(journal.KindGap) }

func (j *Joiner) receiveEvent(kind journal.Kind) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.receive(journal.Record{Kind: kind})
}

func (j *Joiner) receive(record journal.Record) {
	if !j.live && !j.hasJournal() {
		j.goLive(j.held.records)
	}
	if j.live {
		j.fold(record)
		return
	}
	j.held.push(record)
	j.startPass()
}

func (j *Joiner) hasJournal() bool {
	return j.pass != nil || !j.position.Since.IsZero() || exists(pathOf(j.entry, journalName))
}

// CatchUp brings the History up to date with the journal. It returns at once when the two are joined.
func (j *Joiner) CatchUp(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	// A pass that is under way may have read the journal's end before this call.
	for fresh := false; !fresh && ctx.Err() == nil; {
		j.mu.Lock()
		if j.live || !j.hasJournal() {
			j.mu.Unlock()
			return
		}
		fresh = j.pass == nil
		j.startPass()
		pass := j.pass
		j.mu.Unlock()
		select {
		case <-pass:
		case <-ctx.Done():
		}
	}
}

// Since returns when the recording began, or the zero time if there is none.
func (j *Joiner) Since() time.Time {
	j.mu.Lock()
	since := j.position.Since
	j.mu.Unlock()
	if since.IsZero() {
		return StatusOf(j.entry).Since
	}
	return since
}

// Close closes the journal.
func (j *Joiner) Close() {
	j.mu.Lock()
	j.goLive(nil)
	pass := j.pass
	if pass == nil {
		j.closeReader()
	}
	j.mu.Unlock()
	if pass != nil {
		<-pass
	}
}

func (j *Joiner) closeReader() {
	if j.reader != nil {
		j.reader.Close()
		j.reader = nil
	}
}

// startPass reads in the background, since the live stream must never wait for the disk.
func (j *Joiner) startPass() {
	if j.pass != nil {
		return
	}
	j.pass = make(chan struct{})
	go func() {
		for progress := time.Now(); ; time.Sleep(journalPoll) {
			// Asked first: what a recorder that was dead by then has written is final.
			running := StatusOf(j.entry).Running
			records, err := j.readMore()
			if records > 0 {
				progress = time.Now()
			}
			if j.endPass(running && err == nil && time.Since(progress) < stallTimeout) {
				return
			}
		}
	}()
}

// readMore folds the journal's records until it ends, or the join is made.
func (j *Joiner) readMore() (records int, err error) {
	if j.reader == nil {
		if j.reader, err = journal.Open(pathOf(j.entry, journalName)); err != nil {
			return 0, err
		}
	}
	for joined := false; !joined && err == nil; records++ {
		var record journal.Record
		if record, err = j.reader.Next(); errors.Is(err, io.EOF) {
			return records, nil
		} else if err == nil {
			joined, err = j.take(record)
		}
	}
	return records, err
}

func (j *Joiner) take(record journal.Record) (joined bool, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.live || j.joinAtLast():
	case j.held.ids[record.MessageID()]:
		// Held messages before this one are those that the recorder missed.
		j.goLive(j.held.fromFirstMessage())
	default:
		j.unended, err = true, j.position.Apply(record, j.history)
	}
	return j.live, err
}

// joinAtLast goes live if the last message taken from the journal has been received live too.
func (j *Joiner) joinAtLast() bool {
	if j.held.ids[j.position.LastID] {
		j.goLive(j.held.after(j.position.LastID))
	}
	return j.live
}

// endPass reports whether the pass is over. More says that the journal can be expected to grow.
func (j *Joiner) endPass(more bool) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.live || j.joinAtLast():
	case more && len(j.held.ids) > 0:
		return false
	case more:
	case j.session != "" || len(j.held.records) > 0:
		j.abandonJournal()
	default:
		j.noteJournalEnd()
	}
	if j.live {
		j.closeReader()
	}
	close(j.pass)
	j.pass = nil
	return true
}

// noteJournalEnd marks the journal's unfinished runs as lost: their ends were not received.
func (j *Joiner) noteJournalEnd() {
	if j.unended {
		j.history.Disconnected()
		j.unended = false
	}
}

// abandonJournal goes live with no message in common, because the recorder died or hangs.
func (j *Joiner) abandonJournal() {
	j.noteJournalEnd()
	if known := j.position.Session; known != "" && j.session != "" && known != j.session {
		j.history.Restarted()
	}
	j.ahead = j.position.LastReceived.After(j.began)
	j.goLive(j.held.records)
}

func (j *Joiner) goLive(records []journal.Record) {
	j.live, j.held = true, held{}
	for _, record := range records {
		j.fold(record)
	}
}

// fold adds a live event, unless the kernel's dates show that the journal had it.
func (j *Joiner) fold(record journal.Record) {
	if j.ahead && record.Kind == journal.KindTooLarge {
		return
	}
	if m := record.Message; j.ahead && m != nil {
		isLast := m.Header.ID == j.position.LastID
		had := isLast || !m.Header.Date.IsZero() && !m.Header.Date.After(j.position.LastDate)
		if j.ahead = had && !isLast; had {
			return
		}
	}
	_ = j.position.Apply(record, j.history) // only a snapshot can fail
}
