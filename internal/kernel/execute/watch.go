package execute

import (
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// maxSightings bounds how many of our requests a Watch remembers. Only the newest few are waited for.
const maxSightings = 32

// Watch follows requests on IOPub. It must be given each message after the History has had it.
type Watch struct {
	mu          sync.Mutex
	changed     chan struct{}
	ours        []sighting // oldest first
	ends        int        // execute_requests that the main shell has finished
	personEnded time.Time
}

// sighting is what IOPub has shown of one request.
type sighting struct {
	id      string
	started time.Time // as the History has it; zero until the code is announced
	heard   time.Time
	idle    bool
}

// NewWatch returns a Watch that has seen nothing.
func NewWatch() *Watch { return &Watch{changed: make(chan struct{})} }

// Observe takes one IOPub message.
func (w *Watch) Observe(m *kernelproto.Message) {
	ours := m.Parent.Username == kernelproto.Username
	if m.Parent.Type != "execute_request" || ours && !strings.HasSuffix(m.Parent.ID, string(kernelproto.Shell)) {
		return
	}
	var status struct {
		State string `json:"execution_state"`
	}
	idle := m.Header.Type == "status" && m.Decode(&status) == nil && status.State == "idle"
	announced := m.Header.Type == "execute_input"

	w.mu.Lock()
	defer w.mu.Unlock()
	if ours || m.Parent.Username == wire.CellUsername {
		seen := w.entry(m.Parent.ID)
		seen.heard, seen.idle = time.Now(), seen.idle || idle
		if announced {
			if seen.started = m.Header.Date; seen.started.IsZero() {
				seen.started = m.Received
			}
		}
	} else if idle {
		w.personEnded = time.Now()
	}
	if idle && m.Parent.Subshell == "" {
		w.ends++
	}
	if idle || announced {
		close(w.changed)
		w.changed = make(chan struct{})
	}
}

func (w *Watch) entry(id string) *sighting {
	for i := len(w.ours) - 1; i >= 0; i-- {
		if w.ours[i].id == id {
			return &w.ours[i]
		}
	}
	w.ours = append(w.ours[max(len(w.ours)+1-maxSightings, 0):], sighting{id: id})
	return &w.ours[len(w.ours)-1]
}

// of returns what is known of a request, and a channel that is closed when any request starts or ends.
func (w *Watch) of(id string) (sighting, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return *w.entry(id), w.changed
}

func (w *Watch) ended() (int, <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.ends, w.changed
}

func (w *Watch) sincePersonEnded() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Since(w.personEnded)
}
