package ipynb

import (
	"bytes"
	"math"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/textfile"
)

// Bounds on what is kept for each part, so that a file of tiny parts cannot multiply its size in memory.
const (
	maxCells   = 50_000
	maxOutputs = 500_000
	maxTags    = 16
)

// The newest format whose keys are known.
const (
	knownMajor = 4
	knownMinor = 5
)

// reader holds what is learnt of a file until its end, since keys come in any order.
type reader struct {
	scanner
	refusal  error
	outputs  int    // in all cells so far
	texts    []span // the long ones of those outputs
	notes    []cellNotes
	cells    []Cell
	metadata metadata
	cell     int // the number of the cell being read, or 0
	defects  defects

	major, minor int
	seen         keySet
	firstKeys    []string // of the top level, to tell what other JSON this is
	strayKey     int
}

// cellList is where cells gather, to be copied out once their number is known.
type cellList struct {
	cells []Cell
	notes []cellNotes
}

var cellLists = sync.Pool{New: func() any { return new(cellList) }}

// Read parses a notebook. The Document refers to data, which must not change afterwards.
// An error wraps ErrNotNotebook, ErrInvalidJSON or ErrTooLarge, and never quotes the file.
func Read(data []byte) (*Document, error) {
	if err := refuseBinary(data); err != nil {
		return nil, err
	}
	text, encoding, err := textfile.Decode(data)
	if err != nil {
		return nil, refuse(ErrInvalidJSON, "%v", err)
	}
	if len(text) > math.MaxInt32 {
		return nil, refuse(ErrTooLarge, "the file is larger than 2 GiB; clear its outputs")
	}
	doc := &Document{text: text}
	doc.places.singleBytes = !utf8.Valid(text)
	lists := cellLists.Get().(*cellList)
	defer cellLists.Put(lists)
	r := reader{scanner: scanner{data: text}, cells: lists.cells, notes: lists.notes}
	defer func() {
		clear(r.cells) // or they would keep the file in memory
		clear(r.notes)
		lists.cells, lists.notes = r.cells[:0], r.notes[:0]
	}()
	if r.peek() != '{' {
		return nil, doc.refuseNonObject()
	}
	if !encoding.Plain() {
		r.defects.add(encodingDefect(encoding), 0, 0)
	}
	if doc.places.singleBytes {
		r.defects.add("bytes that are not UTF-8 (read as Latin-1)", 0, 0)
	}
	r.readTop()
	if r.peek(); r.pos < len(text) {
		r.fail("more text follows the end of the JSON")
	}
	switch {
	case r.refusal != nil:
		return nil, r.refusal
	case r.err != nil:
		return nil, doc.refuseSyntax(r.err)
	}
	if err := r.finish(doc); err != nil {
		return nil, err
	}
	return doc, nil
}

func encodingDefect(encoding textfile.Encoding) string {
	if encoding.Name == textfile.UTF8 {
		return "a byte order mark"
	}
	return encoding.Name + " instead of UTF-8"
}

// stop ends the reading with a refusal, unless the JSON has already failed.
func (r *reader) stop(err error) {
	if r.err == nil {
		r.refusal = err
		r.fail("")
	}
}

// members calls read for each member of an object; read consumes the value.
// Any other value is skipped, and gives false.
func (r *reader) members(read func(key []byte)) bool {
	if r.peek() != '{' {
		r.skip()
		return false
	}
	var earlier [24][]byte // repeats are looked for among the first keys only, to stay linear
	n := 0
	for more := r.open('}'); more; more = r.next('}') {
		offset := r.pos
		key := r.name()
		for _, other := range earlier[:n] {
			if bytes.Equal(key, other) {
				r.defects.add(RepeatedKey, r.cell, offset)
			}
		}
		if n < len(earlier) {
			earlier[n] = key
			n++
		}
		r.peek()
		read(key)
		if r.nonFinite != 0 {
			r.defects.add("NaN or Infinity, which JSON does not allow", r.cell, r.nonFinite)
			r.nonFinite = 0
		}
	}
	return true
}

// elements is members for an array.
func (r *reader) elements(read func()) bool {
	if r.peek() != '[' {
		r.skip()
		return false
	}
	for more := r.open(']'); more; more = r.next(']') {
		read()
	}
	return true
}

// integer reads a whole number, and gives 0 for anything else. It is exact unless it was
// written in another way, such as "3" or 3.0; null is an exact 0.
func (r *reader) integer() (n int, exact bool) {
	var text []byte
	c := r.peek()
	switch c {
	case '"':
		text = r.quoted()
	case '{', '[':
		r.skip()
	default:
		text = r.scalar()
	}
	if c == 'n' || len(text) > 32 {
		return 0, c == 'n'
	}
	if n, err := strconv.Atoi(string(text)); err == nil {
		return max(n, 0), c != '"' && n >= 0
	}
	if f, err := strconv.ParseFloat(string(text), 64); err == nil && f >= 0 && f < math.MaxInt32 {
		return int(f), false
	}
	return 0, false
}

func (r *reader) readTop() {
	r.members(func(key []byte) {
		if len(r.firstKeys) < 32 && len(key) < 32 {
			r.firstKeys = append(r.firstKeys, string(key))
		}
		offset, exact := r.pos, true
		switch string(key) {
		case "cells":
			r.readCellList(keyCells, r.readCells)
		case "worksheets":
			r.readCellList(keyWorksheets, r.readWorksheets)
		case "metadata":
			r.seen |= keyMetadata
			r.readMetadata()
		case "nbformat":
			r.major, exact = r.integer()
		case "nbformat_minor":
			r.seen |= keyMinor
			r.minor, exact = r.integer()
		default:
			r.strayKey = offset
			r.skip()
		}
		if !exact {
			r.defects.add("a format number that is not an integer", 0, offset)
		}
	})
}

// readCellList lets the last list of cells win, as Jupyter does, unless that would hide every cell.
func (r *reader) readCellList(key keySet, read func()) {
	cells, notes := r.cells, r.notes
	r.cells, r.notes = cells[len(cells):], notes[len(notes):]
	r.seen |= key
	read()
	if len(r.cells) == 0 {
		r.cells, r.notes = cells, notes
	}
}

func (r *reader) readWorksheets() {
	ok := r.elements(func() {
		found := false
		r.members(func(key []byte) {
			if string(key) != "cells" {
				r.skip()
				return
			}
			found = true
			r.readCells()
		})
		if !found {
			r.defects.add(`a worksheet without "cells"`, 0, 0)
		}
	})
	if !ok {
		r.stop(refuse(ErrNotNotebook, `this is JSON, but its "worksheets" is not a list; %s`, giveNotebook))
	}
}

func (r *reader) readCells() {
	if !r.elements(r.readCell) {
		r.stop(refuse(ErrNotNotebook, `this is JSON, but its "cells" is not a list; %s`, giveNotebook))
	}
}

// finish fills in what depends on the format and the metadata.
func (r *reader) finish(doc *Document) error {
	if err := r.refuseShape(); err != nil {
		return err
	}
	if doc.Format = r.major; doc.Format == 0 {
		doc.Format = knownMajor
		if r.seen&keyCells == 0 {
			doc.Format = 3
		}
	}
	doc.Minor = r.minor
	r.metadata.describe(doc, &r.defects)
	doc.Cells = r.cells
	for i := range doc.Cells {
		r.finishCell(doc, &doc.Cells[i], &r.notes[i])
	}
	r.findTopDefects(doc.Format)
	r.findCellDefects(doc.Format)
	doc.Cells, doc.Defects = append([]Cell(nil), r.cells...), r.defects.list
	return nil
}
