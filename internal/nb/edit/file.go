package edit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

const byteOrderMark = "\uFEFF"

// file is a notebook's bytes under edit.
type file struct {
	top, list *container
	cells     []Cell // one for each item of list
	style     style
	hasIDs    bool // the format has them
}

func open(data []byte) (*file, error) {
	doc, _, err := read(data)
	if err != nil {
		return nil, err
	}
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	switch {
	case doc.Format < 4:
		return nil, unsafeToEdit("it is in a format older than 4", "Convert it with `jupyter nbconvert --to notebook --inplace`")
	case doc.Format > 4:
		return nil, unsafeToEdit("it is in a format newer than 4", "Upgrade kerneltap")
	case !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 || !begins(bytes.TrimSpace(text), '{'):
		return nil, unsafeToEdit("it is not in UTF-8", "Save it as UTF-8")
	}
	f := &file{top: split(text), hasIDs: doc.Minor >= 5}
	f.top.head = string(data[:len(data)-len(text)]) + f.top.head
	if f.top.get("worksheets") != nil || f.top.get("cells") == nil {
		return nil, unsafeToEdit(`it has "worksheets", which format 4 does not`, "Remove them in a text editor")
	}
	f.list = split(f.top.get("cells"))
	// Deeper repeats, as Databricks writes in outputs, are in nothing that an edit reads or rewrites.
	repeats := slices.ContainsFunc(doc.Defects, func(d ipynb.Defect) bool { return d.Detail == ipynb.RepeatedKey })
	if repeatsKey(f.top) || repeats && slices.ContainsFunc(f.list.items, func(cell item) bool { return begins(cell.value, '{') && repeatsKey(split(cell.value)) }) {
		return nil, unsafeToEdit("its JSON has a repeated key, as after a bad merge", "Remove the wrong one; `kerneltap audit` gives the place")
	}
	f.style = styleOf(data, f.top, f.list, doc.Cells)
	for _, cell := range doc.Cells {
		f.cells = append(f.cells, Cell{ID: cell.ID, Type: cell.Type, Source: cell.Source})
	}
	if len(f.cells) == 0 {
		f.list.head, f.list.tail = "["+f.style.margin, strings.TrimSuffix(f.style.margin, f.style.unit)+"]"
	}
	return f, nil
}

func unsafeToEdit(cause, next string) error {
	return fault.New(fault.Unsupported, "The file cannot be edited safely: %s. Nothing was changed. %s.", cause, next)
}

func repeatsKey(object *container) bool {
	keys := map[string]bool{}
	for _, member := range object.items {
		keys[member.key] = true
	}
	return len(keys) < len(object.items)
}

// members takes a cell apart.
func (f *file) members(at int) (*container, error) {
	if value := f.list.items[at].value; begins(value, '{') {
		cell := split(value)
		if _, isText := stringsOf(cell.get("source")); isText && !repeatsKey(cell) && cell.get("input") == nil {
			return cell, nil
		}
	}
	return nil, unsafeToEdit("cell id="+f.cells[at].ID+" is malformed", "Delete it, and insert a new one")
}

// finish reads the result back, so that no mistake of ours reaches a disk.
func (f *file) finish() (edited []byte, cells []ipynb.Cell, err error) {
	if list := &f.top.items[f.top.index("cells")].value; len(f.cells) > 0 {
		*list = f.list.bytes()
	} else if len(split(*list).items) > 0 {
		*list = []byte("[]")
	}
	edited = f.top.bytes()
	doc, _, err := read(edited)
	if err != nil {
		return nil, nil, unsafeToEdit("the result could not be read again ("+fault.Of(err, fault.InvalidJSON).Message+")", "Make this edit in JupyterLab")
	}
	if !slices.EqualFunc(doc.Cells, f.cells, func(got ipynb.Cell, want Cell) bool { return got.Type == want.Type && got.Source == want.Source }) {
		return nil, nil, unsafeToEdit("the result would not hold the intended cells", "Make this edit in JupyterLab")
	}
	return edited, doc.Cells, nil
}
