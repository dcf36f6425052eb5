package scope

import (
	"math"
	"slices"
)

// noRoot is the root of an expression that is not a name with only attributes and subscripts after it.
// Any other root is the index of that name's token.
const noRoot = -1

// maxPosition is the last Effect.Position, and the number of bits in Body.Calls.
const maxPosition = 32

func (p *parser) startsExpression() bool {
	switch p.peek() {
	case identifier, constant, text, templateStart, '(', '[', '{', '-', '+', '~', '*', kwNot, kwLambda, kwAwait:
		return true
	}
	return false
}

// expressionList reads a yield, or expressions between commas.
func (p *parser) expressionList() {
	if p.accept(kwYield) {
		p.check(p.frame.kind == functionFrame, p.pos-1, "`yield` outside a function")
		p.frame.generator = true
		if p.accept(kwFrom) {
			p.expression()
			return
		}
		if !p.startsExpression() {
			return
		}
	}
	first := p.pos
	p.starExpression()
	// Before Python 3.12 the star of f"{*a}" could pass.
	p.check(p.at(first) != '*' || p.peek() == ',' || !p.endsStatement(p.pos), first, loneStar)
	for p.accept(',') && p.startsExpression() {
		p.starExpression()
	}
}

func (p *parser) starExpression() {
	p.accept('*')
	p.expression()
}

func (p *parser) namedExpression() (root int) {
	if p.peek() != identifier || p.at(p.pos+1) != walrus {
		return p.expression()
	}
	name := p.pos
	p.pos += 2
	p.expression()
	p.record(Define, name, 0).marks = escapes
	return noRoot
}

func (p *parser) expression() (root int) {
	p.descend()
	probes, otherwise := p.probes, -1
	for {
		if p.peek() == kwLambda {
			start, _ := p.lambda()
			p.postpone(start, p.calls > 0)
			root = noRoot
			break
		}
		start := len(p.events)
		if root = p.disjunction(); !p.accept(kwIf) {
			break
		}
		test := len(p.events)
		p.disjunction()
		p.expect(kwElse)
		flagAll(p.events[start:test], p.branchFlags(probes))
		p.hoist(start, test)
		if otherwise < 0 {
			otherwise = len(p.events)
		}
	}
	if otherwise >= 0 {
		p.flag(otherwise, p.branchFlags(probes))
		root = noRoot
	}
	p.depth--
	return root
}

// branchFlags returns the flags of code that depends on a test. If the test asked which names
// exist, which it did if p.probes has grown, the code is guarded.
func (p *parser) branchFlags(probes int) Flags {
	if p.probes > probes {
		return Conditional | Guarded
	}
	return Conditional
}

// disjunction reads operands and the operators between them. They run from left to right whatever
// their precedence.
func (p *parser) disjunction() (root int) {
	first, probes, shortCircuit := p.pos, p.probes, -1
	for negatable := true; ; {
		for negatable && p.peek() == kwNot {
			p.pos++
		}
		for s := p.peek(); s == '-' || s == '+' || s == '~'; s = p.peek() {
			p.pos++
		}
		if p.accept(kwAwait) {
			p.check(!p.frame.synchronous, p.pos-1, "`await` outside an async function")
		}
		root, negatable = p.primary(), false
		switch p.peek() {
		case '+', '-', '*', '/', '%', '@', '&', '|', '^', '<', '>', infix, doubleStar, kwIn:
			p.pos++
		case kwIs:
			p.pos++
			p.accept(kwNot)
		case kwNot:
			p.pos++
			p.expect(kwIn)
		case kwAnd, kwOr:
			p.pos++
			if negatable = true; shortCircuit < 0 {
				shortCircuit = len(p.events)
			}
		default:
			if shortCircuit >= 0 {
				p.flag(shortCircuit, p.branchFlags(probes))
			}
			if root != first {
				return noRoot
			}
			return root
		}
	}
}

