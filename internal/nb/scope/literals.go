package scope

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// numberFault says why Python refuses a number token, or returns "".
func numberFault(number string) string {
	const malformed = "a malformed number"
	if number[len(number)-1]|0x20 == 'l' {
		return python2 + "a number that ends in L"
	}
	hex := false
	if number[0] == '0' && len(number) > 1 {
		switch base := number[1] | 0x20; {
		case base == 'x' || base == 'o' || base == 'b':
			digits := "_0123456789abcdefABCDEF"
			if hex = base == 'x'; base == 'o' {
				digits = "_01234567"
			} else if base == 'b' {
				digits = "_01"
			}
			if len(number) == 2 || strings.Trim(number[2:], digits) != "" {
				return malformed
			}
		case number[1] == '.', strings.Trim(number, "0_") == "":
		case strings.Trim(number, "01234567") == "":
			return python2 + "a number with a leading zero"
		case strings.Trim(number, "0123456789_") == "":
			return "a number with a leading zero"
		}
	}
	for i := range len(number) {
		if number[i] == '_' && (i+1 == len(number) || number[i+1] == '_' || !hex && !unicode.IsDigit(rune(number[i+1]))) {
			return malformed
		}
	}
	return ""
}

func isBytes(literal string) bool {
	return literal[0]|0x20 == 'b' || literal[0]|0x20 == 'r' && literal[1]|0x20 == 'b'
}

// stringFault says why Python refuses a string token, or returns "".
func stringFault(literal string) string {
	bytes := isBytes(literal)
	if bytes && strings.ContainsFunc(literal, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return "bytes with a character that is not ASCII"
	}
	switch first := literal[0] | 0x20; {
	case first == 'u' && literal[1]|0x20 == 'r':
		return python2 + "the string prefix `ur`"
	case first == 'r', first == 'b' && literal[1]|0x20 == 'r':
		return ""
	}
	return escapeFault(literal, bytes)
}

// escapeFault finds escapes that lack their digits or name, as in "C:\Users".
func escapeFault(text string, bytes bool) string {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at+1 == len(text) {
			return ""
		}
		escape, rest, digits := text[at:at+2], text[at+2:], 0
		switch c := escape[1]; {
		case c == 'x':
			digits = 2
		case bytes:
		case c == 'u':
			digits = 4
		case c == 'U':
			digits = 8
		case c == 'N' && !strings.HasPrefix(rest, "{"):
			return badEscape(escape)
		}
		if digits > 0 {
			if code, err := strconv.ParseUint(rest[:min(digits, len(rest))], 16, 32); err != nil || len(rest) < digits || code > unicode.MaxRune {
				return badEscape(escape)
			}
		}
		text = rest
	}
}

func badEscape(escape string) string { return "a malformed `" + escape + "` escape in a string" }
