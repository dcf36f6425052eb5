package edit

import (
	"cmp"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// Apply makes steps in a notebook's bytes. All others stay as they were, and new ones follow the
// file's style. ids maps each id that the result has under another name, as derived ids may, from
// old to new; a new cell's too.
func Apply(notebookJSON []byte, steps []Step) (edited []byte, ids map[string]string, err error) {
	f, err := open(notebookJSON)
	if err != nil {
		return nil, nil, err
	}
	for _, step := range steps {
		if err := f.apply(step); err != nil {
			return nil, nil, err
		}
	}
	edited, cells, err := f.finish()
	if err != nil {
		return nil, nil, err
	}
	ids = map[string]string{}
	for i, cell := range cells {
		if old := f.cells[i].ID; old != cell.ID {
			ids[old] = cell.ID
		}
	}
	return edited, ids, nil
}

func (f *file) apply(step Step) error {
	if step.Op == Insert {
		cell := Cell{ID: step.Cell, Type: cmp.Or(step.Type, ipynb.Code), Source: step.Source}
		return f.place(cell, f.newCell(cell), step.After)
	}
	at, err := find(f.cells, step.Cell)
	switch {
	case err != nil:
		return err
	case step.Op != Move && f.cells[at].Source != step.Expect:
		return fault.New(fault.Conflict, "Cell id=%s has changed. Nothing was changed: read it again.", step.Cell)
	case step.Op == Replace:
		return f.replace(at, step)
	}
	cell, saved := f.cells[at], f.list.items[at].value
	f.cells = slices.Delete(f.cells, at, at+1)
	f.list.remove(at)
	if step.Op == Move {
		return f.place(cell, saved, step.After)
	}
	return nil
}

func (f *file) place(cell Cell, saved []byte, after string) error {
	at, err := position(f.cells, after)
	if err == nil {
		f.cells = slices.Insert(f.cells, at, cell)
		f.list.insert(at, item{value: saved}, f.style.comma+f.style.margin)
	}
	return err
}

func (f *file) newCell(cell Cell) []byte {
	s := &f.style
	members := &container{head: "{" + s.at(1), tail: s.at(0) + "}"}
	f.setType(members, cell.Type)
	if f.hasIDs {
		s.set(members, cell.Type, "id", s.quote(cell.ID))
	}
	s.set(members, cell.Type, "metadata", "{}")
	s.set(members, cell.Type, "source", s.source(cell.Source, nil, ""))
	return members.bytes()
}

func (f *file) replace(at int, step Step) error {
	cell := &f.cells[at]
	members, err := f.members(at)
	if err != nil {
		return err
	}
	if step.Type != "" && step.Type != cell.Type {
		if attached := members.get("attachments"); step.Type == ipynb.Code && begins(attached, '{') && len(split(attached).items) > 0 {
			return fault.New(fault.InvalidInput, "Cell id=%s has attached images, which a code cell cannot keep. Nothing was changed: insert a new cell instead.", cell.ID)
		}
		cell.Type = step.Type
		f.setType(members, cell.Type)
	}
	if step.Source != cell.Source {
		f.style.set(members, cell.Type, "source", f.style.source(step.Source, members.get("source"), cell.Source))
		cell.Source = step.Source
	}
	f.list.items[at].value = members.bytes()
	return nil
}

// setType also gives a cell the members that its type must have, and drops those that it must not.
func (f *file) setType(members *container, cellType string) {
	f.style.set(members, cellType, "cell_type", f.style.quote(cellType))
	if cellType != ipynb.Code {
		members.drop("execution_count", "outputs")
		return
	}
	members.drop("attachments")
	f.style.set(members, cellType, "execution_count", "null")
	f.style.set(members, cellType, "outputs", "[]")
}
