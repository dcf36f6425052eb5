package shell

import "strings"

// word reads one word and returns it without its quotes.
func (s *scanner) word(closer byte) string {
	var unquoted []byte // stays nil while the word is just its text
	kept := s.at
	drop := func(n int) {
		unquoted = append(unquoted, s.text[kept:s.at]...)
		s.at += n
		kept = s.at
	}
	var quote byte
scan:
	for s.at < len(s.text) {
		c, rest := s.text[s.at], s.text[s.at+1:]
		switch {
		case c == quote && c != 0:
			quote = 0
			drop(1)
		case c == '{':
			s.at += s.expressionLength()
		case quote == '\'':
			s.step()
		case c == '\\' && strings.HasPrefix(rest, "\n"):
			drop(2)
			s.line++
		case c == '\\' && rest != "" && isEscaped(rest[0], quote):
			drop(1)
			s.at++
		case c == '`' && closer == '`':
			break scan
		case c == '$' && strings.HasPrefix(rest, "(("):
			s.at++
			s.skipArithmetic()
		case c == '$' && strings.HasPrefix(rest, "("):
			s.at += 2
			s.substitution(')')
		case c == '`':
			s.at++
			s.substitution('`')
		case quote != 0:
			s.step()
		case c == '"' || c == '\'':
			quote = c
			drop(1)
		case strings.IndexByte(" \t\r\n;&|()<>", c) >= 0:
			break scan
		default:
			s.at++
		}
	}
	if unquoted == nil {
		return s.text[kept:s.at]
	}
	return string(append(unquoted, s.text[kept:s.at]...))
}

func (s *scanner) step() {
	if s.text[s.at] == '\n' {
		s.line++
	}
	s.at++
}

// isEscaped reports whether a backslash quotes c. Before an ordinary character it is kept, as a Windows separator.
func isEscaped(c, quote byte) bool {
	if quote != 0 {
		return strings.IndexByte("\"\\$`", c) >= 0
	}
	return strings.IndexByte(" \t\"'\\$`;&|()<>#*?![]{}", c) >= 0
}

func (s *scanner) substitution(closer byte) {
	if s.depth < maxDepth {
		s.depth++
		s.list(closer)
		s.depth--
	}
}

// expressionLength returns the length of IPython's {expr} or the shell's ${name} at the brace in
// hand, whose spaces and quotes are not the word's. It is 1 for any other brace.
func (s *scanner) expressionLength() int {
	rest := s.text[s.at:]
	if s.at < s.plainTo || len(rest) < 2 || strings.IndexByte(" \t\"'", rest[1]) >= 0 {
		return 1
	}
	n := 0
	for open := 0; n < len(rest) && rest[n] != '\n'; n++ {
		switch rest[n] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return n + 1
			}
		}
	}
	s.plainTo = s.at + n
	return 1
}
