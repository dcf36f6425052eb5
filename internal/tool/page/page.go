// Package page lays out a tool's text within the size of one reply.
package page

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const (
	// MaxChars bounds a whole reply.
	MaxChars = 16_000
	// Chars is what a tool may fill, leaving room for the targets line and its own closing notes.
	Chars = 13_000
)

// Builder builds a tool's text and knows how much room is left.
type Builder struct {
	text  strings.Builder
	chars int
}

// Len returns the characters written so far.
func (p *Builder) Len() int { return p.chars }

// Line adds a line.
func (p *Builder) Line(text string) {
	p.text.WriteString(text)
	p.text.WriteByte('\n')
	p.chars += utf8.RuneCountInString(text) + 1
}

// Linef adds a formatted line.
func (p *Builder) Linef(format string, args ...any) {
	p.Line(fmt.Sprintf(format, args...))
}

// Fill adds lines until the page is full, and returns how many fitted.
func (p *Builder) Fill(count int, line func(i int) string) int {
	for i := range count {
		text := line(i)
		if p.chars+utf8.RuneCountInString(text) >= Chars {
			return i
		}
		p.Line(text)
	}
	return count
}

func (p *Builder) String() string {
	return strings.TrimSuffix(p.text.String(), "\n")
}

// CutMiddle keeps the start and the end of text within limit characters, and says how to get the rest.
func CutMiddle(text string, limit int, remedy string) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	const note = "\n[... %d characters cut: %s ...]\n"
	runes := []rune(text)
	half := (limit - len(fmt.Sprintf(note, len(runes), remedy))) / 2
	return string(runes[:half]) + fmt.Sprintf(note, len(runes)-2*half, remedy) + string(runes[len(runes)-half:])
}

// JoinUpTo joins the items that fit in limit characters, and counts the rest of total.
func JoinUpTo(items []string, total, limit int) string {
	shown := 0
	for chars := 0; shown < len(items); shown++ {
		if chars += utf8.RuneCountInString(items[shown]) + 2; chars > limit {
			break
		}
	}
	joined := strings.Join(items[:shown], ", ")
	if total > shown {
		joined += fmt.Sprintf(" ... and %d more", total-shown)
	}
	return joined
}

// Indent puts prefix before each line.
func Indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

// ByteSize is like "23 kB".
func ByteSize(bytes int64) string {
	switch {
	case bytes < 1e3:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1e6:
		return fmt.Sprintf("%.0f kB", float64(bytes)/1e3)
	case bytes < 1e9:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
}
