package recorder

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/kernel/recorder/journal"
)

// maxHeldBytes bounds the live events that wait for the journal. The oldest go first: the recorder has them too.
const maxHeldBytes = 32 << 20

// held is a queue of live events.
type held struct {
	records []journal.Record
	ids     map[string]bool // of the messages among them
	bytes   int
}

func (h *held) push(record journal.Record) {
	if h.ids == nil {
		h.ids = map[string]bool{}
	}
	if id := record.MessageID(); id != "" {
		h.ids[id] = true
	}
	h.records, h.bytes = append(h.records, record), h.bytes+record.Size()
	for h.bytes > maxHeldBytes && len(h.records) > 1 {
		oldest := h.records[0]
		delete(h.ids, oldest.MessageID())
		h.records[0] = journal.Record{}
		h.records, h.bytes = h.records[1:], h.bytes-oldest.Size()
	}
}

// after returns the events that follow a held message.
func (h *held) after(id string) []journal.Record {
	return h.from(slices.IndexFunc(h.records, func(r journal.Record) bool { return r.MessageID() == id }) + 1)
}

// from returns the events from an index on, after the earlier changes to widgets. An older recorder
// lacks those, and taking them twice does no harm.
func (h *held) from(index int) (records []journal.Record) {
	for _, r := range h.records[:index] {
		switch r.Kind {
		case journal.KindWidget:
			records = append(records, r)
		case journal.KindRestart:
			records = nil
		}
	}
	return append(records, h.records[index:]...)
}

// fromFirstMessage leaves out the disconnects and restarts that came before any message.
func (h *held) fromFirstMessage() []journal.Record {
	if first := slices.IndexFunc(h.records, func(r journal.Record) bool { return r.Kind == journal.KindMessage }); first >= 0 {
		return h.from(first)
	}
	return nil
}
