package rlang

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens"
)

type scanner struct{ tokens.Scanner }

func (s *scanner) scan() {
	for s.At < len(s.Source) {
		if s.Common() {
			continue
		}
		rest := s.Rest()
		switch c := rest[0]; {
		case c == '"' || c == '\'':
			value, n := s.quoted(rest)
			s.EmitValue(tokens.Text, n, value)
		case (c == 'r' || c == 'R') && s.rawString(rest):
		case c == '%':
			s.infix(rest)
		case s.name(rest):
		default:
			s.Emit(tokens.Operator, tokens.OperatorLength(rest, "<<-", "->>", "<-", "->", "<=", ">=", "==", "!=", "|>", ":="))
		}
	}
}

// quoted returns the value and the length of the string or backquoted name that starts text.
func (s *scanner) quoted(text string) (string, int) {
	var value []byte
	kept := 1
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == text[0] && value == nil:
			return text[1:i], i + 1
		case text[i] == text[0]:
			return string(append(value, text[kept:i]...)), i + 1
		case text[i] == '\\' && i+1 < len(text):
			value = tokens.AppendEscape(append(value, text[kept:i]...), text[i+1])
			i++
			kept = i + 1
		}
	}
	s.Cell.Unparsed = true
	return "", len(text)
}

// rawString reads a string such as r"(...)" or R'--[...]--', and reports whether there was one.
func (s *scanner) rawString(text string) bool {
	if len(text) < 3 || text[1] != '"' && text[1] != '\'' {
		return false
	}
	body := strings.TrimLeft(text[2:], "-")
	if body == "" {
		return false
	}
	bracket := strings.IndexByte("([{", body[0])
	if bracket < 0 {
		return false
	}
	closer := ")]}"[bracket:bracket+1] + text[2:len(text)-len(body)] + text[1:2]
	value, rest, closed := strings.Cut(body[1:], closer)
	if !closed {
		s.Cell.Unparsed, value = true, ""
	}
	s.EmitValue(tokens.Text, len(text)-len(rest), value)
	return true
}

func (s *scanner) infix(text string) {
	if n := strings.IndexAny(text[1:], "%\n"); n >= 0 && text[n+1] == '%' {
		s.Emit(tokens.Operator, n+2)
		return
	}
	s.Cell.Unparsed = true
	s.Emit(tokens.Operator, 1)
}

// plainName returns the value and the length of the name that starts text.
func (s *scanner) plainName(text string) (string, int) {
	if strings.HasPrefix(text, "`") {
		return s.quoted(text)
	}
	n := tokens.NameLength(text, '.')
	return text[:n], n
}

// name reads a name, with its package if it has one, and reports whether there was one.
func (s *scanner) name(text string) bool {
	name, n := s.plainName(text)
	if n == 0 {
		return false
	}
	if strings.HasPrefix(text[n:], "::") {
		rest := strings.TrimLeft(text[n:], ":")
		member, length := s.plainName(rest)
		if name != "" {
			s.Cell.Imports = append(s.Cell.Imports, facts.Import{Module: name, Line: s.Line})
		}
		s.EmitValue(tokens.Name, len(text)-len(rest)+length, name+"."+member)
		return true
	}
	kind := tokens.Name
	switch text[:n] {
	case "if", "else", "for", "in", "while", "repeat", "function", "break", "next":
		kind = tokens.Keyword
	case "NULL":
		kind = tokens.Null
	}
	s.EmitValue(kind, n, name)
	return true
}
