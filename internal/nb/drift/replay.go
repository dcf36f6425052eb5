package drift

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// savedCell is a cell of the file, and what became of it in the kernel.
type savedCell struct {
	Cell
	ideal *execution // in Run All
	last  *execution // the run that the kernel has of it, or of the code that it was edited from
	// needs are the names that it reads and that Run All has not made by then.
	needs  []need
	status status
	stale  bool // its output is
}

type need struct {
	name string
	sure bool // the lack raises NameError
}

type status uint8

const (
	current status = iota
	unrun
	edited
	failed
	untold // the history does not reach back far enough
)

func (c *comparison) replayFile() {
	c.ideal = newMachine(c.world)
	c.ideal.missing = func(name string, by *step, sure bool) *value {
		by.by.cell.needs = append(by.by.cell.needs, need{name, sure})
		return unknown
	}
	c.savedCode, c.savedStatements = map[key]bool{}, map[key]bool{}
	for _, saved := range c.file.Cells {
		code := c.world.read(saved.Source)
		if len(code.statements) == 0 {
			continue
		}
		cell := &savedCell{Cell: saved}
		cell.ideal = &execution{code: code, cell: cell, order: len(c.cells)}
		c.cells, c.savedCode[code.key] = append(c.cells, cell), true
		for _, s := range code.statements {
			c.savedStatements[s.key] = true
		}
		c.ideal.runCell(cell.ideal)
	}
}

func (c *comparison) replayHistory() {
	c.live = newMachine(c.world)
	c.live.open = !c.kernel.Complete
	c.live.missing = func(_ string, _ *step, sure bool) *value {
		if sure || c.live.open { // the statement ran, so code that was not seen had made the name
			return unknown
		}
		return nil
	}
	for i := range c.kernel.Runs {
		run := &c.kernel.Runs[i]
		e := &execution{code: c.world.read(run.Code), run: run, order: len(c.runs), failed: run.Outcome == Failed}
		if len(e.statements) > 0 {
			c.runs = append(c.runs, e)
			c.replayRun(e)
		}
	}
	c.reconcile()
}

func (c *comparison) replayRun(e *execution) {
	m := c.live
	defer func() { m.doubtful, m.running = false, false }()
	if e.run.Scratch {
		defer m.enterScratch()()
	}
	switch {
	case e.malformed && e.run.Outcome != Succeeded:
		e.failed = true
	case e.run.Outcome == Running:
		m.doubtful, m.running = true, true
		m.runCell(e)
	case e.run.Outcome == Failed && len(e.statements) > 1 && (e.run.FailedLine == 0 || e.cellMagic):
		m.doubtful = true
		m.runCell(e)
	case e.run.Outcome == Failed:
		last := e.statementAt(e.run.FailedLine + e.blankLines)
		for _, s := range e.statements[:last] {
			m.runStatement(e, s)
		}
		m.failIn(e, e.statements[last])
	default:
		for _, s := range e.statements {
			if e.run.Outcome == Unrecorded && c.mustHaveFailed(s) {
				e.failed = true
				m.failIn(e, s)
				break
			}
			m.runStatement(e, s)
		}
	}
}

// failIn replays a statement that raised. A simple one has written nothing, but through the functions that it called.
func (m *machine) failIn(e *execution, s *statement) {
	m.doubtful = true
	if !s.compound {
		s = new(*s)
		s.effects = slices.DeleteFunc(slices.Clone(s.effects), func(e scope.Effect) bool { return e.Kind != scope.Use && e.Kind != scope.Invoke })
	}
	m.runStatement(e, s)
}

// mustHaveFailed finds a NameError that the kernel has no record of: the statement reads a name that
// was not there. A variable that exists, and that no saved cell makes, may be from code that was not seen.
func (c *comparison) mustHaveFailed(s *statement) bool {
	m := c.live
	for _, e := range s.effects {
		if e.Kind == scope.Invoke {
			continue
		}
		if m.open || e.Kind != scope.Use {
			break
		}
		_, bound := m.names[e.Name]
		_, alive := c.kernel.Names[e.Name]
		if !bound && !e.Is(scope.Conditional|scope.Guarded|scope.Annotation) && !m.supplied(e.Name) && (!alive || c.fileMakes(e.Name)) {
			return true
		}
	}
	return false
}

func (c *comparison) fileMakes(name string) bool {
	_, bound := c.ideal.names[name]
	return bound || c.ideal.deleted[name] != nil
}

// reconcile lets the real namespace overrule the replay on which names exist.
func (c *comparison) reconcile() {
	for name, b := range c.live.names {
		_, alive := c.kernel.Names[name]
		switch {
		case alive:
			b.maybe = false
			c.live.names[name] = b
		case c.world.preset[name]: // bound again to the very object that the kernel began with
		case !b.maybe || b.object.value.partial || !c.fileMakes(name):
			delete(c.live.names, name)
		}
	}
	for name := range c.kernel.Names {
		if _, bound := c.live.names[name]; !bound {
			c.live.names[name] = binding{object: &object{value: unknown}}
		}
	}
}
