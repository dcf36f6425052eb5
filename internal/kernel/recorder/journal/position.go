package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/kerneltap/kerneltap/capture"
)

// Position is how far into a recording a History has got.
type Position struct {
	Since   time.Time `msgpack:"since"`   // when the recording began
	Records uint64    `msgpack:"records"` // since then, not counting snapshots
	Session string    `msgpack:"session"` // of the kernel process; empty if unknown

	// The last message.
	LastID       string    `msgpack:"last_id"`
	LastDate     time.Time `msgpack:"last_date"`
	LastReceived time.Time `msgpack:"last_received"`
}

// Apply folds the next record into history, and moves past it.
func (p *Position) Apply(record Record, history *capture.History) error {
	switch record.Kind {
	case KindSnapshot:
		return p.restore(record, history)
	case KindMessage:
		if m := record.Message; m != nil {
			history.Add(m.restore())
			p.LastID, p.LastDate, p.LastReceived = m.Header.ID, m.Header.Date, m.Received
		}
	case KindWidget:
		if m := record.Message; m != nil {
			history.Add(m.restore())
		}
	case KindSession:
		p.Session = record.Session
	case KindDisconnect:
		history.Disconnected()
	case KindTooLarge:
		history.NoteTooLarge()
	case KindGap:
		history.NoteGap()
	case KindRestart:
		history.Restarted()
		p.Session = ""
	}
	p.Records++
	return nil
}

func (p *Position) restore(snapshot Record, history *capture.History) error {
	if snapshot.Position == nil {
		return ErrDamaged
	}
	if snapshot.Position.Since.Equal(p.Since) && snapshot.Position.Records == p.Records {
		return nil // a compaction of just what we have read
	}
	// A reader may have asked the kernel for cells from before the recording.
	recovered := slices.DeleteFunc(history.Runs(), func(r capture.Run) bool { return !r.Recovered || r.BeforeRestart })
	if err := history.Restore(snapshot.History); err != nil {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if p.Session == "" || p.Session == snapshot.Position.Session {
		history.Recover(recovered)
	}
	*p = *snapshot.Position
	return nil
}
