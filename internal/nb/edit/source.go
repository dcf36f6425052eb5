package edit

import (
	"regexp"
	"slices"
	"strings"
)

// escape matches each escape in a JSON string, and its group those that end a line.
var escape = regexp.MustCompile(`((?:\\r|\\u000[dD])(?:\\n|\\u000[aA])?|\\n|\\u000[aA])|\\.`)

// source writes a cell's text in place of saved, which reads as before and is nil in a new cell.
// A line that stays keeps its bytes, since reading evens out line endings and broken escapes.
func (s *style) source(text string, saved []byte, before string) string {
	kept := map[string][]string{}
	written := writtenLines(saved)
	if lines := slices.Collect(strings.Lines(before)); len(lines) == len(written) {
		for i, line := range lines {
			kept[line] = append(kept[line], written[i])
		}
	}
	ending := "\n"
	if len(written) > 0 && strings.HasSuffix(written[0], `\r\n`) && !strings.HasSuffix(written[0], `\\r\n`) {
		ending = "\r\n"
	}
	var lines []string
	for line := range strings.Lines(text) {
		body := s.escape(strings.Replace(line, "\n", ending, 1))
		if same := kept[line]; len(same) > 0 {
			body, kept[line] = same[0], same[1:]
		}
		// After a bare carriage return, a line feed would not be a line of its own.
		if line == "\n" && len(lines) > 0 && !strings.HasSuffix(lines[len(lines)-1], `\n`) {
			body = `\r\n`
		}
		lines = append(lines, body)
	}
	if begins(saved, '"') && before != "" || s.stringSource && !begins(saved, '[') {
		return `"` + strings.Join(lines, "") + `"`
	}
	for i := range lines {
		lines[i] = `"` + lines[i] + `"`
	}
	if before == "" || len(lines) == 0 {
		return s.join("[]", lines, 1)
	}
	list := split(saved)
	gap := append(list.gaps, s.comma+lastMargin(list.head))[0]
	return list.head + strings.Join(lines, gap) + list.tail
}

// stringsOf returns the strings of a source, still quoted, and whether it is nothing else.
func stringsOf(saved []byte) (quoted [][]byte, ok bool) {
	switch {
	case begins(saved, '"'):
		return [][]byte{saved}, true
	case !begins(saved, '['):
		return nil, saved == nil || string(saved) == "null"
	}
	for _, element := range split(saved).items {
		if !begins(element.value, '"') {
			return nil, false
		}
		quoted = append(quoted, element.value)
	}
	return quoted, true
}

// writtenLines returns the lines of a source, still escaped.
func writtenLines(saved []byte) (lines []string) {
	var body []byte
	quoted, _ := stringsOf(saved)
	for _, text := range quoted {
		body = append(body, text[1:len(text)-1]...)
	}
	start := 0
	for _, match := range escape.FindAllSubmatchIndex(body, -1) {
		if end := match[3]; end >= 0 {
			lines, start = append(lines, string(body[start:end])), end
		}
	}
	if start < len(body) {
		lines = append(lines, string(body[start:]))
	}
	return lines
}
