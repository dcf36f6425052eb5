package tool

import (
	"context"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/tool/document"
)

// answerPoll is how often the queue is read for an answer that another process has stored.
const answerPoll = 100 * time.Millisecond

// tabQuestions are the waiting requests that this process has put to a tab. The tab's answer goes to
// the queue, like a terminal's or the panel's, so whichever comes first wins.
type tabQuestions struct {
	mu      sync.Mutex
	settled map[string]chan struct{} // by request; closed when it no longer waits
	asking  sync.WaitGroup
}

// askTab returns a channel that is closed once the request has been answered, anywhere, or has expired.
// The question outlives the call.
func (r *Registry) askTab(d *document.Document, queue *approvals.Queue, request approvals.Request, cells []string, runs bool) <-chan struct{} {
	q := &r.tabQuestions
	q.mu.Lock()
	defer q.mu.Unlock()
	if settled, asked := q.settled[request.ID]; asked {
		return settled
	}
	settled := make(chan struct{})
	q.settled[request.ID] = settled
	ctx, withdraw := context.WithCancel(r.life)

	code := approvals.Visible(request.Code)
	request.Code = ""
	question := lab.Question{ID: request.ID, Text: approvals.Visible(request.Question()), Code: code, Always: request.StandingOffer(), Cells: cells}
	question.NoRun = !runs || code == ""
	q.asking.Go(func() {
		answer, err := d.Ask(ctx, question)
		if err != nil {
			return // a terminal or the panel can still answer
		}
		defer withdraw()
		decide := queue.Deny
		switch answer {
		case lab.AllowOnce:
			decide = queue.Approve
		case lab.AllowAlways:
			decide = queue.ApproveAlways
		}
		if queue.IsWaiting(request.ID) {
			_, _ = decide(request.ID) // it fails if another answer was first
		}
	})
	q.asking.Go(func() {
		defer withdraw()
		for pause.For(ctx, answerPoll); ctx.Err() == nil && queue.IsWaiting(request.ID); {
			pause.For(ctx, answerPoll)
		}
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.settled, request.ID)
		close(settled)
	})
	return settled
}

// tabToAsk returns the call's notebook if a tab has it open, or else nil.
func (c *Call) tabToAsk(ctx context.Context) *document.Document {
	d := c.document
	if d == nil && c.target != nil {
		ctx, cancel := context.WithTimeout(ctx, ReadTimeout/2)
		defer cancel()
		d = c.locator().OfKernel(c.target)
		_ = d.FindTab(ctx) // without one, there are other ways to ask
	}
	if d == nil || !d.InTab() {
		return nil
	}
	return d
}

// await waits for the host or the tab, whichever answers first.
func await(ctx context.Context, caller Caller, question *Question) *Reply {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-question.settled:
			cancel()
		case <-ctx.Done():
		}
	}()
	if question.forHost {
		return caller.Ask(ctx, question)
	}
	if caller.Progress != nil {
		caller.Progress("Waiting for the user's approval in the notebook")
	}
	pause.For(ctx, question.wait)
	return &Reply{Ticket: question.Ticket, Answer: Unanswered, waited: true}
}
