package scope

import (
	"slices"
	"strings"
)

// decorated reads decorators and the function or class below them.
func (p *parser) decorated() {
	for p.accept('@') {
		first, start := p.pos, len(p.events)
		p.namedExpression()
		if p.pos == first+1 && len(p.events) > start {
			p.events[start].flags |= Called
		}
		p.expect(newline)
	}
	if p.peek() == kwClass {
		p.classDefinition()
	} else {
		p.functionDefinition()
	}
}

func (p *parser) functionDefinition() {
	statement, coroutine := p.statements, p.accept(kwAsync)
	static := p.pos > 2 && p.at(p.pos-3) == '@' && p.text(p.pos-2) == "staticmethod"
	p.expect(kwDef)
	name := p.expect(identifier)
	header, generics := len(p.events), len(p.parameters)
	p.typeParameters()
	parameters := len(p.parameters)
	p.expect('(')
	positional := p.parameterList(')', parameters > generics)
	if p.accept(arrow) {
		p.annotation(false)
	}

	start, outer := len(p.events), p.enter(functionFrame)
	own, listsLocals := Body{Static: static}, p.listsCalls && (outer.kind == moduleFrame || outer.kind == classFrame && outer.outermost)
	if listsLocals {
		own.Parameters = slices.Clone(p.parameters[parameters:])
	}
	count := len(p.parameters) - parameters
	p.bindParameters(parameters)
	p.frame.synchronous = !coroutine
	p.block()
	if outer.kind == moduleFrame {
		own.Calls, own.CallsByName = p.calledParameters(count, positional)
	}
	if own.Deferred = coroutine || p.frame.generator; listsLocals {
		own.Locals = p.takeLocals()
	}
	p.leaveFunction(outer)
	var method int32
	if outer.kind == classFrame && outer.outermost {
		p.methods = append(p.methods, Method{Name: p.text(name), Body: new(own)})
		method = int32(len(p.methods))
	}
	for i := start; i < len(p.events); i++ {
		p.events[i].marks |= inBody
		p.events[i].method = method
	}
	if method == 0 && outer.kind != moduleFrame {
		p.flag(start, Conditional)
	}
	p.leaveTypeParameters(header, generics)

	var body *Body
	if outer.kind == moduleFrame {
		for start = len(p.events); start > header && p.events[start-1].marks&inBody != 0; {
			start--
		}
		body = p.takeBody(start, own)
	}
	defined := p.record(Define, name, 0)
	defined.body, defined.statement = body, statement
}

// calledParameters returns Body.Calls and CallsByName for the function that is about to be left.
func (p *parser) calledParameters(count, positional int) (bits uint32, names []string) {
	var called, rebound uint32
	events := p.events[p.frame.start:] // the parameters come first
	for i := count; i < len(events); i++ {
		e := &events[i]
		calls := e.kind == Use && e.flags&(Called|Guarded|Postponed) == Called && e.marks&(inBody|global) == 0
		for j := 0; (calls || e.kind == Define) && j < min(count, maxPosition); j++ {
			switch {
			case events[j].name != e.name:
			case calls:
				called |= 1 << j
			default:
				rebound |= 1 << j
			}
		}
	}
	called &^= rebound
	for j := 0; called>>j != 0; j++ {
		if called>>j&1 != 0 {
			names = append(names, events[j].name)
		}
	}
	return called & (1<<positional - 1), names
}

// takeBody moves the events from an index on into the body of a global function.
func (p *parser) takeBody(start int, body Body) *Body {
	p.requireResolved(start)
	body.Effects = p.export(p.events[start:])
	p.events = p.events[:start]
	return &body
}

// requireResolved fails for a nonlocal statement that has found no function to bind its name.
func (p *parser) requireResolved(start int) {
	for i := start; i < len(p.events); i++ {
		if e := &p.events[i]; e.kind == enclosing {
			at := slices.IndexFunc(p.tokens, func(t token) bool { return t.line >= e.line })
			p.check(false, at, "`nonlocal` names no variable of an outer function")
		}
	}
}

// parameterList reads up to and including the closer, and leaves the names in p.parameters.
// It returns how many are positional.
func (p *parser) parameterList(closer symbol, generic bool) (positional int) {
	first, defaults, starred := len(p.parameters), false, false
	for p.peek() != closer {
		p.require(!starred || p.peek() != '*' && p.peek() != '/')
		last := p.peek() == doubleStar
		star := p.accept('*') || p.accept(doubleStar)
		starred = starred || star
		if star && p.peek() == ',' || !star && p.accept('/') {
			if !p.accept(',') {
				break
			}
			continue
		}
		p.check(p.peek() != '(' || p.at(p.pos+2) != ',', p.pos, python2+"a tuple as a parameter")
		name := p.name(p.expect(identifier))
		p.check(!slices.Contains(p.parameters[first:min(first+fewNames, len(p.parameters))], name), p.pos-1, "a parameter is repeated")
		if p.parameters = append(p.parameters, name); !starred {
			positional++
		}
		if closer == ')' && p.accept(':') {
			p.accept('*')
			p.annotation(false)
		}
		if !star && p.accept('=') {
			start := len(p.events)
			p.expression()
			for i := start; generic && i < len(p.events); i++ {
				p.events[i].marks |= ungeneric
			}
			defaults = true
		} else {
			p.check(starred || !defaults, p.pos-1, "a parameter without a default follows one with a default")
		}
		if !p.accept(',') || last {
			break
		}
	}
	p.expect(closer)
	return positional
}

