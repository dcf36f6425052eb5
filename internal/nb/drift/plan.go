package drift

import (
	"maps"
	"slices"
)

// planWork bounds each phase of the search, in effects replayed. Past it the list is right, but may not be the shortest.
const planWork = 1_500_000

// planner looks for the cells whose rerun leaves the kernel as Run All would. Every list that
// it gives has been replayed from the kernel's present state, and found to do so.
type planner struct {
	*comparison
	chosen   []bool
	required []bool
	names    []string // that Run All leaves or deletes
}

// lack is a value that a rehearsal did not have when it was needed.
type lack struct {
	input
	deletedBy *step // set if the name should be gone instead
	before    int   // the index of the cell that needed it
}

func (c *comparison) plan() {
	p := &planner{comparison: c, chosen: make([]bool, len(c.cells)), required: make([]bool, len(c.cells))}
	p.names = slices.AppendSeq(slices.Collect(maps.Keys(c.ideal.names)), maps.Keys(c.ideal.deleted))
	slices.Sort(p.names)
	for i, cell := range c.cells {
		if p.required[i] = cell.stale || cell.status != current && cell.status != untold; p.required[i] {
			p.choose(cell.ideal)
		}
	}
	p.requireSoleMakers()
	if !p.grow() {
		c.Restart = true
		return
	}
	p.prune()
	for i, cell := range c.cells {
		if p.chosen[i] {
			c.Rerun = append(c.Rerun, cell.Number)
		}
	}
}

// requireSoleMakers spares the search the cells that alone can make a value which the kernel lacks.
func (p *planner) requireSoleMakers() {
	held, copies := map[key]bool{}, map[key]int{}
	for _, b := range p.live.names {
		if b.object.value.vague {
			return // it might stand in for any value
		}
		held[b.object.value.id] = true
	}
	for _, cell := range p.cells {
		for _, s := range cell.ideal.statements {
			copies[s.key]++
		}
	}
	for _, name := range p.names {
		v := p.ideal.valueOf(name)
		if v != nil && !v.vague && !held[v.id] && copies[v.step.key] == 1 && v.step.imports == nil && !p.agrees(p.live, name) {
			p.required[v.step.by.order] = true
			p.choose(v.step.by)
		}
	}
}

// choose adds a cell, and the earlier ones that make what it reads and the kernel lacks.
func (p *planner) choose(first *execution) bool {
	if p.chosen[first.order] {
		return false
	}
	p.chosen[first.order] = true
	for queue := []*execution{first}; len(queue) > 0; queue = queue[1:] {
		for _, step := range queue[0].steps {
			for _, in := range step.inputs {
				if in.value == nil || in.bound == nil || in.bound.by == step.by || p.world.same(p.live.valueOf(in.name), in.value) {
					continue
				}
				if maker := in.value.step.by; !p.chosen[maker.order] {
					p.chosen[maker.order], queue = true, append(queue, maker)
				}
			}
		}
	}
	return true
}

// grow adds cells until a rehearsal lacks nothing, and reports whether it came to that.
func (p *planner) grow() bool {
	limit := p.world.work + planWork
	for {
		lacks := p.rehearse()
		if len(lacks) == 0 {
			return true
		}
		grown := false
		for _, l := range lacks {
			grown = p.supply(l) || grown
		}
		if grown && p.world.work < limit {
			continue
		}
		// The makers are all there, so an alias or a cell in between is at fault.
		before := lacks[0].before
		if p.world.work >= limit {
			before = len(p.chosen)
		}
		if !slices.Contains(p.chosen[:before], false) {
			return false
		}
		for i := range before {
			p.chosen[i] = true
		}
	}
}

func (p *planner) supply(l lack) bool {
	if l.deletedBy != nil {
		return p.choose(l.deletedBy.by)
	}
	return l.value != nil && (p.choose(l.value.step.by) || l.bound != nil && p.choose(l.bound.by))
}

// prune drops every cell that the list works without.
func (p *planner) prune() {
	limit := p.world.work + planWork
	for again := true; again; {
		again = false
		for i := len(p.chosen) - 1; i >= 0 && p.world.work < limit; i-- {
			if p.chosen[i] && !p.required[i] {
				p.chosen[i] = false
				p.chosen[i] = len(p.rehearse()) > 0
				again = again || !p.chosen[i]
			}
		}
	}
}

// rehearse replays the chosen cells on a copy of the kernel. It stops at the first that reads a wrong value.
func (p *planner) rehearse() []lack {
	m := p.live.fork()
	for i, cell := range p.cells {
		if !p.chosen[i] {
			continue
		}
		for _, s := range cell.ideal.spared {
			if have := m.valueOf(s.before.name); !m.same(have, s.before.value) && !m.same(have, s.after) {
				return []lack{{input: s.before, before: i}}
			}
		}
		e := &execution{code: cell.ideal.code}
		m.runCell(e)
		if _, wanted, differs := m.cellDifference(e, cell.ideal); differs {
			return []lack{{input: wanted, before: i}}
		}
	}
	var lacks []lack
	for _, name := range p.names {
		if !p.agrees(m, name) {
			want := p.ideal.names[name]
			lacks = append(lacks, lack{input{name, p.ideal.valueOf(name), want.step}, p.ideal.deleted[name], len(p.cells)})
		}
	}
	return lacks
}

// agrees reports whether a name that the file makes or deletes is as Run All leaves it.
func (c *comparison) agrees(m *machine, name string) bool {
	want, wanted := c.ideal.names[name]
	have, had := m.names[name]
	switch {
	case isPrivate(name) && c.world.supplied(name):
		return true
	case !wanted:
		return !had || have.maybe || have.object.value == unknown
	case !had:
		// Where a branch or loop ran and made nothing, the replay has the name all the same.
		return want.maybe && !c.kernel.Complete || want.object.value == unknown || c.world.preset[name]
	}
	return c.world.same(have.object.value, want.object.value)
}
