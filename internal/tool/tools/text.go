package tools

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	maxTextChars = 16_000
	// What a tool may fill, leaving room for the targets line and its own closing notes.
	pageChars = 13_000
)

// page builds a tool's text and knows how much room is left.
type page struct {
	text  strings.Builder
	chars int
}

func (p *page) line(text string) {
	p.text.WriteString(text)
	p.text.WriteByte('\n')
	p.chars += utf8.RuneCountInString(text) + 1
}

func (p *page) linef(format string, args ...any) {
	p.line(fmt.Sprintf(format, args...))
}

// fill adds lines until the page is full, and returns how many fitted.
func (p *page) fill(count int, line func(i int) string) int {
	for i := range count {
		text := line(i)
		if p.chars+utf8.RuneCountInString(text) >= pageChars {
			return i
		}
		p.line(text)
	}
	return count
}

func (p *page) String() string {
	return strings.TrimSuffix(p.text.String(), "\n")
}

// cutMiddle keeps the start and the end of text within limit characters, and says how to get the rest.
func cutMiddle(text string, limit int, remedy string) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	const note = "\n[... %d characters cut: %s ...]\n"
	runes := []rune(text)
	half := (limit - len(fmt.Sprintf(note, len(runes), remedy))) / 2
	return string(runes[:half]) + fmt.Sprintf(note, len(runes)-2*half, remedy) + string(runes[len(runes)-half:])
}

// joinUpTo joins the items that fit in limit characters, and counts the rest of total.
func joinUpTo(items []string, total, limit int) string {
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

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+prefix)
}

func ago(then time.Time) string {
	return duration(time.Since(then)) + " ago"
}

func duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return max(d, 0).Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

func byteSize(bytes int64) string {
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
