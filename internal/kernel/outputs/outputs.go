// Package outputs folds IOPub messages into the outputs that Jupyter would save in a notebook.
package outputs

import (
	"bytes"
	"maps"
	"slices"
	"sync"

	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// minStream is what a stream that has been let in may always hold.
	minStream = 1 << 10
	// errorReserve lets a cell that filled its room still show why it failed.
	errorReserve = 256 << 10
	maxCaptures  = 1000

	incompleteNote = "[kerneltap: some output of this cell was too much to keep, or was lost]\n"
)

// Limits bounds the bytes that a Collector keeps.
type Limits struct {
	Stream int // of one run of stdout or stderr; the middle is dropped
	Cell   int // later outputs are dropped
	Total  int
}

// DefaultLimits is more than Jupyter can show with ease.
var DefaultLimits = Limits{Stream: 1 << 20, Cell: 8 << 20, Total: 32 << 20}

// Collector keeps the outputs of execute requests, by the request's message id. A request need not be
// announced, since its output can arrive before its sender has the id. It is safe for concurrent use.
type Collector struct {
	limits Limits

	mu       sync.Mutex
	cells    map[string]*cell
	size     int
	changed  map[string]bool
	captures map[string]string // the request whose output an Output widget takes, by comm id
}

type cell struct {
	count     int
	items     []item
	size      int
	clearNext bool // clear_output(wait=True)
	dropped   bool
}

type item struct {
	Output
	displayID string
	stream    *stream
}

// New returns an empty Collector.
func New(limits Limits) *Collector {
	return &Collector{limits: limits, cells: map[string]*cell{}, changed: map[string]bool{}, captures: map[string]string{}}
}

// Add takes the next IOPub message.
func (c *Collector) Add(m *kernelproto.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Header.Type {
	case "comm_msg", "comm_close":
		c.trackCapture(m)
	case Stream, Display, Result, Error, "update_display_data", "clear_output", "execute_input":
		c.fold(m)
	}
}

func (c *Collector) fold(m *kernelproto.Message) {
	request := m.Parent.ID
	next, wait, err := decode(m)
	if err != nil {
		c.lose(request)
		return
	}
	if next.displayID != "" {
		c.update(next)
	}
	if m.Parent.Type != "execute_request" || m.Header.Type == "update_display_data" || c.captured(request) {
		return
	}
	target := c.open(request)
	switch {
	case m.Header.Type == "execute_input":
		target.count = next.Count
	case m.Header.Type == "clear_output" && wait:
		target.clearNext = true
	case m.Header.Type == "clear_output":
		c.clear(target)
	default:
		if target.clearNext {
			c.clear(target)
		}
		c.append(target, next)
	}
}

func (c *Collector) open(request string) *cell {
	if c.cells[request] == nil {
		c.cells[request] = &cell{}
	}
	c.changed[request] = true
	return c.cells[request]
}

func (c *Collector) clear(target *cell) {
	c.grow(target, -target.size)
	target.items, target.clearNext, target.dropped = nil, false, false
}

func (c *Collector) grow(target *cell, size int) {
	target.size += size
	c.size += size
}

func (c *Collector) room(target *cell) int {
	return min(c.limits.Cell-target.size, c.limits.Total-c.size)
}

func (c *Collector) append(target *cell, next item) {
	room, text := c.room(target), next.Text
	next.Text = ""
	if next.Type == Error {
		room += errorReserve
	}
	last := len(target.items) - 1
	if next.Type != Stream || last < 0 || target.items[last].Type != Stream || target.items[last].Name != next.Name {
		if next.size() > room {
			target.dropped = true
			return
		}
		if next.Type == Stream {
			next.stream = &stream{}
		}
		target.items = append(target.items, next)
		c.grow(target, next.size())
		last++
	}
	if s := target.items[last].stream; s != nil {
		before := len(s.text)
		s.writeWithin(text, max(min(c.limits.Stream, before+room), before, minStream))
		c.grow(target, len(s.text)-before)
	}
}

// update changes every display with this id, in any cell. A new display of the same id does so too.
func (c *Collector) update(next item) {
	for request, target := range c.cells {
		for i, old := range target.items {
			if old.displayID != next.displayID {
				continue
			}
			updated := old
			updated.Data, updated.Metadata = next.Data, next.Metadata
			c.changed[request] = true
			if more := updated.size() - old.size(); more > max(c.room(target), 0) {
				target.dropped = true
			} else {
				target.items[i] = updated
				c.grow(target, more)
			}
		}
	}
}

// trackCapture follows the msg_id of Output widgets: while it is set, that request's output is theirs.
func (c *Collector) trackCapture(m *kernelproto.Message) {
	if m.Header.Type == "comm_msg" && !bytes.Contains(m.Content, []byte(`"msg_id"`)) {
		return
	}
	var comm struct {
		ID   string `json:"comm_id"`
		Data struct {
			State struct {
				Request *string `json:"msg_id"`
			} `json:"state"`
		} `json:"data"`
	}
	_ = m.Decode(&comm) // other comms have other shapes
	switch request := comm.Data.State.Request; {
	case m.Header.Type == "comm_close" || request != nil && *request == "":
		delete(c.captures, comm.ID)
	case request != nil && len(c.captures) < maxCaptures:
		c.captures[comm.ID] = *request
	}
}

func (c *Collector) captured(request string) bool {
	for _, taken := range c.captures {
		if taken == request {
			return true
		}
	}
	return false
}

// Lose notes that a message for this request was skipped or lost.
func (c *Collector) Lose(request string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lose(request)
}

func (c *Collector) lose(request string) { c.open(request).dropped = true }

// Cell returns what a request has produced so far.
func (c *Collector) Cell(request string) Cell {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.cells[request]
	if kept == nil {
		return Cell{}
	}
	result := Cell{Count: kept.count, Incomplete: kept.dropped}
	for _, item := range kept.items {
		if item.stream != nil {
			item.Text = item.stream.String()
			result.Incomplete = result.Incomplete || item.stream.cut > 0
		}
		result.Updatable = result.Updatable || item.displayID != ""
		result.Outputs = append(result.Outputs, item.Output)
	}
	if kept.dropped {
		result.Outputs = append(result.Outputs, Output{Type: Stream, Name: "stderr", Text: incompleteNote})
	}
	return result
}

// Changed returns the requests whose Cell may have changed since the last call. A later cell can update an earlier one's display.
func (c *Collector) Changed() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer clear(c.changed)
	return slices.Sorted(maps.Keys(c.changed))
}

// Forget frees a request's outputs.
func (c *Collector) Forget(request string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if kept := c.cells[request]; kept != nil {
		c.size -= kept.size
	}
	delete(c.cells, request)
	delete(c.changed, request)
}
