package e2e

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// raceCell has two lines: agents write the first, and the user types at the end of the second.
type raceCell struct{ ID, Source string }

// raceCopy is a notebook in one tab, or in its file.
type raceCopy struct{ place, path string }

// raceWorld is every copy at one moment.
type raceWorld map[raceCopy][]raceCell

// raceEdit is one edit of a batch.
type raceEdit struct {
	op, cell, after string
	word            string // what a replace or an insert writes; no two are alike
	seen            string // the text that a whole replace or a delete was decided on
}

func (e raceEdit) request() args {
	request := args{"op": e.op, "cell": e.cell, "after": e.after}
	_, typed, _ := strings.Cut(e.seen, "\n")
	switch {
	case e.op == "insert":
		request["cell"], request["source"] = "", e.word+"\n#"
	case e.op == "replace" && e.seen == "":
		request["old"], request["new"] = "\n#", " "+e.word+"\n#"
	case e.op == "replace":
		request["source"] = e.word + "\n" + typed
	}
	return request
}

func indexOfCell(cells []raceCell, id string) int {
	return slices.IndexFunc(cells, func(cell raceCell) bool { return cell.ID == id })
}

// on returns the cells after the edit, or nil if it must be refused. It never changes what the user typed.
func (e raceEdit) on(cells []raceCell) []raceCell {
	cells = slices.Clone(cells)
	cell := raceCell{e.cell, e.word + "\n#"}
	if e.op != "insert" {
		at := indexOfCell(cells, e.cell)
		if at < 0 {
			return nil
		}
		cell = cells[at]
		written, typed, _ := strings.Cut(cell.Source, "\n")
		switch {
		case e.op == "delete" && cell.Source != e.seen, e.seen != "" && !strings.HasPrefix(e.seen, written+"\n"):
			return nil
		case e.op == "replace" && e.seen == "":
			cells[at].Source = written + " " + e.word + "\n" + typed
			return cells
		case e.op == "replace":
			cells[at].Source = e.word + "\n" + typed
			return cells
		}
		if cells = slices.Delete(cells, at, at+1); e.op == "delete" {
			return cells
		}
	}
	at := len(cells)
	if e.after != "" {
		if at = indexOfCell(cells, e.after) + 1; at == 0 && e.after != "top" {
			return nil
		}
	}
	return slices.Insert(cells, at, cell)
}

// raceBatch is one call of edit_cells, and what its reply claims.
type raceBatch struct {
	path  string
	edits []raceEdit
	reply string
	// One of these lists of places has it, once. An empty list is for a call that did nothing.
	outcomes [][]string
}

// explains reports whether the batches, in some order and each whole, lead from w to now.
func (w raceWorld) explains(now raceWorld, batches []raceBatch) bool {
	if len(batches) == 0 {
		return maps.EqualFunc(w, now, func(want, got []raceCell) bool {
			// A reply that confirmed nothing gave no new ids.
			return slices.EqualFunc(want, got, func(a, b raceCell) bool { return a.Source == b.Source && cmp.Or(a.ID, b.ID) == b.ID })
		})
	}
	for i, batch := range batches {
		for _, places := range batch.outcomes {
			if next, valid := w.after(batch, places); valid && next.explains(now, slices.Delete(slices.Clone(batches), i, i+1)) {
				return true
			}
		}
	}
	return false
}

func (w raceWorld) after(batch raceBatch, places []string) (next raceWorld, valid bool) {
	next = maps.Clone(w)
	for _, place := range places {
		at := raceCopy{place, batch.path}
		for _, edit := range batch.edits {
			if next[at] == nil {
				return nil, false
			}
			next[at] = edit.on(next[at])
		}
		if next[at] == nil {
			return nil, false
		}
	}
	return next, true
}
