package ipynb

import "fmt"

// RepeatedKey is the Detail of a Defect that readers settle in different ways.
const RepeatedKey = "a repeated key"

// defects keeps each kind of defect once, with its first place.
type defects struct {
	list     []Defect
	lastCell []int // for each of list
}

func (d *defects) add(detail string, cell, offset int) {
	for i := range d.list {
		if d.list[i].Detail != detail {
			continue
		}
		if cell != 0 && d.lastCell[i] != cell && d.list[i].Cell != 0 {
			d.list[i].Others++
			d.lastCell[i] = cell
		}
		return
	}
	d.list = append(d.list, Defect{Detail: detail, Cell: cell, Offset: offset})
	d.lastCell = append(d.lastCell, cell)
}

// keysAreKnown is false for old formats, whose writers were free with keys, and for newer ones, which may add some.
func (r *reader) keysAreKnown(format int) bool {
	return format == knownMajor && r.minor <= knownMinor
}

func (r *reader) findTopDefects(format int) {
	add := func(detail string) { r.defects.add(detail, 0, 0) }
	switch {
	case r.major == 0:
		add(`no "nbformat"`)
	case format > knownMajor:
		add(fmt.Sprintf("format %d, which is newer than format %d", format, knownMajor))
	case format == knownMajor && r.minor > knownMinor:
		add(fmt.Sprintf("format %d.%d, which is newer than format %d.%d", format, r.minor, knownMajor, knownMinor))
	case format > 2 && r.seen&keyMinor == 0:
		add(`no "nbformat_minor"`)
	}
	switch {
	case format >= knownMajor && r.seen&keyWorksheets != 0:
		add(`"worksheets" in a format that has none`)
	case format < knownMajor && r.seen&keyWorksheets == 0:
		add(`no "worksheets"`)
	}
	if r.seen&keyMetadata == 0 {
		add(`no "metadata"`)
	}
	if r.strayKey != 0 && r.keysAreKnown(format) {
		r.defects.add("a stray key at the top level", 0, r.strayKey)
	}
}

func (r *reader) findCellDefects(format int) {
	ids := make(map[string]*Cell)
	for i := range r.cells {
		cell, notes := &r.cells[i], &r.notes[i]
		check := func(wrong bool, detail string) {
			if wrong {
				r.defects.add(detail, cell.Number, cell.start)
			}
		}
		has := func(keys keySet) bool { return notes.seen&keys != 0 }
		_, known := notes.cellType(format)
		check(!known, "a cell of no known type")
		if !known || format < knownMajor {
			continue
		}
		check(!has(keySource), `a cell without "source"`)
		check(!has(keyMetadata), `a cell without "metadata"`)
		stray := keyOther | keyInput | keyPromptNumber
		if cell.Type == Code {
			stray |= keyAttachments
			check(!has(keyCount), `a code cell without "execution_count"`)
			check(!has(keyOutputs), `a code cell without "outputs"`)
			check(notes.oddCount, "an execution count that is not a whole number")
		} else {
			check(has(keyCount|keyOutputs), "a count or outputs on a cell that is not code")
		}
		check(has(stray) && r.keysAreKnown(format), "a stray key in a cell")

		// Ids came with 4.5, but editors put them in older files every day.
		switch {
		case !has(keyID):
			check(format == knownMajor && r.minor >= 5, "a cell without an id")
		case !validID(notes.id):
			check(true, "a cell id that is not valid")
		default:
			first, repeated := ids[notes.id]
			if check(repeated, "a repeated cell id"); repeated {
				first.ID = ""
			} else {
				cell.ID, ids[notes.id] = notes.id, cell
			}
		}
	}
}

func validID(id string) bool {
	for _, c := range []byte(id) {
		if c|0x20-'a' > 25 && c-'0' > 9 && c != '-' && c != '_' {
			return false
		}
	}
	return id != "" && len(id) <= 64
}
