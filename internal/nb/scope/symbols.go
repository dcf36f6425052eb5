package scope

import "github.com/kerneltap/kerneltap/internal/nb/lang/python"

// symbol classes a token as the grammar needs it. An operator of one character is that character.
type symbol uint8

const (
	invalid symbol = iota + 128
	end
	newline
	indent
	dedent
	identifier
	constant // a number, True, False, None or "..."
	text
	templateStart
	templateText
	templateEnd
	infix // an operator that has no other meaning
	augmented
	walrus
	arrow
	doubleStar
	lineMagic
	cellMagic
	magicBody
	shellLine
	inert // help, or an automatic call

	kwAnd
	kwAs
	kwAssert
	kwAsync
	kwAwait
	kwBreak // or continue
	kwClass
	kwDef
	kwDel
	kwElif
	kwElse
	kwExcept
	kwFinally
	kwFor
	kwFrom
	kwGlobal
	kwIf
	kwImport
	kwIn
	kwIs
	kwLambda
	kwNonlocal
	kwNot
	kwOr
	kwPass
	kwRaise
	kwReturn
	kwTry
	kwWhile
	kwWith
	kwYield
)

var keywords = map[string]symbol{
	"and": kwAnd, "as": kwAs, "assert": kwAssert, "async": kwAsync, "await": kwAwait, "break": kwBreak, "class": kwClass,
	"continue": kwBreak, "def": kwDef, "del": kwDel, "elif": kwElif, "else": kwElse, "except": kwExcept,
	"finally": kwFinally, "for": kwFor, "from": kwFrom, "global": kwGlobal, "if": kwIf, "import": kwImport, "in": kwIn,
	"is": kwIs, "lambda": kwLambda, "nonlocal": kwNonlocal, "not": kwNot, "or": kwOr, "pass": kwPass, "raise": kwRaise,
	"return": kwReturn, "try": kwTry, "while": kwWhile, "with": kwWith, "yield": kwYield,
}

var symbolOfKind = [...]symbol{
	python.Error: invalid, python.Newline: newline, python.Indent: indent, python.Dedent: dedent, python.Omitted: constant,
	python.TemplateStart: templateStart, python.TemplateText: templateText, python.TemplateEnd: templateEnd,
	python.LineMagic: lineMagic, python.CellMagic: cellMagic, python.MagicBody: magicBody, python.Shell: shellLine,
	python.Help: inert, python.Autocall: inert,
}

// token holds no pointer, so that the collector has nothing to do with a cell's tokens.
type token struct {
	start, end int32
	line       int32
	closer     int32 // of an opening bracket: the index of the one that closes it, or 0
	clause     int32 // of an opening bracket: the index of its comprehension's first "for", or 0
	symbol     symbol
}

// take adds a logical line to the cell's tokens and pairs its brackets, which lets the parser read
// the parts of a statement in the order in which they run.
func (p *parser) take(line []python.Token) {
	if len(p.tokens) > python.MaxTokens {
		return
	}
	open, tokens := p.brackets[:0], p.tokens // locals stay in registers
	for i := range line {
		t := &line[i]
		var s symbol
		switch t.Kind {
		case python.Comment:
			continue
		case python.Name:
			if s = identifier; t.Text == "None" || t.Text == "True" || t.Text == "False" {
				s = constant
			}
		case python.Operator:
			if s = symbol(t.Text[0]); len(t.Text) > 1 {
				s = operatorSymbol(t.Text)
			}
			switch s {
			case '(', '[', '{':
				open = append(open, len(tokens))
			case ')', ']', '}':
				if last := len(open) - 1; last >= 0 {
					tokens[open[last]].closer, open = int32(len(tokens)), open[:last]
				}
			}
		case python.Keyword:
			if s = keywords[t.Text]; s == kwFor && len(open) > 0 && tokens[open[len(open)-1]].clause == 0 {
				clause := len(tokens)
				if tokens[clause-1].symbol == kwAsync {
					clause--
				}
				tokens[open[len(open)-1]].clause = int32(clause)
			}
		case python.Number:
			if s = constant; len(t.Text) > 1 && numberFault(t.Text) != "" {
				s = invalid
			}
		case python.String:
			if s = text; stringFault(t.Text) != "" {
				s = invalid
			}
		default:
			s = symbolOfKind[t.Kind]
		}
		tokens = append(tokens, token{start: int32(t.Offset), end: int32(t.End()), line: t.Line, symbol: s})
	}
	p.brackets, p.tokens = open, tokens
}

// operatorSymbol is for those of several characters.
func operatorSymbol(operator string) symbol {
	switch operator {
	case "==", "!=", "<=", ">=", "//", "<<", ">>":
		return infix
	case "**":
		return doubleStar
	case ":=":
		return walrus
	case "->":
		return arrow
	case "...":
		return constant
	case "<>":
		return invalid
	}
	return augmented
}
