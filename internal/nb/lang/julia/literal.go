package julia

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens"
)

// maxDepth bounds the nesting of strings within interpolations.
const maxDepth = 16

// literal reads the string or command that starts text, after a prefix of some bytes.
func (s *scanner) literal(text string, prefix int) {
	quote := delimiter(text[prefix:])
	rest := text[prefix+len(quote):]
	end := bodyLength(rest, quote, prefix == 0, 0)
	if end < 0 {
		s.Cell.Unparsed = true
		s.Emit(tokens.Opaque, len(text))
		return
	}
	body, n := rest[:end], prefix+end+2*len(quote)
	switch {
	case prefix == 0 && quote[0] == '`', text[:prefix] == "pkg", text[:prefix] == "Pkg.pkg":
		s.commands(body, prefix > 0)
		s.Emit(tokens.Opaque, n)
	case text[:prefix] == "raw":
		s.EmitValue(tokens.Text, n, body)
	case prefix > 0, len(quote) == 3 && s.standsAlone(text[n:]):
		s.Emit(tokens.Opaque, n)
	default:
		kind, value := decode(body)
		s.EmitValue(kind, n, value)
	}
}

// standsAlone reports whether the literal in hand is a whole statement, as a docstring is.
func (s *scanner) standsAlone(after string) bool {
	previous := s.Token(len(s.Tokens) - 2).Kind
	return s.Last().Kind == tokens.Newline && previous != tokens.Operator && previous != tokens.Open &&
		previous != tokens.Comma && strings.HasPrefix(after, "\n")
}

func delimiter(text string) string {
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		return text[:3]
	}
	return text[:1]
}

// bodyLength returns the offset of the closing quote, or -1.
func bodyLength(text, quote string, interpolates bool, depth int) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case strings.HasPrefix(text[i:], quote):
			return i
		case interpolates && strings.HasPrefix(text[i:], "$("):
			n := holeLength(text[i+1:], depth)
			if n < 0 {
				return -1
			}
			i += n
		}
	}
	return -1
}

// holeLength returns the length of the parenthesized expression that starts text, or -1.
func holeLength(text string, depth int) int {
	for i, open := 0, 0; i < len(text) && depth < maxDepth; i++ {
		switch text[i] {
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				return i + 1
			}
		case '\'':
			i += max(characterLength(text[i:])-1, 0)
		case '"':
			quote := delimiter(text[i:])
			n := bodyLength(text[i+len(quote):], quote, true, depth+1)
			if n < 0 {
				return -1
			}
			i += n + 2*len(quote) - 1
		}
	}
	return -1
}

// decode returns the value of a string's body, with {} for each interpolation.
func decode(body string) (tokens.Kind, string) {
	kind := tokens.Text
	if !strings.ContainsAny(body, `\$`) {
		return kind, body
	}
	value := make([]byte, 0, len(body))
	for i := 0; i < len(body); i++ {
		hole := 0
		if strings.HasPrefix(body[i:], "$(") {
			hole = holeLength(body[i+1:], 0)
		} else if body[i] == '$' {
			hole = wordLength(body[i+1:])
		}
		switch {
		case hole > 0:
			kind, value = tokens.Template, append(value, "{}"...)
			i += hole
		case body[i] == '\\' && i+1 < len(body):
			i++
			value = tokens.AppendEscape(value, body[i])
		default:
			value = append(value, body[i])
		}
	}
	return kind, string(value)
}
