// Package capture folds a kernel's IOPub messages into a bounded history: a list of runs,
// with their widgets in their present state, and the newest images.
//
// It only listens. What it holds depends on nothing but the calls made to it, and ids are hashes of
// what the kernel sent, so two programs that receive the same messages agree. Malformed content is skipped.
// Past a limit the oldest runs and images are dropped and counted, and long text loses its middle.
//
// The exported API is stable: a program written against it keeps working in later releases.
// The limits may be tuned.
package capture

import (
	"sync"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// History is what one kernel has run and shown. It is safe for concurrent use.
type History struct {
	mu      sync.Mutex
	state   state
	changed chan struct{} // nil while nobody waits
}

// New returns an empty History.
func New() *History { return &History{} }

// Add folds in one IOPub message, and ignores those of other channels.
// It may keep m.Content, which must not be modified afterwards.
func (h *History) Add(m *kernelproto.Message) {
	if m == nil || m.Channel != kernelproto.IOPub && m.Channel != "" {
		return
	}
	h.update(func(s *state) bool { return s.add(m) })
}

// Restarted marks everything so far as from before a restart, and unfinished runs as lost.
func (h *History) Restarted() { h.update((*state).restart) }

// Disconnected marks unfinished runs as lost. One that sends output again carries on.
func (h *History) Disconnected() { h.update((*state).disconnect) }

// Recover adds cells that the kernel remembers but that ran unobserved. It reads their Count, Code,
// Output, Result, Error and Status. A cell that was observed is not added again, and one whose start
// was missed gets its code and count, as one with an unknown status gets its outcome. Calling it again with the same cells changes nothing.
func (h *History) Recover(cells []Run) {
	h.update(func(s *state) bool { return s.recoverCells(cells) })
}

func (h *History) update(change func(*state) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !change(&h.state) {
		return
	}
	h.state.evict()
	if h.changed != nil {
		close(h.changed)
		h.changed = nil
	}
}

// Changed returns a channel that is closed at the next change. Take it before reading, to miss none.
func (h *History) Changed() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed == nil {
		h.changed = make(chan struct{})
	}
	return h.changed
}

// Runs returns copies of the kept runs, oldest first.
func (h *History) Runs() []Run {
	h.mu.Lock()
	defer h.mu.Unlock()
	runs := make([]Run, len(h.state.Runs))
	for i, r := range h.state.Runs {
		runs[i] = h.state.export(r)
		for _, img := range h.state.Images {
			if img.RunID == r.ID {
				runs[i].ImageIDs = append(runs[i].ImageIDs, img.ID)
			}
		}
	}
	return runs
}

// Images returns copies of the kept images in display order, in which an updated one keeps its place.
func (h *History) Images() []Image {
	h.mu.Lock()
	defer h.mu.Unlock()
	images := make([]Image, len(h.state.Images))
	for i, img := range h.state.Images {
		images[i] = img.export()
	}
	return images
}

// Summary returns the counters, without copying any text.
func (h *History) Summary() Summary {
	h.mu.Lock()
	defer h.mu.Unlock()
	return Summary(h.state.storedSummary)
}

// RunsAfter counts the kept runs whose Seq is greater than seq. Recovered runs do not count.
func (h *History) RunsAfter(seq uint64) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	n := 0
	for _, r := range h.state.Runs {
		if r.Seq > seq && !r.Recovered {
			n++
		}
	}
	return n
}