// primary reads an atom with its attributes, subscripts and calls.
func (p *parser) primary() (root int) {
	first := p.pos
	root = p.atom()
	for {
		switch p.peek() {
		case '.':
			p.pos++
			p.noteAttribute(p.expect(identifier))
		case '[':
			p.subscript()
		case '(':
			p.call(first, root)
			root = noRoot
		default:
			return root
		}
	}
}

func (p *parser) atom() (root int) {
	switch first := p.pos; p.peek() {
	case identifier:
		p.pos++
		switch use := p.record(Use, first, 0); p.peek() {
		case '(':
			use.flags = Called
		case '.':
			use.flags, use.attribute = Member, int32(first+3)
			if first+3 < len(p.tokens) && p.at(first+3) == '(' {
				use.flags |= Invoked
			}
		}
		return first
	case constant:
		p.pos++
	case text, templateStart:
		p.stringLiterals()
	case '(':
		p.display(')')
	case '[':
		p.display(']')
	case '{':
		p.display('}')
	default:
		p.require(false)
	}
	return noRoot
}

func (p *parser) stringLiterals() {
	for first := p.pos; ; {
		if s := p.peek(); p.pos > first && (s == text || s == templateStart) {
			p.check(isBytes(p.text(p.pos)) == isBytes(p.text(first)), p.pos, "bytes are joined to a string")
		}
		if p.accept(templateStart) {
			p.templateParts()
			p.expect(templateEnd)
		} else if !p.accept(text) {
			return
		}
	}
}

// templateParts reads the text and holes of an f-string, or of a hole's format.
func (p *parser) templateParts() {
	p.descend()
	for p.peek() == templateText || p.peek() == '{' {
		if p.accept(templateText) {
			continue
		}
		if p.tokens[p.pos].clause > 0 { // a generator needed no brackets here before Python 3.12
			p.comprehension('}', true)
			continue
		}
		p.pos++
		p.expressionList()
		p.accept('=')
		if p.accept('!') {
			conversion := p.text(p.pos)
			p.require(conversion == "r" || conversion == "s" || conversion == "a")
			p.pos++
		}
		if p.accept(':') {
			p.templateParts()
		}
		p.expect('}')
	}
	p.depth--
}

// display reads a tuple, list, set or dictionary, a comprehension, or an expression in brackets.
func (p *parser) display(closer symbol) {
	if p.tokens[p.pos].clause > 0 {
		p.comprehension(closer, p.calls > 0)
		return
	}
	p.pos++
	if closer == ')' && p.peek() == kwYield {
		p.descend()
		p.expressionList()
		p.depth--
	} else if p.peek() != closer {
		first := p.pos
		pairs := p.element(closer)
		p.check(p.at(first) != '*' || p.peek() != ')', first, loneStar)
		for p.accept(',') && p.peek() != closer {
			first = p.pos
			p.check(p.element(closer) == pairs, first, "only some items have a key")
		}
	}
	p.expect(closer)
}

// element reads one item of a display, and reports whether it is a dictionary's.
func (p *parser) element(closer symbol) (pair bool) {
	if closer == '}' && p.accept(doubleStar) {
		p.expression()
		return true
	}
	p.accept('*')
	p.namedExpression()
	if closer == '}' && p.accept(':') {
		p.expression()
		return true
	}
	return false
}

// comprehension reads from its opening bracket: the first iterable, which belongs to the scope
// around it, then the clauses, and last the element.
func (p *parser) comprehension(closer symbol, passed bool) {
	p.descend()
	opener, clause := p.pos, int(p.tokens[p.pos].clause)
	iterable, start, probes, synchronous := len(p.events), -1, p.probes, p.frame.synchronous
	p.frame.synchronous = synchronous && closer != ')' // any function can make an asynchronous generator
	for p.pos = clause; p.peek() == kwFor || p.peek() == kwAsync; {
		p.accept(kwAsync)
		p.expect(kwFor)
		targets := p.skipToIn()
		p.disjunction()
		if start < 0 {
			start = len(p.events)
		}
		p.targetsAt(targets, kwIn, Define, 0)
		for p.accept(kwIf) {
			p.disjunction()
		}
	}
	last := p.expect(closer)
	if p.pos = opener + 1; p.discarded == opener {
		p.discarded = p.pos
	}
	p.check(p.peek() != '*' && p.peek() != doubleStar, p.pos, loneStar)
	p.element(closer)
	p.require(p.pos == clause)
	p.pos, p.frame.synchronous = last+1, synchronous

	var among []string
	if p.listsCalls {
		among = p.usedSince(iterable)
		among = among[:min(len(among), start-iterable)]
	}
	p.leaveComprehension(start)
	p.hideOperands(start, among)
	p.guardCarried(start)
	p.flag(start, p.branchFlags(probes))
	if closer == ')' {
		p.postpone(start, passed)
	}
	p.depth--
}

