package drift

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// maxTwinRuns bounds how many runs are tried for each of several identical cells.
const maxTwinRuns = 50

// matchRuns ties runs to saved cells by their code and count, as no cell's id reaches the kernel's history.
func (c *comparison) matchRuns() {
	runsOf, byCount := map[key][]*execution{}, map[int]*execution{}
	for _, e := range c.runs {
		if !e.run.ByAgent {
			runsOf[e.key], byCount[e.run.Count] = append(runsOf[e.key], e), e
		}
	}
	if c.file.Saved.Before(c.kernel.Started) {
		clear(byCount) // the saved counts are an earlier kernel's
	}
	twins := map[key][]*savedCell{}
	for _, cell := range c.cells {
		twins[cell.ideal.key] = append(twins[cell.ideal.key], cell)
		if e := byCount[cell.Count]; e != nil && e.key == cell.ideal.key && !e.run.Earliest.After(c.file.Saved) {
			c.savedThrough = max(c.savedThrough, cell.Count)
		}
	}
	for code, cells := range twins {
		c.shareRuns(cells, runsOf[code], byCount)
	}
	c.matchEdits(byCount)
	for _, cell := range c.cells {
		switch {
		case cell.last == nil && !c.kernel.Complete:
			cell.status = untold
		case cell.last == nil:
			cell.status = unrun
		case cell.last.key != cell.ideal.key:
			cell.status = edited
		case cell.last.failed && (!cell.MayFail || cell.ideal.wrote):
			cell.status = failed
		}
	}
}

// shareRuns gives cells with the same code a run each.
func (c *comparison) shareRuns(cells []*savedCell, runs []*execution, byCount map[int]*execution) {
	if len(runs) == 0 {
		return
	}
	if len(cells) == 1 {
		cell, last := cells[0], runs[len(runs)-1]
		// A later run that the saved count passes over was of a copy, and left this cell's output as it was.
		if e := byCount[cell.Count]; e != nil && e.key == last.key && cell.HasOutput && c.ranBeforeSave(last) {
			last = e
		}
		tie(cell, last)
		return
	}
	claims := map[int]int{} // a copy of a cell keeps its count
	for _, cell := range cells {
		claims[cell.Count]++
	}
	for _, cell := range cells {
		if e := byCount[cell.Count]; e != nil && e.key == cell.ideal.key && claims[cell.Count] == 1 {
			tie(cell, e)
		}
	}
	fits := func(cell *savedCell, e *execution) bool {
		_, _, differs := c.world.cellDifference(e, cell.ideal)
		return !differs && !e.failed
	}
	// The counts say nothing of runs since the save. Any of those may be this cell's, so one that fits is taken.
	free := slices.DeleteFunc(slices.Clone(runs), func(e *execution) bool { return e.cell != nil })
	for _, mustFit := range []bool{true, false} {
		for _, cell := range slices.Backward(cells) {
			if cell.last != nil && (!mustFit || fits(cell, cell.last)) {
				continue
			}
			isNewCopy := cell.Count == 0 && claims[0] < len(cells) // the save would have had its count, as it has its twin's
			for i := len(free) - 1; i >= max(len(free)-maxTwinRuns, 0); i-- {
				if e := free[i]; (cell.last == nil && !isNewCopy || e.run.Count > c.savedThrough) && (!mustFit || fits(cell, e)) {
					tie(cell, e)
					free = slices.Delete(free, i, i+1)
					break
				}
			}
		}
	}
}

func tie(cell *savedCell, e *execution) { cell.last, e.cell = e, cell }

// matchEdits finds what each cell ran as before it was edited: the run with its count, if that count
// is this kernel's, or else the last run from before the save that began by defining the same name.
func (c *comparison) matchEdits(byCount map[int]*execution) {
	bySubject := map[string]*execution{}
	for _, e := range c.runs {
		if !e.run.ByAgent && !c.savedCode[e.key] && c.ranBeforeSave(e) {
			bySubject[subjectOf(e.code)] = e
		}
	}
	delete(bySubject, "")
	for _, cell := range c.cells {
		if cell.last != nil {
			continue
		}
		subject := subjectOf(cell.ideal.code)
		e := byCount[cell.Count]
		if e == nil || e.cell != nil || e.run.Earliest.After(c.file.Saved) || c.savedThrough == 0 && !c.ranBeforeSave(e) && subjectOf(e.code) != subject {
			e = bySubject[subject]
		}
		if e != nil && e.cell == nil && e.key != cell.ideal.key {
			tie(cell, e)
			if e.run.Count == cell.Count {
				c.savedThrough = max(c.savedThrough, cell.Count)
			}
		}
	}
}

func subjectOf(c *code) string {
	for _, s := range c.statements {
		for _, e := range s.effects {
			if e.Kind == scope.Define {
				return e.Name
			}
		}
	}
	return ""
}

// ranBeforeSave reports whether the file is known to be newer than a run. Only then is code that it lacks gone.
func (c *comparison) ranBeforeSave(e *execution) bool {
	if e.run.Earliest.After(c.file.Saved) {
		return false
	}
	return !e.run.Latest.IsZero() && e.run.Latest.Before(c.file.Saved) || e.run.Count <= c.savedThrough
}
