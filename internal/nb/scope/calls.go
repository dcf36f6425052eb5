package scope

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// Call is a call whose callee starts with a name, or with super().
type Call struct {
	// Receiver is the function, or the value that has the method.
	Receiver  Operand
	Method    string
	Arguments []Operand
	Discarded bool // nothing takes its result
}

// Operand is a variable, or an item or attribute of one. Name is "" for any other expression,
// and for a variable of a comprehension or an inner function.
type Operand struct {
	Name string
	// Among lists what a comprehension's or a display's value is taken from, or holds.
	Among   []string
	Keyword string
	Part    bool
	Starred bool
}

// ReadWithCalls is Read that also says what is passed to each call, and what functions do to their parameters.
func ReadWithCalls(source string, dialect python.Dialect) Cell {
	return read(source, dialect, true)
}

// operand describes the expression that was just read, whose root is given.
func (p *parser) operand(root, stop int) Operand {
	if root == noRoot {
		return Operand{}
	}
	for i := root + 1; i < stop; i = p.after(i) {
		for j := i + 1; p.at(i) == '[' && j < p.after(i); j = p.after(j) {
			if p.at(j) == ':' { // a list's slice is a copy, and an array's is not
				return Operand{Among: []string{p.name(root)}}
			}
		}
	}
	return Operand{Name: p.name(root), Part: stop > root+1}
}

// noteArgument takes the argument that was just read, whose events start at an index.
func (p *parser) noteArgument(arguments *callArguments, root, first, events int, keyword string, starred bool) {
	if !p.listsCalls {
		return
	}
	argument := p.operand(root, p.pos)
	if s := p.at(first); s == '[' || s == '(' || s == '{' {
		argument.Among = p.usedSince(events)
	}
	argument.Keyword, argument.Starred = keyword, starred
	arguments.all = append(arguments.all, argument)
}

// usedSince returns the first few names that the events from an index on read.
func (p *parser) usedSince(from int) (names []string) {
	for _, e := range p.events[from:min(from+fewNames, len(p.events))] {
		if e.kind == Use {
			names = append(names, e.name)
		}
	}
	return names
}

// recordCall takes a call whose primary starts at first, and whose arguments have just been read.
func (p *parser) recordCall(first, root, callee int, arguments []Operand) {
	call := &Call{Arguments: arguments, Discarded: first == p.discarded && (p.endsStatement(p.pos) || p.peek() == kwFor)}
	switch {
	case root == callee:
		call.Receiver = Operand{Name: p.name(root)}
	case root != noRoot:
		call.Receiver, call.Method = p.operand(root, callee-1), p.text(callee)
	case p.text(first) == "super" && p.at(first+1) == '(' && p.after(first+1) == callee-1:
		call.Receiver, call.Method = Operand{Name: "super"}, p.text(callee)
	default:
		return
	}
	e := p.recordName(Invoke, "", p.tokens[callee].line, 0)
	e.call, e.marks = call, global
}

// hideOperands takes the names in p.names out of the calls from an index on. They stand for some of among.
func (p *parser) hideOperands(from int, among []string) {
	hide := func(o *Operand) {
		if p.names.has(o.Name) || slices.ContainsFunc(o.Among, p.names.has) {
			o.Name, o.Among = "", append(slices.DeleteFunc(o.Among, p.names.has), among...)
		}
	}
	for i := from; p.listsCalls && i < len(p.events); i++ {
		if call := p.events[i].call; call != nil {
			hide(&call.Receiver)
			for j := range call.Arguments {
				hide(&call.Arguments[j])
			}
		}
	}
}

// takeLocals returns what the function that is about to be left does to its own names, and moves its calls there.
func (p *parser) takeLocals() []Effect {
	f := &p.frame
	p.gatherBound(f.start, 0)
	locals := slices.DeleteFunc(p.export(p.events[f.start:]), func(e Effect) bool {
		isLocal := p.names.has(e.Name) && !f.globals.has(e.Name) && e.Line > 0 // a parameter is bound on no line
		return e.Kind != Invoke && (!isLocal || e.Kind != Define && e.Kind != Change)
	})
	for i := f.start; i < len(p.events); i++ {
		if e := &p.events[i]; e.kind == Invoke { // it keeps its place, since the frame has indexes of events
			e.kind, e.call = declare, nil
		}
	}
	return locals
}

// isPart reports whether the expression that was just read is a name with only attributes and subscripts after it.
func (p *parser) isPart(first int) bool {
	for i := first + 1; i < p.pos; i = p.after(i) {
		if p.at(i) == '.' {
			i++
		} else if p.at(i) != '[' {
			return false
		}
	}
	return p.at(first) == identifier && p.operand(first, p.pos).Part
}

// elementFlag returns the flags of a for statement's targets.
func (p *parser) elementFlag() Flags {
	if p.listsCalls {
		return Element
	}
	return 0
}

// appliesArgument reports whether a method of this name calls a function that it is given, in any well-known library.
func appliesArgument(method string) bool {
	return method == "apply" || method == "applymap" || method == "map"
}
