package scope

var (
	catchesNameError = setOf("NameError Exception BaseException")
	swallowsErrors   = setOf("suppress raises assertRaises assertRaisesRegex ExpectError")
)

func (p *parser) ifStatement() {
	probes, rest := p.probes, -1
	flags := Conditional
	for more := true; more; more = p.peek() == kwElif {
		p.pos++
		p.statements++
		test := p.pos
		p.namedExpression()
		if flags |= p.branchFlags(probes); rest < 0 {
			rest = len(p.events)
		}
		if p.isNeverTrue(test) {
			p.branch(flags | Guarded)
		} else {
			p.branch(flags)
		}
		probes = p.probes
	}
	if p.accept(kwElse) {
		p.branch(flags)
	}
	p.flag(rest, Conditional)
}

// isNeverTrue reports whether the test that was just read puts its block out of use.
func (p *parser) isNeverTrue(test int) bool {
	last := p.text(p.pos - 1)
	return p.pos == test+1 && (last == "False" || last == "0") || last == "TYPE_CHECKING" && p.at(test) == identifier
}

func (p *parser) loop() {
	start := len(p.events)
	var body int
	if p.accept(kwFor) {
		targets := p.skipToIn()
		p.expressionList()
		start, body = len(p.events), len(p.events)
		p.targetsAt(targets, kwIn, Define, p.elementFlag())
	} else {
		p.pos++
		p.namedExpression()
		body = len(p.events)
	}
	jumped := p.frame.jumped
	p.frame.jumped = -1
	p.frame.loops++
	p.block()
	if p.frame.jumped >= 0 {
		p.flag(p.frame.jumped, Conditional)
	}
	p.frame.loops--
	p.frame.jumped = jumped
	p.guardCarried(start)
	if p.accept(kwElse) {
		p.block()
	}
	p.flag(body, Conditional)
}

func (p *parser) tryStatement() {
	p.pos++
	start := len(p.events)
	p.block()
	stop, guarded := len(p.events), false
	handled := p.peek() == kwExcept
	for p.accept(kwExcept) {
		guarded = p.handler() || guarded
	}
	if guarded {
		flagAll(p.events[start:stop], Guarded)
	}
	if handled {
		if p.accept(kwElse) {
			p.block()
		}
		p.flag(start, Conditional)
	}
	if p.accept(kwFinally) {
		p.block()
	} else {
		p.check(handled, p.pos, "`try` has no `except` or `finally`")
	}
}

// handler reads what follows "except", and reports whether it catches a NameError.
func (p *parser) handler() (catches bool) {
	p.statements++
	if p.peek() == ':' {
		p.block()
		p.check(p.peek() != kwExcept, p.pos, "`except` after one that catches everything")
		return true
	}
	types := p.pos
	p.starExpression()
	several := p.peek() == ',' // Python 3.14 needs no brackets around them
	for p.accept(',') && p.peek() != ':' {
		p.expression()
	}
	catches = p.mentions(types, catchesNameError)
	if several || !p.accept(kwAs) {
		p.block()
		return catches
	}
	name := p.expect(identifier)
	p.record(Define, name, Temporary)
	p.block()
	p.record(Delete, name, Temporary)
	return catches
}

func (p *parser) withStatement() {
	p.pos++
	first := p.pos
	bracketed := p.peek() == '(' && p.at(p.after(first)) == ':' && p.tokens[first].clause == 0 &&
		p.at(first+1) != kwYield && p.at(first+1) != ')'
	if bracketed {
		p.pos++
	}
	for more := true; more; more = p.accept(',') && (!bracketed || p.peek() != ')') {
		if bracketed {
			p.accept('*') // then they are a tuple's brackets
		}
		if p.namedExpression(); p.accept(kwAs) {
			p.target(Define, 0)
		}
	}
	if bracketed {
		p.expect(')')
	}
	if p.mentions(first, swallowsErrors) {
		p.branch(Conditional | Guarded)
	} else {
		p.block()
	}
}

func (p *parser) matchStatement() {
	p.pos++
	for more := true; more; more = p.accept(',') && p.peek() != ':' {
		p.element(')')
	}
	p.expect(':')
	p.expect(newline)
	start := len(p.events)
	for p.expect(indent); !p.accept(dedent); {
		p.require(p.text(p.expect(identifier)) == "case")
		for p.pattern(); p.accept(',') && p.peek() != ':' && p.peek() != kwIf; {
			p.pattern()
		}
		if p.accept(kwIf) {
			p.namedExpression()
		}
		p.block()
		p.statements++
	}
	p.flag(start, Conditional)
}

func (p *parser) pattern() {
	p.descend()
	for p.closedPattern(); p.accept('|'); {
		p.closedPattern()
	}
	if p.accept(kwAs) {
		p.capture()
	}
	p.depth--
}

func (p *parser) capture() {
	if name := p.expect(identifier); p.text(name) != "_" {
		p.record(Define, name, 0)
	}
}

func (p *parser) closedPattern() {
	switch {
	case p.accept('*'), p.accept(doubleStar):
		p.capture()
	case p.accept('('):
		p.subpatterns(')')
	case p.accept('['):
		p.subpatterns(']')
	case p.accept('{'):
		p.subpatterns('}')
	case p.peek() == text:
		p.stringLiterals()
	case p.peek() != identifier:
		p.accept('-')
		if p.expect(constant); p.accept('+') || p.accept('-') {
			p.expect(constant)
		}
	case p.at(p.pos+1) == '.' || p.at(p.pos+1) == '(':
		if p.record(Use, p.dottedName(), 0); p.accept('(') {
			p.subpatterns(')')
		}
	default:
		p.capture()
	}
}

func (p *parser) subpatterns(closer symbol) {
	for p.peek() != closer {
		if closer == ')' && p.peek() == identifier && p.at(p.pos+1) == '=' {
			p.pos += 2
		}
		if p.pattern(); closer == '}' && p.accept(':') {
			p.pattern()
		}
		if !p.accept(',') {
			break
		}
	}
	p.expect(closer)
}
