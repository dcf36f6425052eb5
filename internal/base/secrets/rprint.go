package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The ways in which R prints a value under a name.
var (
	rListItem  = regexp.MustCompile("(?m)^(?:[$\\[].*)?\\$`?([\\w. -]+)`?\\n((?: *\\[\\d+\\] .*\\n?)+)")
	rStrItem   = regexp.MustCompile(`(?m)^[ .]*[$@] ([\w. -]*\w) *: (?:chr|Factor|Named chr) (.*)`)
	rSeveral   = regexp.MustCompile(`([\w.]+) (?:=|<-) (?:c|list|\d+ values(?:, \d+ levels?)?: )$`)
	rTableHead = regexp.MustCompile(`^ [\pL\pN_. [,\]-]+$|^[\pL\pN_. -]+ $`)
	rRowNumber = regexp.MustCompile(`^ +\[\d+,\]`)
)

// inRLists finds the strings of a list's items, as print() and str() show them.
func inRLists(text string) (found []Match) {
	for _, item := range []struct {
		sign    string
		pattern *regexp.Regexp
	}{{"[1] ", rListItem}, {": chr ", rStrItem}, {": Factor ", rStrItem}} {
		if !strings.Contains(text, item.sign) {
			continue
		}
		for _, at := range item.pattern.FindAllStringSubmatchIndex(text, -1) {
			if name := text[at[2]:at[3]]; SensitiveName(name) {
				for _, m := range valuesIn(name, text[at[4]:at[5]]) {
					found = append(found, Match{Start: at[4] + m.Start, End: at[4] + m.End})
				}
			}
		}
	}
	return found
}

// rNameBefore returns the name in a final `name = c`, `name = list` or `name = 2 values: `.
func rNameBefore(text string) string {
	tail := text[max(0, len(text)-longestName):]
	if !strings.HasSuffix(tail, " c") && !strings.HasSuffix(tail, " list") && !strings.HasSuffix(tail, ": ") {
		return ""
	}
	if groups := rSeveral.FindStringSubmatch(tail); groups != nil {
		return groups[1]
	}
	return ""
}

// inRTables finds what is under or beside a credential's name in a data frame, a matrix or a named vector.
// One space may be all that parts two columns, but every line is padded to the same width.
func inRTables(text string) (found []Match) {
	var rows []string
	start, next := 0, 0
	for line := range strings.Lines(text) {
		row := strings.TrimSuffix(line, "\n")
		if rows != nil && utf8.RuneCountInString(row) != utf8.RuneCountInString(rows[0]) {
			found, rows = append(found, inRBlocks(rows, start)...), nil
		}
		if rows != nil {
			rows = append(rows, row)
		} else if (strings.HasPrefix(row, " ") || strings.HasSuffix(row, " ")) && rTableHead.MatchString(row) {
			rows, start = []string{row}, next
		}
		next += len(line)
	}
	return append(found, inRBlocks(rows, start)...)
}

// inRBlocks takes rows of one width. R wraps a wide table into blocks, which may be as wide as each other.
// A row of values can look like a block's heading, so the rows are read as one table too.
func inRBlocks(rows []string, offset int) []Match {
	found := inRTable(rows, offset)
	first, next := 0, offset
	for i, row := range rows {
		if i > 0 && strings.HasPrefix(row, " ") && rTableHead.MatchString(row) && !rRowNumber.MatchString(row) {
			found = append(found, inRTable(rows[first:i], offset)...)
			first, offset = i, next
		}
		next += len(row) + 1
	}
	if first == 0 {
		return found
	}
	return joined(found, inRTable(rows[first:], offset))
}

// inRTable takes rows of one width that start at offset. A column ends where all rows are blank.
func inRTable(rows []string, offset int) (found []Match) {
	if len(rows) < 2 || !slices.ContainsFunc(rows, hasTrigger) {
		return nil
	}
	ink := []byte(strings.Repeat(" ", utf8.RuneCountInString(rows[0])))
	for _, row := range rows {
		for i, r := range []rune(row) {
			if r != ' ' {
				ink[i] = 'x'
			}
		}
	}
	spans := printedWord.FindAllIndex(ink, -1)
	headings := cellsAt(rows[0], spans)
	for i := 1; i < len(rows); i++ {
		offset += len(rows[i-1]) + 1
		cells := cellsAt(rows[i], spans)
		for column, c := range cells {
			label := headings[column]
			if column > 0 && headings[0].text == "" && cells[0].isSensitiveLabel() {
				label = cells[0]
			}
			if !label.isSensitiveLabel() {
				continue
			}
			if m, hide := c.secret(label.name()); hide {
				found = append(found, Match{Start: offset + m.Start, End: offset + m.End})
			}
		}
	}
	return found
}

// cellsAt cuts a row at spans of characters.
func cellsAt(row string, spans [][]int) []cell {
	var starts []int // of each character, and of the end
	for at := range row + " " {
		starts = append(starts, at)
	}
	cells := make([]cell, len(spans))
	for i, span := range spans {
		padded := row[starts[span[0]]:starts[span[1]]]
		cells[i] = cell{text: strings.TrimSpace(padded), start: starts[span[1]] - len(strings.TrimLeft(padded, " "))}
	}
	return cells
}

// joined puts matches in order, and makes one of those that overlap.
func joined(lists ...[]Match) (found []Match) {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	for _, m := range all {
		if last := len(found) - 1; last >= 0 && m.Start < found[last].End {
			found[last].End = max(found[last].End, m.End)
		} else {
			found = append(found, m)
		}
	}
	return found
}
