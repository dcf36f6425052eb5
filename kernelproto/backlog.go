package kernelproto

import (
	"strconv"
	"strings"
	"time"
)

const (
	// fullQueue is the fewest unread messages at which ZeroMQ drops what a kernel publishes:
	// it queues 1,000 for a subscriber, and learns what was read in steps of 500.
	fullQueue = 500
	// tailSilence is how long nothing must follow a full queue before its end may have been dropped.
	tailSilence = 100 * time.Millisecond
)

// backlog notices what a kernel drops for a subscriber that has fallen behind.
//
// ipykernel numbers its messages, but replies to other clients take numbers too. So a skipped
// number counts only after a message that was sent while our queue may have been full.
type backlog struct {
	arrivals [fullQueue]time.Time // a ring
	received int
	ahead    time.Duration // how far the kernel's clock is known to be ahead of ours
	full     bool          // when the last message was sent
	series   string
	number   uint64 // the highest in the series
}

// observe reports whether messages may be missing just before this one.
func (b *backlog) observe(m *Message) (gap bool) {
	wasFull := b.full
	slot := &b.arrivals[b.received%fullQueue]
	b.received++
	if !m.Header.Date.IsZero() {
		b.ahead = max(b.ahead, m.Header.Date.Sub(m.Received))
		b.full = slot.After(m.Header.Date.Add(-b.ahead))
	}
	*slot = m.Received

	series, number, numbered := splitID(m.Header.ID)
	switch {
	case !numbered: // nothing shows where the gap is, so it goes where the queue or the request ends
		return wasFull && (!b.full || m.Header.Type == "status")
	case series != b.series: // as from a forked process
		b.series, b.number = series, number
		return wasFull
	}
	expected := b.number + 1
	if m.Header.Type == "status" && strings.Contains(string(m.Content), "idle") {
		expected++ // for the reply
	}
	b.number = max(b.number, number)
	return wasFull && number > expected
}

// splitID takes apart jupyter_client's session_pid_number.
func splitID(id string) (series string, number uint64, ok bool) {
	i := strings.LastIndexByte(id, '_')
	number, err := strconv.ParseUint(id[i+1:], 10, 64)
	return id[:i+1], number, i > 0 && err == nil
}

// watchBacklog takes each IOPub message before it is handed over, under c.events.
func (c *Client) watchBacklog(m *Message) {
	if m.Header.Session == "" && c.backlog.series != "" { // a server's own, which has no place in the kernel's series
		return
	}
	if c.backlog.observe(m) {
		c.doubt()
		c.noteGap()
	}
	if c.backlog.full && c.tailTimer == nil {
		c.awaitTail()
	}
}

// awaitTail covers a loss that no later message reveals, such as the end of a cell.
func (c *Client) awaitTail() {
	received := c.backlog.received
	c.tailTimer = time.AfterFunc(tailSilence, func() {
		c.events.Lock()
		defer c.events.Unlock()
		switch c.tailTimer = nil; {
		case !c.backlog.full:
		case c.backlog.received != received:
			c.awaitTail()
		default:
			c.doubt()
		}
	})
}

// doubt forgets whether a cell is running.
func (c *Client) doubt() {
	c.update(func() {
		c.status.Overruns, c.status.Behind = c.status.Overruns+1, false
		c.activity = activity{}
	})
}

func (c *Client) noteGap() {
	if c.options.OnGap != nil {
		c.options.OnGap()
	}
}