func (p *parser) annotation(lazy bool) {
	start, flags := len(p.events), Annotation
	p.expression()
	if lazy || p.lazyAnnotations {
		flags |= Lazy | Guarded
	}
	p.flag(start, flags)
}

// typeParameters reads any "[T: bound = default]", and leaves the names in p.parameters.
func (p *parser) typeParameters() {
	if !p.accept('[') {
		return
	}
	start := len(p.events)
	for more := true; more; more = p.accept(',') && p.peek() != ']' {
		_ = p.accept('*') || p.accept(doubleStar)
		p.parameters = append(p.parameters, p.name(p.expect(identifier)))
		if p.accept(':') {
			p.expression()
		}
		if p.accept('=') {
			p.starExpression()
		}
	}
	p.expect(']')
	p.flag(start, Lazy|Guarded)
}

func (p *parser) typeAlias() {
	p.pos++
	name := p.expect(identifier)
	start, generics := len(p.events), len(p.parameters)
	p.typeParameters()
	p.expect('=')
	p.expression()
	p.flag(start, Lazy|Guarded)
	p.leaveTypeParameters(start, generics)
	p.record(Define, name, 0)
}

// lambda returns where the events of its body start.
func (p *parser) lambda() (start int, generator bool) {
	p.expect(kwLambda)
	parameters := len(p.parameters)
	p.parameterList(':', false)
	start, outer := len(p.events), p.enter(functionFrame)
	p.bindParameters(parameters)
	p.expression()
	generator = p.frame.generator
	p.leaveFunction(outer)
	return start, generator
}

// postpone flags the events of a lambda or generator that gets no name. The function that it is
// passed to most likely runs it; one that is merely stored may run after any later definition.
func (p *parser) postpone(start int, passed bool) {
	if passed {
		p.flag(start, Conditional|Postponed)
	} else {
		p.flag(start, Conditional|Postponed|Guarded)
	}
}

func (p *parser) classDefinition() {
	statement := p.statements
	p.expect(kwClass)
	name := p.expect(identifier)
	start, generics := len(p.events), len(p.parameters)
	p.typeParameters()
	if p.peek() == '(' {
		p.arguments()
	}
	outerClass, outer := p.class, p.enter(classFrame)
	p.class = strings.TrimLeft(p.text(name), "_")
	for _, parameter := range p.parameters[generics:] {
		// Within the class a private one goes by the name of this class, not of one around it.
		if outerClass != "" && strings.HasPrefix(parameter, "_"+outerClass+"__") {
			parameter = parameter[1+len(outerClass):]
		}
		p.parameters = append(p.parameters, p.mangle(parameter))
	}
	p.block()
	p.class = outerClass
	p.leaveClass(outer)
	p.leaveTypeParameters(start, generics)

	var body *Body
	if outer.kind == moduleFrame {
		body = p.takeMethods(start)
		for i := start; i < len(p.events); i++ {
			p.events[i].statement = statement
		}
	}
	defined := p.record(Define, name, 0)
	defined.body, defined.statement = body, statement
}

// takeMethods moves what the methods of a global class do into its body.
func (p *parser) takeMethods(start int) *Body {
	p.requireResolved(start)
	body := &Body{Class: true, Methods: p.methods}
	p.methods = nil
	for i := start; i < len(p.events); {
		first := i
		for i++; i < len(p.events) && p.events[i].method == p.events[first].method && p.events[i].marks&inBody == p.events[first].marks&inBody; {
			i++
		}
		if p.events[first].marks&inBody == 0 {
			continue
		}
		effects, before := p.export(p.events[first:i]), len(body.Effects)
		body.Effects = append(body.Effects, effects...)
		if number := p.events[first].method; number > 0 {
			method := body.Methods[number-1]
			method.Body.Effects = effects
			if method.Name == "__init__" || method.Name == "__new__" || method.Name == "__post_init__" {
				continue
			}
		}
		for j := before; j < len(body.Effects); j++ {
			body.Effects[j].Flags |= Conditional
		}
	}
	p.sift(start, func(e *event) bool { return e.marks&inBody == 0 })
	return body
}
