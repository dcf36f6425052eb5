package scope

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// maxDepth bounds recursion. Python itself allows 200 brackets within 100 blocks.
const maxDepth = 400

// parser descends through Python's grammar and builds no tree: it only records events, which
// each scope sifts as it closes.
type parser struct {
	source   string
	dialect  python.Dialect
	memory   *Memory
	tokens   []token // ends with two of symbol end, so that looking one ahead is safe
	brackets []int
	pos      int
	depth    int
	reason   string // why the parser failed
	badMagic int    // 1 + the first token that calls a magic which cannot exist, or 0

	events     []event
	statements int32 // how many have begun
	frame      frame
	class      string   // the innermost class around the code, which private names take on
	parameters []string // a stack of those that are read but not yet bound
	methods    []Method // of the outermost class
	names      nameSet  // scratch

	discarded       int // the token that starts an expression whose value nothing takes
	calls           int // how many calls' arguments the code is within
	probes          int // how often the code has asked which names exist
	listsCalls      bool
	lazyAnnotations bool // the future import has been seen
}

// syntaxError is what the parser panics with, and attempt recovers from.
type syntaxError struct{}

// require fails at the current token, and leaves it to diagnose to say why.
func (p *parser) require(ok bool) { p.check(ok, p.pos, "") }

// check fails at a token for a reason.
func (p *parser) check(ok bool, at int, reason string) {
	if !ok {
		p.pos, p.reason = at, reason
		panic(syntaxError{})
	}
}

// attempt reports whether parse met no syntax error.
func (p *parser) attempt(parse func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (syntaxError{}) {
			panic(cause)
		}
	}()
	parse()
	return true
}

func (p *parser) descend() {
	p.depth++
	p.check(p.depth < maxDepth, p.pos, tooDeep)
}

func (p *parser) peek() symbol    { return p.tokens[p.pos].symbol }
func (p *parser) at(i int) symbol { return p.tokens[i].symbol }

func (p *parser) accept(s symbol) bool {
	if p.peek() != s {
		return false
	}
	p.pos++
	return true
}

// expect takes one token and returns its index.
func (p *parser) expect(s symbol) int {
	if p.peek() != s {
		p.require(false)
	}
	p.pos++
	return p.pos - 1
}

func (p *parser) text(i int) string { return p.source[p.tokens[i].start:p.tokens[i].end] }

// after returns the index that follows a token, or all that it brackets.
func (p *parser) after(i int) int { return max(i, int(p.tokens[i].closer)) + 1 }

// lineEnd returns the index of the newline that ends a token's line.
func (p *parser) lineEnd(i int) int {
	for p.at(i) != newline && p.at(i) != end {
		i++
	}
	return i
}

// endsStatement reports whether a simple statement stops at a token.
func (p *parser) endsStatement(i int) bool {
	s := p.at(i)
	return s == newline || s == ';' || s == end
}

// name returns an identifier as the namespace spells it.
func (p *parser) name(i int) string {
	name := p.text(i)
	for j := range len(name) {
		if name[j] >= utf8.RuneSelf {
			name = norm.NFKC.String(name)
			break
		}
	}
	return p.mangle(name)
}

// mangle gives a private name the name of the class around it.
func (p *parser) mangle(name string) string {
	if p.class != "" && strings.HasPrefix(name, "__") && !strings.HasSuffix(name, "__") {
		return "_" + p.class + name
	}
	return name
}

// mentions reports whether an identifier from a token up to the current one is in a set.
func (p *parser) mentions(from int, names map[string]bool) bool {
	for i := from; i < p.pos; i++ {
		if p.at(i) == identifier && names[p.text(i)] {
			return true
		}
	}
	return false
}
