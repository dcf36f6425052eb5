package ipynb

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"sync"
)

// Region is a span of one line of the file. Lines and columns count from 1, columns in
// UTF-16 code units, and EndColumn is just past the end.
type Region struct {
	Line, Column, EndColumn int
}

// markEvery is the distance between known positions, and so the most that one look-up reads.
const markEvery = 2048

// places holds the indexes behind regions. Each is built when first needed.
type places struct {
	singleBytes bool // the file is not UTF-8, so each byte is a character

	mu      sync.Mutex
	newline byte
	marks   []position // of every markEvery-th byte
	lines   map[int][]span
}

// position counts from 0.
type position struct{ line, column int32 }

type span struct{ start, end int32 }

// Region returns where a line of a cell's source is in the file, without its quotes and line ending.
// For a line that the cell does not have, it returns the start of the cell.
func (d *Document) Region(cell, line int) (Region, bool) {
	if cell < 1 || cell > len(d.Cells) || d.text == nil {
		return Region{}, false
	}
	lines := d.sourceLines(cell)
	if line < 1 || line > len(lines) {
		return d.region(d.Cells[cell-1].start, d.Cells[cell-1].start+1), true
	}
	return d.region(int(lines[line-1].start), int(lines[line-1].end)), true
}

// RegionAt returns the region of the character at an offset of the decoded file.
func (d *Document) RegionAt(offset int) (Region, bool) {
	if offset < 0 || offset >= len(d.text) {
		return Region{}, false
	}
	return d.region(offset, offset), true
}

func (d *Document) region(start, end int) Region {
	line, column := d.position(start)
	endLine, endColumn := d.position(end)
	if endLine != line || endColumn <= column {
		endColumn = column + 1
	}
	return Region{line, column, endColumn}
}

// sourceLines returns the span of each line of a cell. A line that is spread over several
// lines of the file gets its first part.
func (d *Document) sourceLines(cell int) []span {
	d.places.mu.Lock()
	defer d.places.mu.Unlock()
	if lines, ok := d.places.lines[cell]; ok {
		return lines
	}
	var lines []span
	open := false // the last of lines has not ended
	p := d.Cells[cell-1].source.pieces(d.text)
	for p.unixLines = true; p.next(); {
		if !open {
			lines = append(lines, span{int32(p.offset), int32(p.offset)})
		}
		last := &lines[len(lines)-1]
		if open = p.bytes()[0] != '\n'; open && p.offset-int(last.end) <= len(`", "`) && !bytes.ContainsAny(d.text[last.end:p.offset], "\r\n") {
			last.end = int32(p.pos)
		}
	}
	if d.places.lines == nil {
		d.places.lines = make(map[int][]span)
	}
	d.places.lines[cell] = lines
	return lines
}

// position returns the line and column of an offset, which may be the end of the file.
func (d *Document) position(offset int) (line, column int) {
	p := &d.places
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.marks == nil {
		p.marks, p.newline = []position{{}}, '\n'
		if bytes.IndexByte(d.text, '\n') < 0 {
			p.newline = '\r'
		}
	}
	for n := len(p.marks); n <= offset/markEvery; n++ {
		p.marks = append(p.marks, p.after(p.marks[n-1], d.text[(n-1)*markEvery:n*markEvery]))
	}
	at := p.after(p.marks[offset/markEvery], d.text[offset-offset%markEvery:offset])
	return int(at.line) + 1, int(at.column) + 1
}

// after moves a position over some text.
func (p *places) after(at position, text []byte) position {
	if n := bytes.Count(text, []byte{p.newline}); n > 0 {
		at = position{line: at.line + int32(n)}
		text = text[bytes.LastIndexByte(text, p.newline)+1:]
	}
	if p.singleBytes {
		at.column += int32(len(text))
	} else {
		at.column += int32(utf16Length(text))
	}
	return at
}

// utf16Length counts code units by the first bytes of characters, so text may be cut anywhere.
func utf16Length(text []byte) int {
	n := len(text)
	for ; len(text) >= 8; text = text[8:] {
		if w := binary.LittleEndian.Uint64(text); w&highs != 0 {
			n += bits.OnesCount64(w&(w<<1)&(w<<2)&(w<<3)&highs) - bits.OnesCount64(w&^(w<<1)&highs)
		}
	}
	for _, c := range text {
		if c&0xC0 == 0x80 {
			n--
		} else if c >= 0xF0 {
			n++
		}
	}
	return n
}
