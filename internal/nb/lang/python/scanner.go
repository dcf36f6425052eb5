package python

import "strings"

// maxIndents is Python's own limit on nested blocks.
const maxIndents = 100

// maxLineTokens bounds the memory that a huge literal takes.
const maxLineTokens = 1 << 17

// Dialect says whose conventions a cell follows.
type Dialect uint8

// The dialects.
const (
	IPython    Dialect = iota
	Databricks         // a first line such as "%sql select" takes the whole cell
)

// Scanner splits a cell into logical lines of tokens. Its zero value has no lines; Reset gives
// it a cell. It keeps its buffers from one cell to the next.
//
// Pasted prompts and the indentation of the first line are skipped in place, so that offsets
// and lines are those of the cell as it was written.
type Scanner struct {
	cell    string
	source  string // cell, cut short while the Python argument of a magic is read
	dialect Dialect
	pos     int
	line    int32
	tokens  []Token

	indents   []width // empty before the first line of code
	depth     int     // of brackets
	templates int     // the depth of f-strings
	errors    int
	prompted  bool // a pasted prompt has been seen, so "..." is one too
}

// width is that of an indentation. Python refuses blocks whose order depends on the size of a tab.
type width struct{ columns, characters int }

// Reset starts on a cell, whose lines end with "\n".
func (s *Scanner) Reset(source string, dialect Dialect) {
	*s = Scanner{cell: source, source: source, dialect: dialect, line: 1, tokens: s.tokens[:0], indents: s.indents[:0]}
	s.pos = len(source) - len(strings.TrimPrefix(source, "\ufeff"))
}

// Next returns the tokens of the next logical line, or none at the end of the cell. They are
// valid until the next call. A line is an Indent or some Dedents, its tokens, and a Newline.
// A line with only a Comment has none of the three, and the last line may be Dedents alone.
func (s *Scanner) Next() []Token {
	s.tokens = s.tokens[:0]
	for s.pos < len(s.source) {
		column := s.margin()
		if s.pos == len(s.source) {
			break
		}
		switch s.source[s.pos] {
		case '\n':
			s.pos++
			s.line++
		case '#':
			s.emit(Comment, s.lineEnd(s.pos))
			return s.tokens
		default:
			s.logicalLine(column)
			return s.tokens
		}
	}
	for ; len(s.indents) > 1; s.indents = s.indents[:len(s.indents)-1] {
		s.emit(Dedent, s.pos)
	}
	return s.tokens
}

func (s *Scanner) logicalLine(column width) {
	first := len(s.indents) == 0
	if !first || !s.cellMagic() {
		s.indent(column)
		if first {
			s.automagic()
		}
		s.statement()
	}
	s.source = s.cell
	s.emit(Newline, s.pos)
	if s.pos < len(s.source) {
		s.pos++
		s.line++
	}
}

// margin skips a line's prompt and indentation, and returns the width of the indentation.
func (s *Scanner) margin() (column width) {
	s.skipPrompt()
	for ; s.pos < len(s.source); s.pos++ {
		switch s.source[s.pos] {
		case ' ':
			column = width{column.columns + 1, column.characters + 1}
		case '\t':
			column = width{column.columns + 8 - column.columns%8, column.characters + 1}
		case '\f', '\r':
			column = width{}
		default:
			return column
		}
	}
	return column
}

func (s *Scanner) indent(column width) {
	if len(s.indents) == 0 {
		s.indents = append(s.indents, column)
		return
	}
	if outer := s.indents[len(s.indents)-1]; column.columns > outer.columns {
		if len(s.indents) > maxIndents || column.characters <= outer.characters && s.indents[0].columns == 0 {
			s.fail(s.pos)
			return
		}
		s.indents = append(s.indents, column)
		s.emit(Indent, s.pos)
		return
	}
	for len(s.indents) > 1 && column.columns < s.indents[len(s.indents)-1].columns {
		s.indents = s.indents[:len(s.indents)-1]
		s.emit(Dedent, s.pos)
	}
	// Older IPythons strip the first line's indentation only from the lines that have it.
	if block := s.indents[len(s.indents)-1]; column.columns > block.columns || column != block && s.indents[0].columns == 0 {
		s.fail(s.pos)
	}
}

