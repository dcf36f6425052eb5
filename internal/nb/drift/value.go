package drift

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// value is the content of an object at one time. Nil is the lack of one, or a builtin.
type value struct {
	id       key
	origin   key    // the code alone, without its inputs
	step     *step  // nil only for unknown
	previous *value // the same object before this change in place
	vague    bool   // something unknown went into it
	partial  bool   // its statement failed, and may or may not have made it
}

// unknown agrees with every value, so nothing is ever claimed of it.
var unknown = &value{vague: true}

// step is one execution of a statement.
type step struct {
	*statement
	store  *store // the statement's, unless a function that it called may have read the variable
	by     *execution
	opened string // how it may have set any name, such as "exec"
	inputs []input
	index  map[string]int // of inputs, once there are many
}

type input struct {
	name  string
	value *value
	bound *step // what had bound the name; nil if nothing
}

func (s *step) input(name string) (input, bool) {
	if s.index != nil {
		i, found := s.index[name]
		if !found {
			return input{}, false
		}
		return s.inputs[i], true
	}
	if i := slices.IndexFunc(s.inputs, func(in input) bool { return in.name == name }); i >= 0 {
		return s.inputs[i], true
	}
	return input{}, false
}

func (s *step) addInput(in input) {
	const many = 32
	s.inputs = append(s.inputs, in)
	if s.index == nil && len(s.inputs) > many && s.store == nil {
		s.index = map[string]int{}
	}
	for i := len(s.index); s.index != nil && i < len(s.inputs); i++ {
		s.index[s.inputs[i].name] = i
	}
}

func (s *step) setInput(name string, v *value) {
	s.inputs = slices.Clone(s.inputs) // steps may share them
	for i := range s.inputs {
		if s.inputs[i].name == name {
			s.inputs[i].value = v
		}
	}
}

// identify gives the values that a step made their ids.
func (s *step) identify(made ...*value) {
	var inputs key
	vague := false
	for _, in := range s.inputs {
		inputs = inputs.with(keyOf(in.name))
		if in.value != nil {
			inputs, vague = inputs.with(in.value.id), vague || in.value.vague
		}
	}
	for _, v := range made {
		v.id, v.vague = v.origin.with(inputs), vague
	}
}

// execution is one run of a cell, in the kernel or in a replay of the file.
type execution struct {
	*code
	run   *Run       // nil in a replay of the file
	cell  *savedCell // nil for a run that no saved cell is tied to
	order int
	steps []*step
	wrote bool
	// failed is set for a run that is known to have raised, or must have.
	failed bool
	// spared are the names that a branch may have left as an earlier cell made them.
	spared []spared
}

type spared struct {
	before input
	after  *value
}

// world is what all replays share.
type world struct {
	platform string
	dialect  python.Dialect
	types    map[string]string
	preset   map[string]bool
	codes    map[string]*code
	compared map[[2]key]bool
	work     int // effects applied so far

	suspects   map[string]string // variables that may have been changed in place, and through what
	fearsWorst bool              // they were
	lostTrack  bool              // a call was too deep or too long to follow
}

func newWorld(platform string, kernel Kernel) *world {
	w := &world{platform: platform, types: kernel.Names, preset: map[string]bool{}, codes: map[string]*code{}, compared: map[[2]key]bool{}}
	w.suspects = map[string]string{}
	if platform == "databricks" {
		w.dialect = python.Databricks
	}
	for _, name := range kernel.Supplied {
		w.preset[name] = true
	}
	return w
}

func (w *world) read(source string) *code {
	c, found := w.codes[source]
	if !found {
		c = readCode(source, w.dialect)
		w.codes[source] = c
	}
	return c
}

func (w *world) supplied(name string) bool {
	return w.preset[name] || scope.Supplied(name, w.platform)
}

// same reports whether nothing known tells two values apart.
func (w *world) same(a, b *value) bool {
	switch {
	case a == unknown || b == unknown:
		return true
	case a == nil || b == nil:
		return a == b
	case a.id == b.id:
		return true
	case a.origin != b.origin || !a.vague && !b.vague:
		return false
	}
	pair := [2]key{a.id, b.id}
	result, found := w.compared[pair]
	if !found {
		_, _, differ := w.difference(a.step, b.step)
		result = !differ
		w.compared[pair] = result
	}
	return result
}

// difference returns the first input that two executions of a statement do not agree on.
func (w *world) difference(have, want *step) (had, wanted input, found bool) {
	for _, wanted := range want.inputs {
		if had, read := have.input(wanted.name); read && !w.same(had.value, wanted.value) {
			return had, wanted, true
		}
	}
	return input{}, input{}, false
}

// cellDifference is difference for two executions of a cell.
func (w *world) cellDifference(have, want *execution) (had, wanted input, found bool) {
	for i, step := range have.steps {
		if had, wanted, found = w.difference(step.narrowed(), want.steps[i].narrowed()); found {
			break
		}
	}
	return had, wanted, found
}
