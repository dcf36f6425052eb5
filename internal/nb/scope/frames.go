package scope

type frameKind uint8

const (
	moduleFrame frameKind = iota
	functionFrame
	classFrame
)

// frame is the module, function or class that is being read.
type frame struct {
	kind               frameKind
	start              int // its first event
	globals, nonlocals nameSet
	withinFunction     bool // it is one, or one is around it
	outermost          bool // the module is directly around it
	generator          bool
	synchronous        bool // a def without async
	returned           int  // the first event after a return, or -1
	loops              int
	jumped             int // the first event after a break or continue of the innermost loop, or -1
}

// enter starts a scope, and returns the frame to restore after it.
func (p *parser) enter(kind frameKind) frame {
	outer := p.frame
	p.frame = frame{
		kind: kind, start: len(p.events), returned: -1, jumped: -1,
		withinFunction: outer.withinFunction || kind == functionFrame, outermost: outer.kind == moduleFrame,
	}
	return outer
}

// bindParameters makes the parameters from an index on local to the frame.
func (p *parser) bindParameters(from int) {
	for _, name := range p.parameters[from:] {
		p.recordName(Define, name, 0, 0)
	}
	p.parameters = p.parameters[:from]
}

// gatherBound fills p.names with what the events from an index on bind, but for those with a mark.
func (p *parser) gatherBound(from int, except marks) {
	p.names.reset()
	for i := from; i < len(p.events); i++ {
		if e := &p.events[i]; e.binds() && e.marks&except == 0 {
			p.names.add(e.name)
		}
	}
}

// leaveFunction drops the events of local names.
func (p *parser) leaveFunction(outer frame) {
	f := &p.frame
	if f.returned >= 0 {
		p.flag(f.returned, Conditional)
	}
	p.gatherBound(f.start, 0)
	p.hideOperands(f.start, nil)
	p.sift(f.start, func(e *event) bool {
		switch {
		case e.marks&global != 0:
		case f.globals.has(e.name):
			e.marks |= global
		case f.nonlocals.has(e.name):
			if e.kind != enclosing {
				return false
			}
		case p.names.has(e.name):
			return false
		}
		e.marks |= inner
		return true
	})
	p.frame = outer
}

// leaveClass drops the events of the class's own names. One that is read before the class binds
// it is looked up among the globals, whatever functions are around.
func (p *parser) leaveClass(outer frame) {
	f := &p.frame
	p.gatherBound(f.start, 0)
	var bound nameSet
	p.sift(f.start, func(e *event) bool {
		switch {
		case e.marks&global != 0:
		case e.marks&inner != 0 || e.kind == enclosing:
			if e.name == "__class__" {
				return false
			}
		case f.globals.has(e.name):
			e.marks |= global
		case f.nonlocals.has(e.name), e.name == "__module__", e.name == "__qualname__":
			return false
		case e.binds():
			if e.kind == Define {
				bound.add(e.name)
			}
			return false
		case p.names.has(e.name):
			if bound.has(e.name) || e.flags&Lazy != 0 {
				return false
			}
			e.marks |= global
		}
		e.marks |= inner
		return true
	})
	p.frame = outer
}

// leaveComprehension drops the events of its variables.
func (p *parser) leaveComprehension(start int) {
	p.gatherBound(start, escapes)
	p.sift(start, func(e *event) bool {
		if e.marks&escapes == 0 {
			e.marks |= inner
		}
		return e.marks&global != 0 || !p.names.has(e.name)
	})
}

// leaveTypeParameters drops the events of the type parameters from an index of p.parameters on.
// Unlike other scopes, theirs sees a class around it.
func (p *parser) leaveTypeParameters(start, from int) {
	if from == len(p.parameters) {
		return
	}
	p.names.reset()
	for _, name := range p.parameters[from:] {
		p.names.add(name)
	}
	p.parameters = p.parameters[:from]
	p.sift(start, func(e *event) bool {
		keep := e.marks&(global|ungeneric) != 0 || !p.names.has(e.name)
		e.marks &^= ungeneric
		return keep
	})
}

// guardCarried guards the uses that may first be reached on a later turn of a loop, by when a line
// below them has defined the name.
func (p *parser) guardCarried(start int) {
	if p.frame.kind == functionFrame && len(p.frame.globals.few) == 0 {
		return
	}
	p.names.reset()
	for i := len(p.events) - 1; i >= start; i-- {
		switch e := &p.events[i]; {
		case e.kind == Define && e.flags&Augmented == 0:
			p.names.add(e.name)
		case e.kind == Use && e.flags&Conditional != 0 && p.names.has(e.name):
			e.flags |= Guarded
		}
	}
}
