package secrets

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

var (
	// The text may be a string as Python shows it, with its line breaks escaped.
	lineBreak  = regexp.MustCompile(`\r?\n|(?:\\r)?\\n`)
	fieldLabel = regexp.MustCompile(`^(?:[\w.-]+(?: [\w.-]+){0,2})?$`)
)

// HoldsValues reports whether a column has the values of what another column of its row names.
func HoldsValues(label string) bool {
	_, word := lastWord(label)
	return word == "value" || word == "val"
}

// linesOf yields each line with its offset.
func linesOf(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for _, at := range lineBreak.FindAllStringIndex(text, -1) {
			if !yield(start, text[start:at[0]]) {
				return
			}
			start = at[1]
		}
		yield(start, text[start:])
	}
}

// fieldsOf splits a line of CSV. Unlike encoding/csv it tells where each field ends, and takes a line that was cut.
func fieldsOf(line string, delimiter byte) (fields []cell) {
	start, quoted := 0, false
	for i := range len(line) + 1 {
		if i == len(line) || line[i] == delimiter && !quoted {
			fields, start = append(fields, cell{text: line[start:i], start: start}), i+1
		} else if line[i] == '"' {
			quoted = !quoted
		}
	}
	return fields
}

// inRecords finds credentials in CSV by their column, and in any table that has a column of names beside one of values.
func inRecords(text string) (found []Match) {
	if !strings.Contains(text, "\n") && !strings.Contains(text, `\n`) {
		return nil
	}
	var labels []string
	var delimiter byte // 0 in a table that is laid out with spaces
	for offset, line := range linesOf(text) {
		var cells []cell
		switch {
		case labels == nil:
		case delimiter == 0:
			cells = cellsOf(line)
			cells = cells[max(len(cells)-len(labels), 0):] // without the index
		default:
			cells = fieldsOf(line, delimiter)
		}
		if len(cells) == 1 && delimiter == 0 { // a rule
			continue
		}
		if len(cells) < 2 || len(cells) > len(labels) {
			labels, delimiter = headingOf(line)
			continue
		}
		named := ""
		for i, c := range cells {
			if label := strings.Trim(c.text, `'"`); !HoldsValues(labels[i]) && fieldLabel.MatchString(label) && SensitiveName(label) {
				named = label
			}
		}
		for i, c := range cells {
			name := ""
			if delimiter != 0 && SensitiveName(labels[i]) {
				name = labels[i]
			} else if HoldsValues(labels[i]) {
				name = named
			}
			if m, hide := c.secret(name); hide {
				found = append(found, Match{Start: offset + m.Start, End: offset + m.End})
			}
		}
	}
	return found
}

// headingOf returns the labels of a line that may head such a table, and what parts them.
func headingOf(line string) (labels []string, delimiter byte) {
	hasValues := containsAny(line, "val", "Val", "VAL")
	if !hasValues && !hasTrigger(line) {
		return nil, 0
	}
	var cells []cell
	if i := strings.IndexAny(line, ",;\t"); i >= 0 {
		delimiter, cells = line[i], fieldsOf(line, line[i])
		cells[0].text = cells[0].text[strings.LastIndexAny(strings.TrimSuffix(cells[0].text, `"`), `'"`)+1:] // where a string begins
	} else if hasValues {
		cells = cellsOf(line)
	}
	for _, c := range cells {
		label := strings.Trim(c.text, `'"`)
		if !fieldLabel.MatchString(label) {
			return nil, 0
		}
		labels = append(labels, label)
	}
	if len(labels) < 2 || !slices.ContainsFunc(labels, HoldsValues) && (delimiter == 0 || !slices.ContainsFunc(labels, SensitiveName)) {
		return nil, 0
	}
	return labels, delimiter
}
