package scope

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// SyntaxError says why IPython cannot run a cell.
type SyntaxError struct {
	Reason  string
	Line    int
	Python2 bool // Reason names something that Python 2 had
	// Command is the first word of a cell of one line, which an extension could make a magic.
	Command string
	// BelowComments is set for a cell magic with only comments above it, which Colab runs.
	BelowComments bool
	// Names are those that the cell seems meant to define. "*" stands for any.
	Names []string
}

// Reasons that several places give.
const (
	python2          = "Python 2: " // starts a reason
	tooDeep          = "too deep"   // for this parser, perhaps not for Python's
	unexpectedIndent = "unexpected indent"
	loneStar         = "a star unpacks where it cannot"
)

// diagnose explains the parser's failure. It returns nil if IPython may run the cell after all.
func (p *parser) diagnose() *SyntaxError {
	failed, reason := p.pos, p.reason
	first := failed
	for first > 0 && p.at(first-1) != newline {
		first--
	}
	last := p.lineEnd(failed)
	if reason == tooDeep || p.mayRun(first, last) {
		return nil
	}
	if found := p.diagnoseMagics(); found != nil && !found.BelowComments {
		return found
	}
	at := failed
	if faulty, fault := p.lexicalFault(first, last); fault != "" {
		at, reason = faulty, fault
	} else if statement := p.python2Statement(first, last); statement >= 0 {
		at, reason = statement, python2+"`"+p.text(statement)+"` as a statement"
	} else if reason == "" {
		reason = p.unexpected(first, failed)
	}
	found := p.syntaxErrorAt(at, reason)
	found.Command = p.command(first)
	return found
}

func (p *parser) syntaxErrorAt(at int, reason string) *SyntaxError {
	// What closes the cell's blocks stands below its last line.
	if p.onlyLayoutFrom(at) {
		for at > 0 && (p.at(at) == end || p.at(at) == dedent) {
			at--
		}
	}
	found := &SyntaxError{Line: int(p.tokens[at].line), Names: p.meantNames()}
	found.Reason, found.Python2 = strings.CutPrefix(reason, python2)
	return found
}

func (p *parser) onlyLayoutFrom(at int) bool {
	for p.at(at) == dedent {
		at++
	}
	return p.at(at) == end
}

// lexicalFault looks in a logical line for a token that Python refuses, and for brackets that do not pair.
func (p *parser) lexicalFault(first, last int) (at int, reason string) {
	var open []int
	for i := first; i < last; i++ {
		switch s := p.at(i); s {
		case '(', '[', '{':
			open = append(open, i)
		case ')', ']', '}':
			if len(open) == 0 {
				break
			}
			opener := open[len(open)-1]
			if open = open[:len(open)-1]; strings.IndexByte("([{", byte(p.at(opener))) != strings.IndexByte(")]}", byte(s)) {
				return i, fmt.Sprintf("`%c` does not match the `%c` of line %d", s, p.at(opener), p.tokens[opener].line)
			}
		case invalid:
			// An open bracket takes in the lines below it, where IPython's syntax is no longer known.
			text := p.text(i)
			if len(open) > 0 && p.tokens[open[0]].closer == 0 && (text == "" || text == "!" || text == "?") && p.at(i+1) != templateEnd {
				return open[len(open)-1], fmt.Sprintf("`%c` is never closed", p.at(open[len(open)-1]))
			}
			return i, p.tokenFault(i)
		}
	}
	return 0, ""
}

func (p *parser) tokenFault(at int) string {
	text := p.text(at)
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case text == "" && p.at(at+1) == templateEnd:
		return "an f-string or one of its braces is never closed"
	case text == "":
		return "the indentation matches no block above, or mixes tabs and spaces"
	case text == "<>":
		return python2 + "the operator `<>`"
	case r == '.' || r >= '0' && r <= '9':
		return numberFault(text)
	case size < len(text) && stringFault(text) != "":
		return stringFault(text)
	case size < len(text) || r == '"' || r == '\'':
		return "a string is never closed"
	case r == ')' || r == ']' || r == '}':
		return "`" + text + "` closes nothing"
	case r > ' ' && r < 0x7f:
		return "unexpected `" + text + "`"
	}
	return fmt.Sprintf("the character %U is not allowed", r)
}

