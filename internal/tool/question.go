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
}

// tickets are the Questions that are still open.
type tickets struct {
	mu   sync.Mutex
	open map[string]ticket
}

type ticket struct {
	digest  string
	expires time.Time
}

func (t *tickets) issue(digest string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]ticket{}
	}
	maps.DeleteFunc(t.open, func(_ string, old ticket) bool { return time.Now().After(old.expires) })
	id := rand.Text()
	t.open[id] = ticket{digest, time.Now().Add(approvals.Lifetime)}
	return id
}

func (t *tickets) redeem(id string) (digest string, valid bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, issued := t.open[id]
	delete(t.open, id)
	return found.digest, issued && time.Now().Before(found.expires)
}
