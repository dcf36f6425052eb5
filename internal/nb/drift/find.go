package drift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var kindOrder = []string{RunAllFails, HiddenVariable, AgentChange, UnsavedCode, EditedCell, FailedCell, UnrunCell, StaleVariable, StaleOutput}

func (c *comparison) findAll() {
	users := c.findBreaks()
	c.findVariables(users)
	c.findCells()
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		unused := func(f Finding) int {
			if f.Kind == HiddenVariable && len(f.Cells) == 0 {
				return 1
			}
			return 0
		}
		return cmp.Or(slices.Index(kindOrder, a.Kind)-slices.Index(kindOrder, b.Kind), unused(a)-unused(b), slices.Compare(a.Cells, b.Cells), a.Count-b.Count)
	})
}

// findBreaks reports the NameErrors of Run All, and returns the cells that read each name too early or in vain.
func (c *comparison) findBreaks() map[string][]int {
	users, reported := map[string][]int{}, map[string]bool{}
	for _, cell := range c.cells {
		for _, need := range cell.needs {
			if !slices.Contains(users[need.name][max(len(users[need.name])-1, 0):], cell.Number) {
				users[need.name] = append(users[need.name], cell.Number)
			}
			live, alive := c.live.names[need.name]
			if !need.sure || cell.MayFail || reported[need.name] || alive && live.step == nil && c.kernel.Complete && !c.fileMakes(need.name) {
				continue // what came from nowhere may do so again
			}
			reported[need.name] = true
			why := "no saved cell defines it"
			if maker, later := c.ideal.names[need.name]; later && maker.step.by.cell.Number >= cell.Number {
				why = fmt.Sprintf("it is defined only later, in cell %d", maker.step.by.cell.Number)
			} else if c.fileMakes(need.name) {
				why = "it does not exist at that point"
			}
			c.add(Finding{Kind: RunAllFails, Names: []string{need.name}, Cells: []int{cell.Number}},
				"Run All will fail in cell %d, which needs %s: %s.", cell.Number, need.name, why)
		}
	}
	return users
}

func (c *comparison) findCells() {
	var notRun, notKnown []int
	for _, cell := range c.cells {
		f := Finding{Cells: []int{cell.Number}}
		if cell.last != nil {
			f.Count = cell.last.run.Count
		}
		switch cell.status {
		case unrun:
			notRun = append(notRun, cell.Number)
		case untold:
			notKnown = append(notKnown, cell.Number)
		case edited:
			f.Kind = EditedCell
			c.add(f, "Cell %d was edited after it ran as In[%d].", cell.Number, f.Count)
		case failed:
			f.Kind = FailedCell
			c.add(f, "Cell %d failed when it last ran, as In[%d].", cell.Number, f.Count)
		case current:
			c.checkOutput(cell, f)
		}
	}
	if len(notRun) > 0 {
		c.add(Finding{Kind: UnrunCell, Cells: notRun}, "Not run in this kernel: %s.", CellList(notRun, maxListed))
	}
	if !c.kernel.Complete {
		c.note("The kernel's history is incomplete, so what older runs did is unknown.")
	}
	if len(notKnown) > 0 {
		c.note("It is unknown whether %s ran.", CellList(notKnown, maxListed))
	}
	for _, e := range c.runs {
		if e.run.Outcome == Running {
			c.note("%s is still running, so what it sets was not compared.", capitalised(runName(e)))
		}
	}
}

// checkOutput passes over a cell that only sets variables, since those are compared themselves.
func (c *comparison) checkOutput(cell *savedCell, f Finding) {
	if cell.last.run.Outcome == Running || cell.ideal.wrote && !cell.HasOutput {
		return
	}
	if had, wanted, differs := c.world.cellDifference(cell.last, cell.ideal); differs {
		cell.stale, f.Kind, f.Through = true, StaleOutput, c.trail(had, wanted)
		c.add(f, "The output of cell %d (In[%d]) is stale, through %s.", cell.Number, f.Count, strings.Join(f.Through, " <- "))
	}
}

// trail follows a difference back through the inputs, towards where it began.
func (c *comparison) trail(had, wanted input) []string {
	const maxSteps, maxNames = 40, 5
	var names []string
	for range maxSteps {
		if !slices.Contains(names, wanted.name) {
			names = append(names[:min(len(names), maxNames-1)], wanted.name)
		}
		if had.value == nil || wanted.value == nil || had.value.origin != wanted.value.origin {
			break
		}
		var deeper bool
		if had, wanted, deeper = c.world.difference(had.value.step, wanted.value.step); !deeper {
			break
		}
	}
	return names
}

func (c *comparison) add(f Finding, format string, arguments ...any) {
	f.Detail = fmt.Sprintf(format, arguments...)
	c.Findings = append(c.Findings, f)
}

func (c *comparison) note(format string, arguments ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, arguments...))
}

func sortedNames(namespaces ...map[string]binding) []string {
	var names []string
	for _, bindings := range namespaces {
		names = slices.AppendSeq(names, maps.Keys(bindings))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