// python2Statement returns the index of a print or exec that is followed by expressions, or -1.
func (p *parser) python2Statement(first, last int) int {
	for i := first; i < last; i = p.after(i) {
		if word := p.text(i); word != "print" && word != "exec" || i > first && strings.Trim(p.text(i-1), ":;") != "" {
			continue
		}
		p.pos, p.depth = i+1, 0
		if s := p.peek(); s != '(' && s != '[' && p.attempt(p.expressionList) && p.endsStatement(p.pos) {
			return i
		}
	}
	return -1
}

func (p *parser) unexpected(first, at int) string {
	for first < at && (p.at(first) == indent || p.at(first) == dedent) {
		first++
	}
	switch p.at(at) {
	case indent:
		return unexpectedIndent
	case newline, dedent, end:
		switch p.at(first) {
		case kwIf, kwElif, kwElse, kwFor, kwWhile, kwTry, kwExcept, kwFinally, kwWith, kwDef, kwClass:
			if p.at(p.nextAssigner(first)) != ':' {
				return "a `:` is missing"
			}
		}
		return "the statement is incomplete"
	case text, templateStart, templateText, templateEnd:
		return "unexpected string"
	case lineMagic, shellLine, inert:
		return "a magic or shell command cannot stand here"
	case '`':
		if at > first && p.at(at+1) != '`' && p.at(at-1) < invalid {
			return python2 + "backticks"
		}
		return "unexpected backtick"
	case identifier, constant:
		if command := p.text(first); p.at(first) == identifier && at == first+1 && isCommand(command) {
			return "`" + command + "` needs a `%` in a cell of several lines"
		}
		if len(p.text(at)) > 20 {
			return "unexpected word" // it may be a pasted key
		}
	}
	return "unexpected `" + p.text(at) + "`"
}

// meantNames guesses from tokens alone what the cell would define if it were mended.
func (p *parser) meantNames() (names []string) {
	add := func(from, to int) {
		for i := from; i < to; i++ {
			if i > from && p.at(i) == '[' && p.at(i-1) == identifier {
				i = p.after(i)
			}
			if i < to && p.at(i) == identifier && (i == 0 || p.at(i-1) != '.') && p.at(i+1) != '.' && p.at(i+1) != '[' && p.at(i+1) != '(' {
				names = append(names, p.text(i))
			}
		}
	}
	targets, importing := 0, false // targets is where those of an assignment or a loop start, or -1
	for i := 0; p.at(i) != end; i++ {
		switch s := p.at(i); {
		case s == newline || s == ';' || s == kwFor || s == ':' && targets < 0:
			targets, importing = i+1, false
		case s == kwImport:
			importing = true
		case importing && s == '*', s == lineMagic && !bindsNothing[magicName(p.text(i))]:
			names = append(names, "*")
		case s == identifier && (importing || p.at(i+1) == walrus || i > 0 && (p.at(i-1) == kwDef || p.at(i-1) == kwClass || p.at(i-1) == kwAs)):
			names = append(names, p.text(i))
		case s == identifier && p.at(i+1) == '=' && i > 0 && p.tokens[i-1].line < p.tokens[i].line:
			names = append(names, p.text(i)) // even within a bracket that was left open
		case (s == '=' || s == kwIn) && targets >= 0:
			add(targets, i)
			targets = -1
		case s == '(' && i > 0 && p.at(i-1) == identifier, s == kwIf, s == kwElif, s == kwWhile, s == kwWith:
			targets = -1
		}
	}
	return names
}
