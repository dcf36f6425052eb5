// Package termtext turns what a program wrote for a terminal into the text a user would see:
// valid UTF-8 in which the only control characters are newline and tab.
package termtext

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

const (
	// cleanReach is how far back a cursor movement is sure to reach in Clean.
	cleanReach = 16 << 10
	// lineSlack is how much more a cut may take in order to fall between lines.
	lineSlack = 200
)

// Buffer resolves output that arrives in chunks, and keeps its start and its end in at most
// HeadLimit + 2*TailLimit bytes. Its fields are exported so that it can be serialised; use New.
type Buffer struct {
	HeadLimit, TailLimit int

	Head     []byte // settled: the cursor cannot reach it
	Cut      int64  // characters dropped between Head and Tail
	CutLines int64  // newlines among them
	Tail     []byte
	Cursor   int // an offset in Tail

	Returned    bool // the cursor's line has had a carriage return
	Overwritten bool // and text was written over it, so spaces at its end are padding

	Escape   escapeState
	Argument int    // the first number of the control sequence being read
	Partial  []byte // a character that the last chunk ended in
}

// New returns a Buffer that shows at most the first head and the last tail bytes.
func New(head, tail int) Buffer {
	return Buffer{HeadLimit: head, TailLimit: max(tail, utf8.UTFMax)}
}

// Consistent reports whether a Buffer that was read from storage is safe to use.
func (b *Buffer) Consistent() bool {
	const maxLimit = 1 << 29 // keeps sums of limits from overflowing
	return len(b.Head) <= b.HeadLimit && utf8.UTFMax <= b.TailLimit && max(b.HeadLimit, b.TailLimit) <= maxLimit &&
		b.Cut >= 0 && 0 <= b.Cursor && b.Cursor <= len(b.Tail) &&
		utf8.Valid(b.Head) && utf8.Valid(b.Tail[:b.Cursor]) && utf8.Valid(b.Tail[b.Cursor:])
}

// Clean resolves a whole text and cuts nothing.
func Clean(text string) string {
	if plainPrefix(text, true) == len(text) {
		return text
	}
	return Bounded(text, math.MaxInt, cleanReach)
}

// Bounded is Clean, keeping only the first head and the last tail bytes.
func Bounded(text string, head, tail int) string {
	b := New(head, tail)
	b.WriteString(text)
	b.flushPartial()
	return b.String()
}

// Line cleans text and folds it into one line of at most limit characters, which ends in "..." when cut.
func Line(text string, limit int) string {
	if len(text) <= limit && isTidy(text) {
		return text
	}
	text = strings.Join(strings.Fields(Clean(text)), " ")
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s...", max(limit-3, 0), text)
}

// isTidy reports whether text is words of printable ASCII with one space between them.
func isTidy(text string) bool {
	before := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= del || c == ' ' && before == ' ' {
			return false
		}
		before = c
	}
	return before != ' '
}

// Size is the number of bytes held.
func (b *Buffer) Size() int { return len(b.Head) + len(b.Tail) }

// String returns the text. Where some was cut, a line in its place says how much.
func (b *Buffer) String() string {
	all := string(b.Head) + string(b.Tail)
	headEnd, tailStart := len(b.Head), max(len(b.Head), runeStart(all, len(all)-b.TailLimit))
	if b.Cut == 0 {
		if len(all)-b.TailLimit <= b.HeadLimit {
			return all
		}
		headEnd = runeStart(all, b.HeadLimit)
	}
	if i := strings.LastIndexByte(all[:headEnd], '\n'); i >= 0 && headEnd-i <= lineSlack {
		headEnd = i + 1
	}
	if i := strings.IndexByte(all[tailStart:], '\n'); i >= 0 && i < lineSlack && tailStart+i+1 < len(all) {
		tailStart += i + 1
	}
	head, middle, tail := all[:headEnd], all[headEnd:tailStart], all[tailStart:]
	if head != "" && !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	amount := fmt.Sprintf("%d characters", b.Cut+int64(utf8.RuneCountInString(middle)))
	if lines := b.CutLines + int64(strings.Count(middle, "\n")); lines > 1 {
		amount += fmt.Sprintf(" in %d lines", lines)
	}
	return head + "[... " + amount + " cut ...]\n" + tail
}

// EndLine moves to a fresh line below all text, and abandons any unfinished escape.
func (b *Buffer) EndLine() {
	b.flushPartial()
	b.Escape = ground
	b.leaveLine()
	b.Cursor = len(b.Tail)
	last := b.Tail
	if len(last) == 0 {
		last = b.Head
	}
	if len(last) > 0 && last[len(last)-1] != '\n' {
		b.put("\n")
	}
}

// Append adds the text of other, which has the same limits, on a fresh line.
func (b *Buffer) Append(other *Buffer) {
	if other.Size() == 0 {
		return
	}
	b.EndLine()
	b.put(string(other.Head))
	if other.Cut > 0 {
		b.settle(len(b.Tail))
		b.Cut += other.Cut
		b.CutLines += other.CutLines
	}
	b.put(string(other.Tail))
}

// TakeProgress removes the last line if it is being redrawn, as a progress bar is,
// and returns what to write to put it back.
func (b *Buffer) TakeProgress() string {
	if !b.Returned || b.lineEnd() < len(b.Tail) {
		return ""
	}
	start := b.lineStart()
	redraw := string(b.Tail[start:]) + "\r" + string(b.Tail[start:b.Cursor])
	b.Tail, b.Cursor = b.Tail[:start], start
	b.Returned, b.Overwritten = false, false
	return redraw
}

// put writes text at the cursor, over what is on the line, in pieces that keep Tail small.
func (b *Buffer) put(text string) {
	for text != "" {
		piece := text[:runeStart(text, min(len(text), b.TailLimit))]
		text = text[len(piece):]
		if b.Cursor == len(b.Tail) {
			b.Tail = append(b.Tail, piece...)
		} else {
			end := b.advance(b.Cursor, utf8.RuneCountInString(piece))
			b.Overwritten = b.Overwritten || end > b.Cursor
			b.replace(b.Cursor, end, piece)
		}
		b.Cursor += len(piece)
		if len(b.Tail) > 2*b.TailLimit {
			b.settle(runeStart(b.Tail, len(b.Tail)-b.TailLimit))
		}
	}
}

// settle moves the first n bytes of Tail to Head, and counts those that do not fit.
func (b *Buffer) settle(n int) {
	kept := 0
	if b.Cut == 0 {
		kept = runeStart(b.Tail, min(n, b.HeadLimit-len(b.Head)))
		b.Head = append(b.Head, b.Tail[:kept]...)
	}
	b.Cut += int64(utf8.RuneCount(b.Tail[kept:n]))
	b.CutLines += int64(bytes.Count(b.Tail[kept:n], []byte{'\n'}))
	b.replace(0, n, "")
	b.Cursor = max(b.Cursor-n, 0)
}

// runeStart returns the last character boundary at or before i.
func runeStart[T string | []byte](text T, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return max(i, 0)
}
