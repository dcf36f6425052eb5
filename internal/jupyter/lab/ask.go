package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	// A page takes down a question that is not repeated, so that none outlives its asker.
	askRepeat     = 2 * time.Second
	noticeTimeout = time.Second
)

// Ask names no page, so that the question comes back after a reload. The answer goes to a random ID,
// never to the Question's, which the agent knows.
func (t *tab) Ask(ctx context.Context, question Question) (Answer, error) {
	request := message{Op: "ask", ID: rand.Text(), Path: t.path, Body: bodyOf(question)}
	replies, stop := t.bus.listen(request.ID)
	defer stop()
	defer t.bus.notify(ctx, message{Op: "withdraw", ID: request.ID})
	for {
		news := t.bus.nextNews()
		sending, cancel := context.WithTimeout(ctx, lease)
		_, err := t.bus.send(sending, request)
		cancel()
		if server.IsRefusal(err) || errors.Is(err, errClosed) {
			return "", errGone
		}
		if err != nil {
			news = nil
		}
		select {
		case reply := <-replies:
			var answer Answer
			if reply.decode(&answer) == nil && (answer == AllowOnce || answer == Denied || answer == AllowAlways && question.Always != "") {
				return answer, nil
			}
		case <-news:
		case <-time.After(askRepeat):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// notify sends what pages can do without, even if ctx has ended.
func (b *bus) notify(ctx context.Context, m message) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noticeTimeout)
	defer cancel()
	m.Protocol, m.Agent = protocol, b.agent
	_ = b.emit(ctx, m)
}
