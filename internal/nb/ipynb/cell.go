package ipynb

import "strings"

// keySet records which keys an object had.
type keySet uint16

const (
	keyCells keySet = 1 << iota
	keyWorksheets
	keyMinor
	keyMetadata
	keyType
	keyID
	keySource
	keyInput
	keyCount
	keyPromptNumber
	keyOutputs
	keyAttachments
	keyOther
)

// cellNotes is what a cell said that can only be judged at the end of the file.
type cellNotes struct {
	seen     keySet
	level    uint8 // of a heading
	oddCount bool
	typeName string
	id       string // "" if it is not a string
	language string
}

func (r *reader) readCell() {
	if len(r.cells) == maxCells {
		r.stop(refuse(ErrTooLarge, "the notebook has more than 50,000 cells; split it into several"))
		return
	}
	r.peek()
	r.cell = len(r.cells) + 1
	cell, notes := Cell{Number: r.cell, start: r.pos}, cellNotes{}
	r.members(func(key []byte) {
		switch string(key) {
		case "cell_type":
			notes.seen |= keyType
			notes.typeName = r.word()
		case "id":
			notes.seen |= keyID
			notes.id = r.word()
		case "source":
			notes.seen |= keySource
			r.readSource(&cell)
		case "input":
			notes.seen |= keyInput
			r.readSource(&cell)
		case "execution_count":
			notes.seen |= keyCount
			r.readCount(&cell, &notes)
		case "prompt_number":
			notes.seen |= keyPromptNumber
			r.readCount(&cell, &notes)
		case "outputs":
			notes.seen |= keyOutputs
			r.readOutputs(&cell)
		case "metadata":
			notes.seen |= keyMetadata
			cell.metadata.start = int32(r.pos)
			r.readCellMetadata(&cell, &notes)
			cell.metadata.end = int32(r.pos)
		case "attachments":
			notes.seen |= keyAttachments
			r.skip()
		case "level":
			notes.seen |= keyOther
			level, _ := r.integer()
			notes.level = uint8(min(level, 6))
		default:
			notes.seen |= keyOther
			r.skip()
		}
	})
	r.cells, r.notes, r.cell = append(r.cells, cell), append(r.notes, notes), 0
}

func (r *reader) readCount(cell *Cell, notes *cellNotes) {
	count, exact := r.integer()
	cell.Count, notes.oddCount = count, !exact
}

func (r *reader) readSource(cell *Cell) {
	source, ok := r.multiline()
	if r.err != nil {
		return
	}
	if !ok {
		if r.data[source.start] == '{' {
			r.stop(refuse(ErrNotNotebook, "the source of cell %d is an object, not text; fix the program that wrote this file", cell.Number))
		}
		r.defects.add("a source that is not text", cell.Number, source.start)
	}
	// Of "input" and "source" together, an empty one must not hide the other.
	if cell.source.end == 0 || source.end-source.start > len("null") || ok && source.end-source.start > len(`""`) {
		cell.source = source
	}
}

func (r *reader) readOutputs(cell *Cell) {
	offset := r.pos
	cell.Outputs = nil
	ok := r.elements(func() {
		if r.outputs++; r.outputs > maxOutputs {
			r.stop(refuse(ErrTooLarge, "the notebook has more than 500,000 outputs; clear them and save it again"))
			return
		}
		r.peek()
		output, firstText := Output{start: int32(r.pos)}, len(r.texts)
		isObject := r.members(func(key []byte) {
			switch {
			case string(key) == "output_type":
				output.Type = r.word()
			case string(key) == "data" && r.peek() == '{':
				for more := r.open('}'); more; more = r.next('}') {
					r.key()
					r.skipPart()
				}
			default:
				r.skipPart()
			}
		})
		if !output.settleType() && r.err == nil {
			r.defects.add("an output of no known type", cell.Number, int(output.start))
		}
		if isObject {
			output.data, output.texts = r.data, r.texts[firstText:]
			cell.Outputs = append(cell.Outputs, output)
		}
	})
	if !ok {
		r.defects.add(`"outputs" that is not a list`, cell.Number, offset)
	}
}

// skipPart moves past a value of an output, and notes a long text so that it is scanned only once.
func (r *reader) skipPart() {
	const long = 128
	if m, isText := r.multiline(); isText && m.end-m.start >= long {
		r.texts = append(r.texts, span{int32(m.start), int32(m.end)})
	}
}

// cellType gives the type that a cell is read as, and whether the format knows its own.
func (n *cellNotes) cellType(format int) (name string, known bool) {
	switch n.typeName {
	case Code, Markdown, Raw:
		return n.typeName, true
	case "heading", "html":
		if format < knownMajor {
			return Markdown, true
		}
	case "plaintext":
		return Raw, format < knownMajor
	}
	switch lower := strings.ToLower(n.typeName); {
	case lower == Code || lower == Markdown:
		return lower, false
	case lower == "" && n.seen&(keyOutputs|keyCount|keyInput) != 0:
		return Code, false
	}
	return Raw, false
}

func (r *reader) finishCell(doc *Document, cell *Cell, notes *cellNotes) {
	old := doc.Format < knownMajor
	if old {
		cell.source = cell.source.inOldFormat(r.data)
	}
	cell.Source = cell.source.decodeLines(r.data)
	cell.Type, _ = notes.cellType(doc.Format)
	if old && notes.typeName == "heading" {
		cell.Source = "######"[:max(notes.level, 1)] + " " + cell.Source
	}
	if cell.Type != Code {
		cell.Count, cell.Tags, cell.Outputs, cell.Generated = 0, nil, nil, false
		return
	}
	cell.Language = cellLanguage(doc, cell.Source, notes.language)
	for i := range cell.Outputs {
		cell.Outputs[i].old = old
	}
}
