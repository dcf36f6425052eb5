package scope

// assignment reads a statement that starts with an expression.
func (p *parser) assignment() {
	first := p.pos
	switch operator := p.nextAssigner(first); p.at(operator) {
	case '=':
		value, named := operator+1, operator == first+1
		for next := p.nextAssigner(value); p.at(next) == '='; next = p.nextAssigner(value) {
			value, named = next+1, named && next == value+1
		}
		p.pos = value
		flags, body := p.assignedValue(named)
		for target := first; target < value; {
			single := p.at(target) == identifier && p.at(target+1) == '='
			if single {
				p.record(Define, target, flags).body = body
				target += 2
			} else {
				target = p.targetsAt(target, '=', Define, 0) + 1
			}
		}
	case ':':
		p.annotated(operator)
	case augmented:
		p.augmented(operator)
	default:
		p.discarded = first
		p.expressionList()
	}
}

// augmented reads "target += value", which reads its target first.
func (p *parser) augmented(operator int) {
	first, stop := p.pos, operator
	for p.at(first) == '(' && p.after(first) == stop {
		first, stop = first+1, stop-1
	}
	p.pos = first
	root := p.primary()
	p.require(p.pos == stop)
	p.pos = operator + 1
	p.expressionList()
	if root == stop-1 {
		p.record(Define, root, Augmented)
	} else {
		p.store(first, stop, root, Define)
	}
}

// nextAssigner finds the next "=", ":" or augmented operator of the statement, or else where there
// can be no more.
func (p *parser) nextAssigner(i int) int {
	for ; ; i = p.after(i) {
		switch p.at(i) {
		case '=', ':', augmented, kwLambda, lineMagic, newline, ';', end:
			return i
		}
	}
}

// assignedValue reads a right side, and returns what a plain name that takes it is defined with.
// A lambda gets a Body if it is named, which it is when every target is such a name.
func (p *parser) assignedValue(named bool) (Flags, *Body) {
	switch first := p.pos; p.peek() {
	case lineMagic, shellLine:
		p.escape(true)
	case kwLambda:
		start, generator := p.lambda()
		if named && p.frame.kind == moduleFrame && p.endsStatement(p.pos) {
			return 0, p.takeBody(start, Body{Deferred: generator})
		}
		p.postpone(start, false)
		if p.accept(',') && p.startsExpression() {
			p.expressionList()
		}
	default:
		p.expressionList()
		if p.pos == first+1 && p.at(first) == identifier {
			return Alias, nil
		}
		if p.listsCalls && p.isPart(first) {
			return Part, nil
		}
	}
	return 0, nil
}

// annotated reads "target: annotation = value", whose annotation is evaluated last.
func (p *parser) annotated(colon int) {
	first := p.pos
	equals := p.nextAssigner(colon + 1)
	last, single := 0, colon == first+1 && p.at(first) == identifier
	switch {
	case p.at(equals) == '=':
		p.pos = equals + 1
		if flags, body := p.assignedValue(single); single {
			p.record(Define, first, flags).body = body
		} else {
			p.targetsAt(first, ':', Define, 0)
		}
		last = p.pos
	case single:
		p.record(declare, first, 0)
	default:
		p.targetsAt(first, ':', declare, 0)
	}
	p.pos = colon + 1
	p.annotation(p.frame.kind == functionFrame)
	if last > 0 {
		p.require(p.pos == equals)
		p.pos = last
	}
}

// skipToIn passes the targets of a "for" and its "in", and returns where they start.
func (p *parser) skipToIn() int {
	targets := p.pos
	for !p.accept(kwIn) {
		p.require(!p.endsStatement(p.pos))
		p.pos = p.after(p.pos)
	}
	return targets
}

// targetsAt goes back to read targets, and returns the index of the terminator that follows them.
func (p *parser) targetsAt(first int, terminator symbol, kind Kind, flags Flags) int {
	resume := p.pos
	p.pos = first
	p.targets(kind, flags)
	last := p.expect(terminator)
	p.pos = resume
	return last
}

func (p *parser) targets(kind Kind, flags Flags) {
	for p.target(kind, flags); p.accept(',') && p.startsExpression(); {
		p.target(kind, flags)
	}
}

func (p *parser) target(kind Kind, flags Flags) {
	if kind == Define {
		p.accept('*')
	}
	first := p.pos
	p.require(p.peek() != end)
	switch s, next := p.peek(), p.at(p.after(first)); {
	case next == '.' || next == '[' || next == '(':
		root := p.primary()
		p.store(first, p.pos, root, kind)
	case s == '(' || s == '[':
		p.descend()
		if p.pos++; p.startsExpression() {
			p.targets(kind, flags)
		}
		if s == '(' {
			p.expect(')')
		} else {
			p.expect(']')
		}
		p.depth--
	case s == text || s == templateStart:
		p.primary()
		p.store(first, p.pos, noRoot, kind)
	default:
		p.expect(identifier)
		if kind == Delete {
			p.record(Use, first, 0)
		}
		if kind != declare { // in brackets, an annotated name is not made local
			p.record(kind, first, flags)
		}
	}
}

// store records the assignment or deletion of the item or attribute in the tokens from first to stop.
func (p *parser) store(first, stop, root int, kind Kind) {
	p.check(stop > first+2 && (p.at(stop-1) == ']' || p.at(stop-2) == '.'), first, "this cannot be assigned to or deleted")
	if kind == declare {
		return
	}
	if p.isNamespace(first, stop) {
		p.changeNamespace(first, kind)
	} else if root != noRoot {
		p.record(Change, root, 0)
	}
}
