package termtext

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxPadding bounds the spaces that one cursor movement can add.
const maxPadding = 200

// control carries out the control sequence with this final byte. Colours and the like do nothing.
func (b *Buffer) control(final byte, argument int) {
	n := max(argument, 1)
	switch final {
	case 'A':
		b.moveLines(-n, b.column())
	case 'B':
		b.moveLines(n, b.column())
	case 'C':
		b.moveRight(n)
	case 'D':
		b.Cursor = b.retreat(n)
	case 'E':
		b.moveLines(n, 0)
	case 'F':
		b.moveLines(-n, 0)
	case 'G':
		b.carriageReturn()
		b.moveRight(n - 1)
	case 'J':
		// A notebook keeps earlier output when a program clears the whole screen.
		if argument == 0 {
			b.Tail = b.Tail[:b.Cursor]
		}
	case 'K':
		b.eraseInLine(argument)
	}
}

func (b *Buffer) eraseInLine(mode int) {
	start, end := b.lineStart(), b.lineEnd()
	switch mode {
	case 0:
		b.replace(b.Cursor, end, "")
	case 1:
		blank := strings.Repeat(" ", b.column())
		b.replace(start, b.Cursor, blank)
		b.Cursor = start + len(blank)
	case 2:
		b.replace(start, end, "")
		b.Cursor = start
	}
}

func (b *Buffer) newline() {
	b.leaveLine()
	b.Cursor = b.lineEnd()
	if b.Cursor == len(b.Tail) {
		b.put("\n")
	} else {
		b.Cursor++
	}
}

func (b *Buffer) carriageReturn() {
	b.leaveLine()
	b.Cursor, b.Returned = b.lineStart(), true
}

// backspace deletes, as in a notebook; a terminal would only move.
func (b *Buffer) backspace() {
	start := b.retreat(1)
	b.replace(start, b.Cursor, "")
	b.Cursor = start
}

// leaveLine drops the spaces with which a progress bar covered its longer self.
func (b *Buffer) leaveLine() {
	if b.Overwritten {
		end := b.lineEnd()
		trimmed := len(bytes.TrimRight(b.Tail[:end], " "))
		b.replace(trimmed, end, "")
		b.Cursor = min(b.Cursor, trimmed)
	}
	b.Returned, b.Overwritten = false, false
}

func (b *Buffer) moveLines(n, column int) {
	b.leaveLine()
	for ; n < 0 && b.lineStart() > 0; n++ {
		b.Cursor = b.lineStart() - 1
	}
	for ; n > 0 && b.lineEnd() < len(b.Tail); n-- {
		b.Cursor = b.lineEnd() + 1
	}
	b.Cursor = b.advance(b.lineStart(), column)
}

func (b *Buffer) moveRight(n int) {
	end := b.advance(b.Cursor, n)
	n -= utf8.RuneCount(b.Tail[b.Cursor:end])
	b.Cursor = end
	b.put(strings.Repeat(" ", min(n, maxPadding)))
}

func (b *Buffer) column() int { return utf8.RuneCount(b.Tail[b.lineStart():b.Cursor]) }

func (b *Buffer) lineStart() int { return bytes.LastIndexByte(b.Tail[:b.Cursor], '\n') + 1 }

func (b *Buffer) lineEnd() int {
	if i := bytes.IndexByte(b.Tail[b.Cursor:], '\n'); i >= 0 {
		return b.Cursor + i
	}
	return len(b.Tail)
}

// advance returns the offset n characters after from, or that of the line's end.
func (b *Buffer) advance(from, n int) int {
	for ; n > 0 && from < len(b.Tail) && b.Tail[from] != '\n'; n-- {
		_, size := utf8.DecodeRune(b.Tail[from:])
		from += size
	}
	return from
}

// retreat returns the offset n characters before the cursor, or that of the line's start.
func (b *Buffer) retreat(n int) int {
	at := b.Cursor
	for ; n > 0 && at > 0 && b.Tail[at-1] != '\n'; n-- {
		at = runeStart(b.Tail, at-1)
	}
	return at
}

func (b *Buffer) replace(start, end int, text string) {
	b.Tail = slices.Replace(b.Tail, start, end, []byte(text)...)
}
