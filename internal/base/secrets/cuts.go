package secrets

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// longestCredential is how far from its name or prefix a credential may end: a private key is the longest.
	longestCredential = 4096
	// cutMargin is more than a name and a password take together.
	cutMargin = 128
	// A terminal buffer cuts between lines unless the next line break is at least this far away.
	shortestSplitLine = 200
)

// endings stand in for what a cut took away: the rest of a key, or of a URL's password.
var endings = [...]string{"q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe", "q7Rk@host"}

// cutLine is what stands for the middle of a long output.
var cutLine = regexp.MustCompile(`(?m)^\[(\.\.\. )?(\d+) characters(?: in \d+ lines)? cut(?: \.\.\.)?\]\n`)

// RedactCut is Redact for text that may have been cut already. It also hides what runs into
// "..." and could be the start of a credential, and the columns of printed tables by their names.
func RedactCut(text string) string {
	if !hasTrigger(text) {
		return text
	}
	text = redactNested(Replace(text, joined(inColumns(text), inRecords(text), inRTables(text), inRLists(text)))) // columns first, while they still line up
	return Replace(text, findCut(text))
}

// RedactOutput is RedactCut for text whose middle may have given way to a line that counts it.
// The end of a credential has nothing to know it by, so a cut within a line is widened
// after redaction. Apply it once.
func RedactOutput(text string) string {
	if !strings.Contains(text, " characters ") {
		return RedactCut(text)
	}
	var redacted strings.Builder
	done, afterCut := 0, false
	var before []int // the line on the cut before this piece
	piece := func(end int, beforeCut bool) {
		part := text[done:end]
		if beforeCut {
			part = RedactWithin("", strings.TrimSuffix(part, "\n"), "...") + part[len(strings.TrimSuffix(part, "\n")):]
		}
		part = RedactCut(part)
		if afterCut {
			part = redactKeyEnd(part)
			dropped := margin(part, before[2] >= 0)
			count, _ := strconv.Atoi(text[before[4]:before[5]])
			redacted.WriteString(text[before[0]:before[4]] + strconv.Itoa(count+utf8.RuneCountInString(part[:dropped])) + text[before[5]:before[1]])
			part = part[dropped:]
		}
		redacted.WriteString(part)
	}
	for _, cut := range cutLine.FindAllStringSubmatchIndex(text, -1) {
		piece(cut[0], true)
		done, afterCut, before = cut[1], true, cut
	}
	piece(len(text), false)
	return redacted.String()
}

// RedactWithin redacts a stretch of a longer text, given what stands on either side of it.
func RedactWithin(before, stretch, after string) string {
	return Replace(stretch, within(findCut(before+stretch+after), len(before), len(stretch)))
}

// within returns the parts of matches that lie in a stretch, counted from its start.
func within(found []Match, offset, length int) (inside []Match) {
	for _, m := range found {
		if start, end := max(m.Start-offset, 0), min(m.End-offset, length); start < end {
			inside = append(inside, Match{Start: start, End: end})
		}
	}
	return inside
}

func hasTrigger(text string) bool {
	_, group := detectors().next(text, 0)
	return group != 0
}

func findCut(text string) []Match {
	found := scan(text, true)
	for from := 0; ; {
		i := strings.Index(text[from:], "...")
		if i < 0 {
			return found
		}
		cut := from + i
		for strings.HasPrefix(text[cut+1:], "...") { // the last three dots are the mark
			cut++
		}
		from = max(from, cut-longestCredential)
		if start, ok := unfinished(text[from:cut]); ok {
			found = appendMatch(found, Match{Start: from + start, End: cut})
		}
		from = cut + len("...")
	}
}

// unfinished returns the start of a credential that text could be ending in the middle of.
func unfinished(text string) (start int, ok bool) {
	if !hasTrigger(text) {
		return 0, false
	}
	for _, ending := range endings {
		for _, m := range scan(text+ending, true) {
			if m.Start < len(text) && m.End >= len(text) {
				return m.Start, true
			}
		}
	}
	// No one ending has the length that each issuer demands.
	s := scanner{text: text}
	word := len(text)
	for word > 0 && bearer.has(text[word-1]) {
		word--
	}
	for at := word; at < len(text); at++ {
		if !s.startsWord(at) {
			continue
		}
		if strings.HasPrefix(text[at:], "eyJ") && s.run(at, dotted) == len(text) {
			return at, true
		}
		for i := range formats {
			if !strings.Contains(formats[i].prefixes, text[at:min(at+3, len(text))]) {
				continue
			}
			for prefix := range strings.FieldsSeq(formats[i].prefixes) {
				if body := at + len(prefix); body < len(text) && text[at:body] == prefix && s.run(body, formats[i].body) == len(text) {
					return at, true
				}
			}
		}
	}
	return 0, false
}

// margin returns how much of the text after a cut may belong to a credential that began before it.
func margin(tail string, betweenLines bool) int {
	line, _, more := strings.Cut(tail, "\n")
	if betweenLines && more && len(line) < shortestSplitLine {
		return 0
	}
	end := min(cutMargin, len(line))
	for end < len(line) && end < longestCredential && (bearer.has(line[end]) || !utf8.RuneStart(line[end])) {
		end++
	}
	for end < len(line) && !utf8.RuneStart(line[end]) {
		end++
	}
	return end
}

// redactKeyEnd hides the last lines of a private key whose first were cut.
func redactKeyEnd(tail string) string {
	head := tail[:min(len(tail), longestCredential)]
	end := strings.Index(head, "-----END ")
	if end <= 0 || strings.Contains(head[:end], "-----BEGIN ") || !strings.Contains(sample(tail[end:]), "PRIVATE KEY") {
		return tail
	}
	return Replace(tail, []Match{{End: end}})
}

// Replace puts Redacted, and the line breaks that it held, in the place of each match.
func Replace(text string, found []Match) string {
	if len(found) == 0 {
		return text
	}
	var redacted strings.Builder
	redacted.Grow(len(text))
	done := 0
	for _, m := range found {
		redacted.WriteString(text[done:m.Start])
		redacted.WriteString(Redacted)
		for _, c := range []byte(text[m.Start:m.End]) {
			if c == '\n' || c == '\r' {
				redacted.WriteByte(c)
			}
		}
		done = m.End
	}
	redacted.WriteString(text[done:])
	return redacted.String()
}
