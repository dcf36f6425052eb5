package ipynb

import (
	"bytes"
	"strings"
	"sync"
	"unsafe"
)

// A long text is searched in windows that overlap, so that none of it is missed and little is in memory.
const (
	windowSize    = 256 << 10
	windowOverlap = 8 << 10
)

// TextSearch goes through the text of outputs with one small buffer. Its zero value is ready to use.
type TextSearch struct {
	buffer   []byte
	origin   pieces // where the window starts
	verbatim int    // the window's offset, if it is the file's own bytes; else 0

	trace  pieces // how far Offset has come
	traced int    // the length of the text before the current piece of trace
}

// Each calls visit with every text of an output, in windows; images and other encoded data are left out.
// What starts at or after limit belongs to the next window, and is there as context only.
// The text is overwritten once visit returns, so visit must keep no part of it.
func (t *TextSearch) Each(o Output, visit func(text string, limit int)) {
	buffer := searchBuffers.Get().(*[]byte)
	t.buffer = *buffer
	for p := range o.parts {
		switch {
		case !holdsText(p.name):
		case p.isText && t.decodeWhole(p.multiline, o.data):
			visit(view(t.buffer), len(t.buffer))
		case p.isText:
			t.eachDecoded(p.pieces(o.data), visit)
		default:
			t.verbatim = p.start
			visit(view(o.data[p.start:p.end]), p.end-p.start)
		}
	}
	*buffer, t.buffer = t.buffer, nil
	searchBuffers.Put(buffer)
}

var searchBuffers = sync.Pool{New: func() any { return new([]byte) }}

// decodeWhole makes one window of a text, if it fits there and is of the common kind.
func (t *TextSearch) decodeWhole(m multiline, data []byte) (ok bool) {
	if m.end-m.start >= windowSize {
		return false
	}
	t.origin, t.verbatim, t.traced = m.pieces(data), 0, -1
	t.buffer, ok = m.appendCommon(t.buffer[:0], data)
	return ok
}

func holdsText(name string) bool {
	return !strings.Contains(name, "/") || strings.HasPrefix(name, "text/") ||
		strings.HasSuffix(name, "json") || strings.HasSuffix(name, "javascript") || strings.HasPrefix(name, "application/vnd.databricks")
}

// view spares a copy of every output's text, which would cost more than searching it.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (t *TextSearch) eachDecoded(p pieces, visit func(text string, limit int)) {
	t.verbatim = 0
	for more := true; more; {
		t.origin, t.buffer = p, t.buffer[:0]
		t.takeLines(&p)
		for more && len(t.buffer) < windowSize {
			if more = p.next(); more {
				t.buffer = append(t.buffer, p.bytes()...)
			}
		}
		limit := len(t.buffer)
		if more {
			// The next window starts at a line, if one is near.
			for extra := 0; extra < windowOverlap && p.next(); extra += len(p.bytes()) {
				t.buffer = append(t.buffer, p.bytes()...)
				if p.bytes()[0] == '\n' {
					break
				}
			}
			limit = len(t.buffer)
			for ahead := p; len(t.buffer) < limit+windowOverlap && ahead.next(); {
				t.buffer = append(t.buffer, ahead.bytes()...)
			}
		}
		t.traced = -1
		visit(view(t.buffer), limit)
	}
}

// takeLines fills most of a window with whole strings of a list, which is faster than by pieces.
func (t *TextSearch) takeLines(p *pieces) {
	for !p.separate && (!p.inside || p.pos == p.close) && p.pos < p.end {
		start := p.pos
		if p.inside {
			start++
		}
		// A line break of the file is never inside a string.
		length := bytes.LastIndexByte(p.data[start:min(p.end, start+windowSize-len(t.buffer))], '\n')
		if length <= 0 {
			return
		}
		var ok bool
		if t.buffer, ok = (multiline{start: start, end: start + length}).appendCommon(t.buffer, p.data); !ok {
			return
		}
		p.pos, p.inside = start+length, false
	}
}

// Offset returns the place in the decoded file of a byte of the text being visited.
// Asking in rising order takes linear time in all.
func (t *TextSearch) Offset(index int) int {
	if t.verbatim != 0 {
		return t.verbatim + index
	}
	if t.traced < 0 || index < t.traced {
		t.trace, t.traced = t.origin, 0
		t.trace.next()
	}
	for index >= t.traced+len(t.trace.bytes()) {
		t.traced += len(t.trace.bytes())
		if !t.trace.next() {
			break
		}
	}
	if t.trace.run == nil {
		return t.trace.offset
	}
	return t.trace.offset + index - t.traced
}

// Metadata returns the JSON of a cell's metadata, or for 0 of the notebook's, and its offset in the decoded file.
func (d *Document) Metadata(cell int) (json string, offset int) {
	place := d.metadata
	if cell > 0 {
		place = d.Cells[cell-1].metadata
	}
	return view(d.text[place.start:place.end]), int(place.start)
}
