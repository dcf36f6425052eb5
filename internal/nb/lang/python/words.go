package python

import (
	"unicode"
	"unicode/utf8"
)

// token reads one of Python's own tokens, or all those of an f-string.
func (s *Scanner) token() {
	c := s.source[s.pos]
	switch {
	case isLetter(c) || c >= utf8.RuneSelf:
		s.word()
	case isDigit(c) || c == '.' && isDigit(s.at(s.pos+1)):
		s.number()
	case c == '"' || c == '\'':
		s.stringLiteral(s.pos)
	case c == '#':
		s.emit(Comment, s.lineEnd(s.pos))
	default:
		s.operator(c)
	}
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

// inName holds for the ASCII bytes of names. Looking it up spares the branches that digits and underscores mispredict.
var inName = func() (table [256]bool) {
	for c := range byte(utf8.RuneSelf) {
		table[c] = isLetter(c) || isDigit(c)
	}
	return table
}()

func (s *Scanner) word() {
	end := s.pos
	for source := s.source; ; {
		for uint(end) < uint(len(source)) && inName[source[end]] {
			end++
		}
		if s.at(end) < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(s.source[end:])
		if !isNameRune(r, end == s.pos) {
			if end == s.pos {
				s.fail(end + size)
				return
			}
			break
		}
		end += size
	}
	word := s.source[s.pos:end]
	switch next := s.at(end); {
	case (next == '"' || next == '\'') && isStringPrefix(word):
		s.stringLiteral(end)
	case isKeyword(word):
		s.emit(Keyword, end)
	default:
		s.emit(Name, end)
	}
}

func isNameRune(r rune, first bool) bool {
	// Python's Unicode may be newer than Go's: it has more letters, and from 15.1 on allows joiners and middle dots.
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start, unicode.Cn) ||
		!first && (unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue, unicode.Join_Control) || r == '・' || r == '･')
}

func (s *Scanner) number() {
	end := s.pos
	digits := func(hex bool) {
		for c := s.at(end); isDigit(c) || c == '_' || hex && c|0x20 >= 'a' && c|0x20 <= 'f'; c = s.at(end) {
			end++
		}
	}
	if base := s.at(end+1) | 0x20; s.at(end) == '0' && (base == 'x' || base == 'o' || base == 'b') {
		end += 2
		digits(base == 'x')
	} else {
		digits(false)
		if s.at(end) == '.' {
			end++
			digits(false)
		}
		if next := s.at(end + 1); s.at(end)|0x20 == 'e' && (isDigit(next) || (next == '+' || next == '-') && isDigit(s.at(end+2))) {
			end += 2
			digits(false)
		}
	}
	// An imaginary number, or a long one of Python 2.
	if suffix := s.at(end) | 0x20; suffix == 'j' || suffix == 'l' && !isLetter(s.at(end+1)) {
		end++
	}
	s.emit(Number, end)
}

func (s *Scanner) operator(c byte) {
	end := s.pos + 1
	next := s.at(end)
	switch c {
	case '(', '[', '{':
		s.depth++
	case ')', ']', '}':
		if s.depth == 0 {
			s.fail(end)
			return
		}
		s.depth--
	case ',', ';', '~', '`':
	case '.':
		if next == '.' && s.at(end+1) == '.' {
			end += 2
		}
	case '*', '/', '<', '>':
		if c == '<' && next == '>' {
			end++
			break
		}
		if next == c {
			end++
		}
		if s.at(end) == '=' {
			end++
		}
	case '+', '-', '%', '&', '|', '^', '@', '=', ':':
		if next == '=' || c == '-' && next == '>' {
			end++
		}
	case '!':
		if next != '=' {
			s.fail(end)
			return
		}
		end++
	default:
		s.fail(end)
		return
	}
	s.emit(Operator, end)
}
