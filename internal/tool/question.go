package tool

import (
	"crypto/rand"
	"maps"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
)

// Question is what the host must ask the user before the call is repeated with a Reply.
type Question struct {
	Ticket string
	Text   string
	// Always words the offer of a standing approval, or is "" if there is none.
	Always string

	forHost bool            // otherwise only a tab can answer
	settled <-chan struct{} // closed when it has been answered elsewhere; nil if no tab has it
	wait    time.Duration
}

func (q *Question) Error() string { return "the user must be asked" }

// Answer is what came of a Question.
type Answer int

// The answers.
const (
	Refused Answer = iota
	// Unanswered is a host's cancel or failure, which is not the user's refusal.
	Unanswered
	AllowOnce
	AllowAlways
)

// Reply is the answer to the Question that had this Ticket.
type Reply struct {
	Ticket string
	Answer Answer

	waited bool // for the tab, in vain or not
}

// tickets are the Questions that are still open.
type tickets struct {
	mu   sync.Mutex
	open map[string]ticket
}

type ticket struct {
	tool, digest string
	request      string // its id in the queue, if it was put to a tab too
	expires      time.Time
}

func (t *tickets) issue(issued ticket) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]ticket{}
	}
	maps.DeleteFunc(t.open, func(_ string, old ticket) bool { return time.Now().After(old.expires) })
	id := rand.Text()
	issued.expires = time.Now().Add(approvals.Lifetime)
	t.open[id] = issued
	return id
}

// isForOther reports whether the ticket is open for another tool, as when one calls another.
func (t *tickets) isForOther(id, tool string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, issued := t.open[id]
	return issued && found.tool != tool
}

func (t *tickets) redeem(id string) (found ticket, valid bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, issued := t.open[id]
	delete(t.open, id)
	return found, issued && time.Now().Before(found.expires)
}
