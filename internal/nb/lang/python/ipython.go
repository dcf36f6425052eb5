package python

import "strings"

// skipPrompt skips ">>> ", "In [1]: " and, after one of those, "... " and "...: ".
func (s *Scanner) skipPrompt() {
	text := trimBlanks(s.source[s.pos:])
	if text == "" || text[0] != '>' && text[0] != '.' && text[0] != 'I' {
		return
	}
	var rest string
	switch {
	case strings.HasPrefix(text, ">>>"):
		rest = text[3:]
	case s.prompted && strings.HasPrefix(text, "..."):
		rest = text[3:]
		if after, ok := strings.CutPrefix(strings.TrimLeft(rest, "."), ":"); ok {
			rest = after
		}
	case strings.HasPrefix(text, "In ["):
		var ok bool
		if rest, ok = strings.CutPrefix(strings.TrimLeft(text[4:], "0123456789"), "]:"); !ok {
			return
		}
	default:
		return
	}
	s.prompted = true
	s.pos = len(s.source) - len(strings.TrimPrefix(rest, " "))
}

// continuedEnd returns the end of this line, with the lines that backslashes join to it.
func (s *Scanner) continuedEnd() int {
	if len(s.source) < len(s.cell) {
		return len(s.source)
	}
	end := s.lineEnd(s.pos)
	for end < len(s.source) && s.source[end-1] == '\\' {
		end = s.lineEnd(end + 1)
	}
	return end
}

// cellMagic reads the first line of a cell magic, if one is here. Comments may come before it,
// as Colab allows.
func (s *Scanner) cellMagic() bool {
	if s.source[s.pos] != '%' {
		return false
	}
	end := s.lineEnd(s.pos)
	text := s.source[s.pos:end]
	magic := parseMagic(text, true)
	if !strings.HasPrefix(text, "%%") && !takesCell(magic, s.dialect) || strings.HasSuffix(magic.Name, "?") {
		return false
	}
	if magic.Runs != RunsPython {
		s.emit(CellMagic, end)
		if end < len(s.source) {
			s.pos++
			s.line++
			s.emitLines(MagicBody, len(s.source))
		}
		return true
	}
	s.emit(CellMagic, end-len(pythonArgument(magic, true)))
	s.source = s.cell[:end]
	s.statement()
	return true
}

// automagic reads a magic without its percent sign, which only a cell of one line can be.
func (s *Scanner) automagic() {
	if !isLetter(s.source[s.pos]) {
		return
	}
	end := s.lineEnd(s.pos)
	if last := s.continuedEnd(); strings.TrimLeft(s.source[last:], " \t\n\f\r") == "" && isAutomagic(s.source[s.pos:end]) {
		s.lineMagic(last)
	}
}

// escapes reads the IPython syntax that can start a statement. A magic that runs Python starts another.
func (s *Scanner) escapes() {
	end := -1
	for s.skipSpace() {
		c := s.source[s.pos]
		if isLetter(c) || strings.IndexByte("%!?,;/", c) < 0 {
			return
		}
		if end < 0 {
			end = s.continuedEnd()
		}
		switch {
		case c == '!':
			s.emitLines(Shell, end)
		case c == '?', c == '%' && asksForHelp(s.source[s.pos:end]):
			s.emitLines(Help, end)
		case c == '%':
			s.lineMagic(end)
		default:
			s.emitLines(Autocall, end)
		}
	}
}

func asksForHelp(magic string) bool {
	name, rest := cutWord(magic)
	return rest == "" && strings.HasSuffix(name, "?")
}

// assignedEscape reads the right side of "x = !command" and "x = %magic".
func (s *Scanner) assignedEscape() {
	if s.skipSpace() && (s.at(s.pos) == '!' || s.at(s.pos) == '%' && isLetter(s.at(s.pos+1))) {
		s.escapes()
	}
}

func (s *Scanner) lineMagic(end int) {
	text := s.source[s.pos:end]
	code := pythonArgument(parseMagic(text, false), false)
	s.emitLines(LineMagic, end-len(code))
	s.source = s.cell[:end]
}