// statement reads to the end of the logical line.
func (s *Scanner) statement() {
	start := len(s.tokens)
	s.depth = 0
	s.escapes()
	assigned := false
	for s.startsToken() || s.skipSpace() {
		if len(s.tokens) > maxLineTokens {
			s.omit()
			continue
		}
		equals := s.source[s.pos] == '='
		s.token()
		if equals && !assigned && s.depth == 0 && s.tokens[len(s.tokens)-1].Is("=") {
			assigned = true
			s.assignedEscape()
		}
	}
	if s.depth > 0 {
		s.fail(s.pos)
	} else if last := len(s.tokens) - 1; last > start && s.tokens[last].Kind == Error && s.tokens[last].Text == "?" {
		help := s.tokens[start]
		help.Kind, help.Text = Help, s.source[help.Offset:s.tokens[last].End()]
		s.tokens = append(s.tokens[:start], help)
	}
}

// omit makes one token of the innermost open bracket's content that is most of the line so far.
// If there is no such bracket, it does so with the rest of the line.
func (s *Scanner) omit() {
	first, depth := len(s.tokens), s.depth
	for closed := 0; depth > 0 && first > 0; first-- {
		switch t := s.tokens[first-1]; {
		case t.Kind != Operator:
		case strings.ContainsAny(t.Text, ")]}"):
			closed++
		case !strings.ContainsAny(t.Text, "([{"):
		case closed > 0:
			closed--
		case first < maxLineTokens/2:
			s.omitFrom(first, depth)
			return
		default:
			depth--
		}
	}
	s.omitFrom(maxLineTokens/2, 0)
}

// omitFrom reads up to the bracket that closes a depth, or with 0 to the end of the line.
func (s *Scanner) omitFrom(first, depth int) {
	omitted := s.tokens[first]
	for s.skipSpace() && (depth == 0 || s.depth > depth || strings.IndexByte(")]}", s.source[s.pos]) < 0) {
		s.tokens = s.tokens[:first]
		s.token()
	}
	omitted.Kind, omitted.Text = Omitted, s.source[omitted.Offset:s.pos]
	s.tokens = append(s.tokens[:first], omitted)
}

// startsToken is the common case of skipSpace, small enough to be inlined.
func (s *Scanner) startsToken() bool {
	c := s.at(s.pos)
	return c > ' ' && c != '\\'
}

// skipSpace moves to the next token, and reports whether the logical line has one.
func (s *Scanner) skipSpace() bool {
	for s.pos < len(s.source) {
		switch s.source[s.pos] {
		case ' ', '\t', '\f', '\r':
			s.pos++
			continue
		case '\\':
			if s.at(s.pos+1) != '\n' {
				return true
			}
			s.pos++
		case '\n':
			if s.depth == 0 || startsStatement(s.source[s.pos+1:]) {
				return false
			}
		default:
			return true
		}
		s.pos++
		s.line++
		s.skipPrompt()
	}
	return false
}

// startsStatement reports whether a line cannot go on with an expression, so that a bracket
// left open above it does not swallow the rest of the cell.
func startsStatement(line string) bool {
	text := trimBlanks(line)
	if strings.HasPrefix(line, "from ") {
		_, rest := cutWord(line)
		_, rest = cutWord(rest)
		text = rest
	}
	return strings.HasPrefix(text, "import ") || strings.HasPrefix(text, "def ") || strings.HasPrefix(text, "class ")
}

// emit adds the token that runs from here to end, which is on this line.
func (s *Scanner) emit(kind Kind, end int) {
	s.tokens = append(s.tokens, Token{Kind: kind, Text: s.source[s.pos:end], Offset: s.pos, Line: s.line})
	s.pos = end
}

// emitLines is emit for a token that may span lines.
func (s *Scanner) emitLines(kind Kind, end int) {
	lines := strings.Count(s.source[s.pos:end], "\n")
	s.emit(kind, end)
	s.line += int32(lines)
}

func (s *Scanner) fail(end int) {
	s.errors++
	s.emitLines(Error, end)
}

// at returns the byte at an offset, or 0 past the end.
func (s *Scanner) at(offset int) byte {
	if offset < len(s.source) {
		return s.source[offset]
	}
	return 0
}

func (s *Scanner) lineEnd(from int) int {
	if i := strings.IndexByte(s.source[from:], '\n'); i >= 0 {
		return from + i
	}
	return len(s.source)
}

func trimBlanks(text string) string {
	for text != "" && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// cutWord splits text at its first white space, and drops the blanks that follow.
func cutWord(text string) (word, rest string) {
	for i := range len(text) {
		if text[i] <= ' ' {
			return text[:i], trimBlanks(text[i:])
		}
	}
	return text, ""
}