func (p *parser) subscript() {
	p.pos++
	for more := true; more; more = p.accept(',') && p.peek() != ']' {
		if p.peek() != ':' {
			p.accept('*')
			p.namedExpression()
		}
		for colons := 0; colons < 2 && p.accept(':'); colons++ {
			if p.startsExpression() {
				p.expression()
			}
		}
	}
	p.expect(']')
}

// callArguments is what a call's arguments show about changes.
type callArguments struct {
	all        []Operand // if calls are listed
	positional int
	first, out int  // the roots of the first argument and of out=
	inPlace    bool // inplace=True
	copies     bool // it has a keyword that only pandas' copying methods take
}

func (p *parser) arguments() callArguments {
	arguments := callArguments{first: noRoot, out: noRoot}
	if p.tokens[p.pos].clause > 0 {
		p.comprehension(')', true)
		arguments.positional = 1
		return arguments
	}
	// The callee is a plain name if no dot comes before it.
	callee, keywords := p.pos-1, len(p.parameters)
	plain := p.at(callee) == identifier && (callee == 0 || p.at(callee-1) != '.')
	counted := plain
	p.pos++
	p.calls++
	for named, spread := false, false; p.peek() != ')'; {
		switch first, events := p.pos, len(p.events); {
		case p.peek() == identifier && p.at(p.pos+1) == '=':
			keyword, value := p.text(p.pos), p.pos+2
			p.check(!slices.Contains(p.parameters[keywords:], keyword), first, "a keyword argument is repeated")
			if len(p.parameters) < keywords+fewNames {
				p.parameters = append(p.parameters, keyword)
			}
			p.pos, named = value, true
			root := p.expression()
			if plain && root == value && p.pos == value+1 && first-callee <= math.MaxUint16 {
				e := &p.events[events]
				e.position, e.attribute, e.keyword = ByKeyword, int32(callee+1), uint16(first-callee)
			}
			p.noteArgument(&arguments, root, value, events, keyword, false)
			switch keyword {
			case "out":
				arguments.out = root
			case "inplace":
				arguments.inPlace = p.text(value) == "True"
			case "ignore_index", "fill_value", "level":
				arguments.copies = true
			}
		case p.accept(doubleStar):
			named, spread = true, true
			p.noteArgument(&arguments, p.expression(), first+1, events, "", true)
		case p.accept('*'):
			p.check(!spread, first, "`*` follows `**` among arguments")
			counted = false
			p.noteArgument(&arguments, p.expression(), first+1, events, "", true)
		default:
			root := p.namedExpression()
			p.check(!named || p.peek() != ',' && p.peek() != ')', first, "a positional argument follows a keyword argument")
			if counted && root == first && p.pos == first+1 && arguments.positional < maxPosition {
				p.events[events].position, p.events[events].attribute = uint8(arguments.positional+1), int32(callee+1)
			} else if !plain && root == first && first == callee+2 && p.pos == first+1 && appliesArgument(p.text(callee)) {
				p.events[events].position = Applied
			}
			if p.noteArgument(&arguments, root, first, events, "", false); arguments.positional == 0 {
				arguments.first = root
			}
			arguments.positional++
		}
		if !p.accept(',') {
			break
		}
	}
	p.calls--
	p.parameters = p.parameters[:keywords]
	p.expect(')')
	return arguments
}
