package python

import "strings"

// maxTemplates bounds the nesting of f-strings and their formats, a little above Python's limit.
const maxTemplates = 160

func isStringPrefix(word string) bool {
	if len(word) > 2 {
		return false
	}
	switch strings.ToLower(word) {
	case "r", "u", "b", "f", "t", "br", "rb", "fr", "rf", "tr", "rt", "ur":
		return true
	}
	return false
}

// stringLiteral reads a string whose prefix starts here and whose quotes start at open.
func (s *Scanner) stringLiteral(open int) {
	prefix, quote := s.source[s.pos:open], s.source[open:open+1]
	if s.at(open+1) == quote[0] && s.at(open+2) == quote[0] {
		quote = s.source[open : open+3]
	}
	end := open + len(quote)
	if prefix != "" && strings.ContainsAny(prefix, "fFtT") {
		s.emit(TemplateStart, end)
		s.template(quote, strings.ContainsAny(prefix, "rR"))
		return
	}
	for ; end < len(s.source); end++ {
		switch c := s.source[end]; {
		case c == '\\':
			end++
		case c == quote[0] && strings.HasPrefix(s.source[end:], quote):
			s.emitLines(String, end+len(quote))
			return
		case c == '\n' && len(quote) == 1:
			s.fail(end)
			return
		}
	}
	s.fail(len(s.source))
}

func (s *Scanner) template(quote string, raw bool) {
	depth := s.depth
	if s.templateText(quote, raw, false) {
		s.emit(TemplateEnd, s.pos+len(quote))
		return
	}
	s.depth = depth
	s.fail(s.pos)
	s.emit(TemplateEnd, s.pos)
}

// templateText reads text and holes up to the closing quotes or, in a format, the closing
// brace. It reports whether it got there.
func (s *Scanner) templateText(quote string, raw, format bool) bool {
	end := s.pos
	flush := func() {
		if end = min(end, len(s.source)); end > s.pos {
			s.emitLines(TemplateText, end)
		}
	}
	for end < len(s.source) {
		switch c, next := s.source[end], s.at(end+1); {
		case c == '\\' && next == 'N' && !raw && s.at(end+2) == '{':
			for end += 3; isLetter(s.at(end)) || isDigit(s.at(end)) || s.at(end) == ' ' || s.at(end) == '-'; {
				end++
			}
			if s.at(end) == '}' {
				end++
			}
		case c == '\\' && next != '{' && next != '}', (c == '{' || c == '}') && next == c && !format:
			end += 2
		case c == '}' && !format:
			flush()
			s.fail(end + 1)
			end++
		case c == '{':
			flush()
			if !s.hole(quote, raw) {
				return false
			}
			end = s.pos
		case c == quote[0] && strings.HasPrefix(s.source[end:], quote):
			flush()
			return !format
		case format && c == '}', c == '\n' && len(quote) == 1:
			flush()
			return format
		default:
			end++
		}
	}
	flush()
	return false
}

// hole reads from "{" to "}", and reports whether all was well.
func (s *Scanner) hole(quote string, raw bool) bool {
	if s.templates == maxTemplates {
		return false
	}
	s.templates++
	defer func() { s.templates-- }()
	s.operator('{')
	depth, errors := s.depth, s.errors
	for s.errors == errors && s.depth >= depth && s.skipSpace() {
		switch c := s.source[s.pos]; {
		case s.depth > depth:
			s.token()
		case c == '}':
			s.operator(c)
			return true
		case c == ':':
			s.emit(Operator, s.pos+1)
			if !s.templateText(quote, raw, true) {
				return false
			}
		case c == '!' && s.at(s.pos+1) != '=':
			s.emit(Operator, s.pos+1)
		default:
			s.token()
		}
	}
	return false
}
