// Package tokens turns the tokens of R or Julia into facts. The two write calls, arguments and assignments alike.
package tokens

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// maxTokens bounds the memory that one cell can take. The rest of a longer cell is not read.
const maxTokens = 1 << 20

// Kind is the class of a token.
type Kind uint8

// The kinds.
const (
	Operator Kind = iota
	Name          // with its qualifiers, joined by dots
	Keyword
	Number
	Null
	Text
	Template // a string whose holes are {}
	Opaque   // a literal that is not text, such as a pattern or a character
	Open
	Close
	Comma
	Semicolon
	Newline
)

// Token is one token. Text is the value of a string or a quoted name, and otherwise the source.
type Token struct {
	Text             string
	Start, End, Line int
	Kind             Kind
}

// Is reports whether the token is of a kind and has a text.
func (t Token) Is(kind Kind, text string) bool { return t.Kind == kind && t.Text == text }

// Scanner is the state that a tokenizer needs. Cell gathers what is not a token.
type Scanner struct {
	Source   string
	At, Line int
	Tokens   []Token
	Cell     facts.Cell

	buffer *[]Token
}

var buffers = sync.Pool{New: func() any { return new([]Token) }}

// NewScanner returns a Scanner at the start of a cell. Call Release when done with its Tokens.
func NewScanner(language, source string) Scanner {
	buffer := buffers.Get().(*[]Token)
	return Scanner{Source: source, Line: 1, Tokens: *buffer, Cell: facts.Cell{Language: language}, buffer: buffer}
}

// Release leaves the room of the Tokens to another Scanner, unless it is huge.
func (s *Scanner) Release() {
	if cap(s.Tokens) <= 1<<14 {
		*s.buffer, s.Tokens = s.Tokens[:0], nil
		buffers.Put(s.buffer)
	}
}

// Rest returns the source that is yet to be read.
func (s *Scanner) Rest() string { return s.Source[s.At:] }

// Token returns the token at an index, or a Newline beyond either end.
func (s *Scanner) Token(i int) Token {
	if i < 0 || i >= len(s.Tokens) {
		return Token{Kind: Newline}
	}
	return s.Tokens[i]
}

// Last returns the latest token.
func (s *Scanner) Last() Token { return s.Token(len(s.Tokens) - 1) }

// Skip passes over n bytes.
func (s *Scanner) Skip(n int) {
	s.Line += strings.Count(s.Source[s.At:s.At+n], "\n")
	s.At += n
}

// Emit makes a token of the next n bytes.
func (s *Scanner) Emit(kind Kind, n int) { s.EmitValue(kind, n, s.Source[s.At:s.At+n]) }

// EmitValue makes a token of the next n bytes, which stand for value.
func (s *Scanner) EmitValue(kind Kind, n int, value string) {
	if len(s.Tokens) == maxTokens {
		s.Cell.Unparsed, s.At = true, len(s.Source)
		return
	}
	s.Tokens = append(s.Tokens, Token{Text: value, Start: s.At, End: s.At + n, Line: s.Line, Kind: kind})
	s.Cell.HasCode = s.Cell.HasCode || kind != Newline
	s.Skip(n)
}

// Common reads a blank, a line comment, a bracket, a separator or a number, and reports whether there was one.
func (s *Scanner) Common() bool {
	switch rest := s.Rest(); rest[0] {
	case ' ', '\t', '\r', '\f':
		s.At++
	case '#':
		comment, _, _ := strings.Cut(rest, "\n")
		s.Cell.Comments = append(s.Cell.Comments, facts.Comment{Text: comment[1:], Line: s.Line})
		s.At += len(comment)
	case '\n':
		s.Emit(Newline, 1)
	case '(', '[', '{':
		s.Emit(Open, 1)
	case ')', ']', '}':
		s.Emit(Close, 1)
	case ',':
		s.Emit(Comma, 1)
	case ';':
		s.Emit(Semicolon, 1)
	default:
		n := numberLength(rest)
		if n == 0 {
			return false
		}
		s.Emit(Number, n)
	}
	return true
}

func isDigit(text string, i int) bool { return i < len(text) && '0' <= text[i] && text[i] <= '9' }

// numberLength stops before a name, since Julia reads 2rand() as a product.
func numberLength(text string) int {
	if !isDigit(text, 0) && (text[0] != '.' || !isDigit(text, 1)) {
		return 0
	}
	rest := strings.TrimLeft(text, "0123456789_")
	if strings.HasPrefix(text, "0x") {
		rest = strings.TrimLeft(text[2:], "0123456789abcdefABCDEF_")
	} else if strings.HasPrefix(rest, ".") {
		rest = strings.TrimLeft(rest[1:], "0123456789_")
	}
	if len(rest) > 1 && strings.IndexByte("eEf", rest[0]) >= 0 && (isDigit(rest, 1) || (rest[1] == '-' || rest[1] == '+') && isDigit(rest, 2)) {
		rest = strings.TrimLeft(rest[2:], "0123456789")
	}
	return len(text) - len(strings.TrimPrefix(rest, "L"))
}

// NameLength returns the length of the run of letters, digits, underscores and extra bytes that starts text.
func NameLength(text string, extra byte) int {
	for i, r := range text {
		switch {
		case 'a' <= r|0x20 && r|0x20 <= 'z', '0' <= r && r <= '9', r == '_', r == rune(extra):
		case r >= utf8.RuneSelf && r != utf8.RuneError && unicode.In(r, unicode.L, unicode.M, unicode.N, unicode.So):
		default:
			return i
		}
	}
	return len(text)
}

// OperatorLength returns the length of the first of operators that starts text, or else of one character.
func OperatorLength(text string, operators ...string) int {
	for _, operator := range operators {
		if strings.HasPrefix(text, operator) {
			return len(operator)
		}
	}
	_, n := utf8.DecodeRuneInString(text)
	return n
}

// AppendEscape appends what a backslash and c stand for. Numeric and unknown escapes stay as written.
func AppendEscape(value []byte, c byte) []byte {
	if i := strings.IndexByte("ntr\\\"'`$", c); i >= 0 {
		return append(value, "\n\t\r\\\"'`$"[i])
	}
	return append(value, '\\', c)
}
