package termtext

import "unicode/utf8"

// escapeState is the position within an ECMA-48 escape sequence.
type escapeState uint8

const (
	ground        escapeState = iota
	afterEscape               // ESC
	intermediate              // ESC ( and the like: a final byte is due
	firstArgument             // ESC [
	laterArgument             // ESC [ 1 ;
	commandString             // ESC ] and the like: titles, links and inline pictures
)

const (
	esc         = 0x1b
	del         = 0x7f
	maxArgument = 9999
)

// WriteString adds a chunk, which may end inside an escape sequence or a character.
func (b *Buffer) WriteString(text string) {
	if len(b.Partial) > 0 {
		text, b.Partial = string(b.Partial)+text, nil
	}
	for text != "" {
		if b.Escape != ground {
			if b.continueEscape(text[0]) {
				text = text[1:]
			}
			continue
		}
		// With nothing after the cursor and nothing to tidy, whole lines go in at once.
		appending := b.Cursor == len(b.Tail) && !b.Returned && !b.Overwritten
		if n := plainPrefix(text, appending); n > 0 {
			b.put(text[:n])
			text = text[n:]
			continue
		}
		if !utf8.FullRuneInString(text) {
			b.Partial = []byte(text)
			return
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch r {
		case '\n':
			b.newline()
		case '\r':
			b.carriageReturn()
		case '\b':
			b.backspace()
		case esc:
			b.Escape = afterEscape
		case utf8.RuneError:
			b.put("\uFFFD")
		}
	}
}

func (b *Buffer) flushPartial() {
	if len(b.Partial) > 0 {
		b.Partial = nil
		b.put("\uFFFD")
	}
}

// continueEscape reports whether c belongs to the sequence. A byte that cannot ends it,
// so that a stray ESC never hides more than the rest of its line.
func (b *Buffer) continueEscape(c byte) bool {
	state := b.Escape
	b.Escape = ground
	if state == commandString && c != '\a' && c != '\n' && c != esc {
		b.Escape = commandString
		return true
	}
	if c < ' ' || c >= del {
		return false
	}
	switch {
	case state == afterEscape && c == '[':
		b.Escape, b.Argument = firstArgument, 0
	case state == afterEscape && (c == ']' || c == 'P' || c == 'X' || c == '^' || c == '_'):
		b.Escape = commandString
	case state == afterEscape || state == intermediate:
		if c < '0' {
			b.Escape = intermediate
		}
	case c >= '@':
		b.control(c, b.Argument)
	case state == firstArgument && '0' <= c && c <= '9':
		b.Escape, b.Argument = firstArgument, min(b.Argument*10+int(c-'0'), maxArgument)
	default:
		b.Escape = laterArgument
	}
	return true
}

// plainPrefix returns the length of the start of text that needs no interpreting.
func plainPrefix(text string, newlines bool) int {
	for i := 0; i < len(text); {
		c := text[i]
		if ' ' <= c && c < del || c == '\t' || c == '\n' && newlines {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if size == 1 || r < 0xa0 {
			return i
		}
		i += size
	}
	return len(text)
}
