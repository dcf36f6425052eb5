package julia

import (
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens"
)

type scanner struct{ tokens.Scanner }

func (s *scanner) scan() {
	for s.At < len(s.Source) {
		rest := s.Rest()
		switch c := rest[0]; {
		case strings.HasPrefix(rest, "#="):
			s.blockComment(rest)
		case s.Common():
		case c == '"' || c == '`':
			s.literal(rest, 0)
		case c == '\'':
			s.apostrophe(rest)
		case s.name(rest):
		case strings.HasPrefix(rest, "->"):
			s.Emit(tokens.Keyword, 2) // it makes a function, where R's operator assigns
		case strings.HasPrefix(rest, ".(") && s.Last().Kind == tokens.Name:
			s.At++ // a broadcast is a call
		default:
			s.Emit(tokens.Operator, tokens.OperatorLength(rest, "...", "===", "!==", "==", "!=", "<=", ">=", "=>", "::", "|>"))
		}
	}
}

func (s *scanner) blockComment(text string) {
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "#=":
			depth++
			i++
		case "=#":
			if depth--; depth == 0 {
				s.Cell.Comments = append(s.Cell.Comments, facts.Comment{Text: text[2:i], Line: s.Line})
				s.Skip(i + 2)
				return
			}
			i++
		}
	}
	s.Cell.Unparsed = true
	s.Skip(len(text))
}

// apostrophe reads an adjoint, which touches the value before it, or else a character.
func (s *scanner) apostrophe(text string) {
	last := s.Last()
	adjoint := last.End == s.At && (last.Kind == tokens.Name || last.Kind == tokens.Number || last.Kind == tokens.Close || last.Is(tokens.Operator, "'"))
	if n := characterLength(text); n > 0 && !adjoint {
		s.Emit(tokens.Opaque, n)
		return
	}
	s.Emit(tokens.Operator, 1)
}

// characterLength returns the length of the character literal that starts text, or 0.
func characterLength(text string) int {
	const longest = len(`'\U0010ffff'`)
	if len(text) > 3 && text[1] == '\\' {
		if n := strings.IndexByte(text[3:min(len(text), longest)], '\''); n >= 0 {
			return n + 4
		}
		return 0
	}
	if _, n := utf8.DecodeRuneInString(text[1:]); n > 0 && strings.HasPrefix(text[1+n:], "'") {
		return n + 2
	}
	return 0
}

// wordLength returns the length of the name or macro name that starts text, or 0.
func wordLength(text string) int {
	word := strings.TrimPrefix(text, "@")
	if word == "" || word[0] == '!' || '0' <= word[0] && word[0] <= '9' {
		return 0
	}
	n := tokens.NameLength(word, '!')
	if n == 0 {
		return 0
	}
	if strings.HasPrefix(word[n-1:], "!=") {
		n--
	}
	return len(text) - len(word) + n
}

// name reads a dotted name, or a literal with a prefix, and reports whether there was one.
func (s *scanner) name(text string) bool {
	n := wordLength(text)
	if n == 0 {
		return false
	}
	for strings.HasPrefix(text[n:], ".") {
		more := wordLength(text[n+1:])
		if more == 0 {
			break
		}
		n += 1 + more
	}
	switch text[:n] {
	case "using", "import", "export", "function", "macro", "if", "elseif", "else", "for", "in", "while", "return",
		"begin", "end", "let", "do", "try", "catch", "finally", "module", "baremodule", "struct", "const", "global", "local":
		if last := s.Last(); last.End == s.At && (last.Is(tokens.Operator, ":") || last.Is(tokens.Operator, ".")) {
			s.Emit(tokens.Opaque, n) // a symbol or a field
		} else {
			s.Emit(tokens.Keyword, n)
		}
	case "nothing":
		s.Emit(tokens.Null, n)
	default:
		if n < len(text) && (text[n] == '"' || text[n] == '`') && text[0] != '@' {
			s.literal(text, n)
		} else {
			s.Emit(tokens.Name, n)
		}
	}
	return true
}
