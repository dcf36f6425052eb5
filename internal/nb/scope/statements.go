package scope

import "strings"

// cell reads all the tokens.
func (p *parser) cell() {
	// IPython removes a margin only if the first line has it, even when that is a comment.
	if first := p.tokens[0]; first.symbol != end && first.symbol != cellMagic && strings.HasPrefix(strings.TrimLeft(p.source, "\n"), "#") {
		margin := p.source[strings.LastIndexByte(p.source[:first.start], '\n')+1 : first.start]
		p.check(margin == "" || strings.Trim(margin, " \t") != "", 0, unexpectedIndent)
	}
	p.module()
	p.requireResolved(0)
}

func (p *parser) module() {
	for p.peek() != end {
		p.statement()
	}
}

func (p *parser) statement() {
	p.descend()
	p.statements++
	s := p.peek()
	if s == kwAsync && p.at(p.pos+1) != kwDef {
		p.pos++
		s = p.peek()
		p.require(s == kwFor || s == kwWith)
		p.check(!p.frame.synchronous, p.pos, "`async` outside an async function")
	}
	switch s {
	case kwIf:
		p.ifStatement()
	case kwFor, kwWhile:
		p.loop()
	case kwTry:
		p.tryStatement()
	case kwWith:
		p.withStatement()
	case '@', kwDef, kwAsync, kwClass:
		p.decorated()
	case cellMagic:
		p.cellMagic()
	case newline: // a backslash has joined a blank line to nothing
		p.pos++
	case lineMagic, shellLine, inert:
		p.noteBadMagic()
		p.escape(false)
		p.expect(newline)
	default:
		if s == identifier && p.text(p.pos) == "match" && p.at(p.lineEnd(p.pos)-1) == ':' {
			p.matchStatement()
		} else {
			p.simpleStatements()
		}
	}
	p.depth--
}

// block reads a header's colon and the body after it.
func (p *parser) block() {
	p.expect(':')
	if !p.accept(newline) {
		p.statements++
		p.simpleStatements()
		return
	}
	dead := -1
	p.check(p.peek() == indent || p.peek() == invalid, p.pos, "an indented block is missing")
	for p.expect(indent); !p.accept(dedent); {
		returns := p.peek() == kwReturn
		if p.statement(); returns && dead < 0 {
			dead = len(p.events)
		}
	}
	if dead >= 0 {
		p.flag(dead, Guarded)
	}
}

func (p *parser) branch(flags Flags) {
	start := len(p.events)
	p.block()
	p.flag(start, flags)
}

func (p *parser) simpleStatements() {
	for p.simpleStatement(); p.accept(';') && p.peek() != newline; p.simpleStatement() {
		p.statements++
	}
	p.expect(newline)
}

func (p *parser) simpleStatement() {
	switch {
	case p.peek() == identifier:
		if p.at(p.pos+1) == identifier && p.text(p.pos) == "type" {
			p.typeAlias()
		} else {
			p.assignment()
		}
	case p.accept(kwImport):
		p.importStatement()
	case p.accept(kwFrom):
		p.fromStatement()
	case p.accept(kwPass):
	case p.accept(kwBreak):
		if p.check(p.frame.loops > 0, p.pos-1, "`break` or `continue` outside a loop"); p.frame.jumped < 0 {
			p.frame.jumped = len(p.events)
		}
	case p.accept(kwReturn):
		if p.check(p.frame.kind == functionFrame, p.pos-1, "`return` outside a function"); p.startsExpression() {
			p.expressionList()
		}
		if p.frame.returned < 0 {
			p.frame.returned = len(p.events)
		}
	case p.accept(kwRaise):
		if p.startsExpression() {
			if p.expression(); p.accept(kwFrom) {
				p.expression()
			}
			p.check(p.peek() != ',', p.pos, python2+"`raise` with a comma")
		}
	case p.accept(kwAssert):
		if p.expression(); p.accept(',') {
			start := len(p.events)
			p.expression()
			p.flag(start, Conditional)
		}
	case p.accept(kwDel):
		p.targets(Delete, 0)
	case p.accept(kwGlobal):
		for more := true; more; more = p.accept(',') {
			p.frame.globals.add(p.name(p.expect(identifier)))
		}
	case p.accept(kwNonlocal):
		p.check(p.frame.withinFunction, p.pos-1, "`nonlocal` outside a function")
		for more := true; more; more = p.accept(',') {
			p.frame.nonlocals.add(p.record(enclosing, p.expect(identifier), 0).name)
		}
	default:
		p.assignment()
	}
}

// dottedName returns the index of its first part.
func (p *parser) dottedName() int {
	first := p.expect(identifier)
	for p.accept('.') {
		p.expect(identifier)
	}
	return first
}

func (p *parser) bindImport(name int) {
	if p.accept(kwAs) {
		name = p.expect(identifier)
	}
	p.record(Define, name, Imported)
}

func (p *parser) importStatement() {
	for more := true; more; more = p.accept(',') {
		p.bindImport(p.dottedName())
	}
}

func (p *parser) fromStatement() {
	module := p.pos
	for p.peek() == '.' || p.text(p.pos) == "..." {
		p.pos++
	}
	if p.pos == module || p.peek() != kwImport {
		p.dottedName()
	}
	p.expect(kwImport)
	if p.accept('*') {
		p.check(p.frame.kind == moduleFrame, p.pos-1, "`import *` in a function or class")
		p.open("import *", module)
		return
	}
	bracketed := p.accept('(')
	for more := true; more; more = p.accept(',') && (!bracketed || p.peek() != ')') {
		name := p.expect(identifier)
		if p.text(module) == "__future__" && p.text(name) == "annotations" {
			p.lazyAnnotations = true
		}
		p.bindImport(name)
	}
	if bracketed {
		p.expect(')')
	}
}
