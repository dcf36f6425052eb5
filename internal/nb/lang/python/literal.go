package python

import (
	"strconv"
	"strings"
)

// joinStrings returns the value of the adjacent string literals that tokens start with, whether
// it has holes, and how many tokens it takes.
func joinStrings(tokens []Token) (text string, template bool, count int) {
	if tokens[0].Kind == String && (len(tokens) == 1 || !startsString(tokens[1])) {
		return stringValue(tokens[0].Text), false, 1
	}
	var value strings.Builder
	raw := false
	nested, braces := 0, 0
	for ; count < len(tokens) && (nested > 0 || startsString(tokens[count])); count++ {
		switch token := tokens[count]; {
		case token.Kind == TemplateStart:
			if nested++; nested == 1 {
				raw, braces = strings.ContainsAny(token.Text, "rR"), 0
			}
		case token.Kind == TemplateEnd:
			nested--
		case nested == 0:
			value.WriteString(stringValue(token.Text))
		case nested > 1:
		case token.Is("{"):
			if braces++; braces == 1 {
				template = true
				value.WriteString("{}")
			}
		case token.Is("}"):
			braces--
		case token.Kind == TemplateText && braces == 0:
			part := strings.ReplaceAll(strings.ReplaceAll(token.Text, "{{", "{"), "}}", "}")
			if !raw {
				part = unescape(part)
			}
			value.WriteString(part)
		}
	}
	return value.String(), template, count
}

func startsString(token Token) bool { return token.Kind == String || token.Kind == TemplateStart }
func endsString(token Token) bool   { return token.Kind == String || token.Kind == TemplateEnd }

func stringValue(literal string) string {
	open, raw := 0, false
	for ; isLetter(literal[open]); open++ {
		raw = raw || literal[open]|0x20 == 'r'
	}
	quotes := 1
	if len(literal)-open >= 6 && literal[open+1] == literal[open] {
		quotes = 3
	}
	text := literal[open+quotes : len(literal)-quotes]
	if raw {
		return text
	}
	return unescape(text)
}

// unescape keeps an escape that Python does not know as it is, as in "C:\data".
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var value strings.Builder
	value.Grow(len(text))
	for {
		i := strings.IndexByte(text, '\\')
		if i < 0 || i == len(text)-1 {
			value.WriteString(text)
			return value.String()
		}
		value.WriteString(text[:i])
		text = text[i:]
		switch c := text[1]; {
		case c == '\n':
			text = text[2:]
		case c >= '0' && c <= '7':
			code, end := rune(0), 1
			for ; end < min(4, len(text)) && text[end] >= '0' && text[end] <= '7'; end++ {
				code = code*8 + rune(text[end]-'0')
			}
			value.WriteRune(code)
			text = text[end:]
		default:
			quote := byte('"')
			if c == '\'' {
				quote = c
			}
			r, _, rest, err := strconv.UnquoteChar(text, quote)
			if err != nil {
				r, rest = '\\', text[1:]
			}
			value.WriteRune(r)
			text = rest
		}
	}
}
