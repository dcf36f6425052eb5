package secrets

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	// Cells are apart by two spaces, as pandas prints them, or by a rule, as Polars does.
	tableCell  = regexp.MustCompile(`b?'(?:[^'\\]|\\.)*'(?:\s|$)|[^\s│┆|]+(?: [^\s│┆|]+)*`)
	tableLabel = regexp.MustCompile(`^'?[\w.-]+(?: [\w.-]+){0,2}'?$|^[\w.-]+(?:,[\w.-]+)+$`)
)

// cell is a field of a printed row: its bytes, and the character columns that it is shown in.
type cell struct {
	text        string
	start       int
	left, right int
}

func cellsOf(line string) []cell {
	var cells []cell
	column, done := 0, 0
	for _, at := range tableCell.FindAllStringIndex(line, -1) {
		text := strings.TrimSpace(line[at[0]:at[1]])
		column += utf8.RuneCountInString(line[done:at[0]])
		cells, done = append(cells, cell{text, at[0], column, column + utf8.RuneCountInString(text)}), at[0]
	}
	return cells
}

func (c cell) name() string { return NameInLabel(strings.Trim(c.text, "'")) }

// NameInLabel returns the part that says most of a label such as "password,dev", which is a column of an R array.
func NameInLabel(label string) string {
	if !strings.Contains(label, ",") {
		return label
	}
	return Strongest(strings.Split(label, ",")...)
}

func (c cell) isSensitiveLabel() bool {
	return SensitiveName(c.name()) && tableLabel.MatchString(c.text)
}

// inColumns finds the cells of a printed table that are under, or in a row labelled with, a credential's name.
func inColumns(text string) (found []Match) {
	if !strings.Contains(text, "\n") || !containsAny(text, "  ", "│", " | ") {
		return nil
	}
	var headings []cell
	next, misfits, inPairs := 0, 0, false
	for line := range strings.Lines(text) {
		offset := next
		next += len(line)
		if labels, _ := headingOf(line); labels != nil && !slices.ContainsFunc(labels, SensitiveName) || strings.TrimSpace(line) == "" {
			inPairs = labels != nil // a name in its rows heads no column
		}
		if headings == nil && !hasTrigger(line) {
			continue
		}
		cells := cellsOf(line)
		if len(cells) < 2 && headings != nil {
			// One such line may be a rule, or the name of the index.
			if misfits++; misfits > 1 || len(cells) == 0 {
				headings = nil
			}
			continue
		}
		misfits = 0
		labelled := len(cells) > 1 && cells[0].left == 0 && cells[0].isSensitiveLabel()
		if headings == nil && !labelled {
			if !inPairs && !strings.ContainsAny(line, "=:") && (len(cells) > 1 || strings.HasPrefix(line, " ")) {
				if cells = slices.DeleteFunc(cells, func(c cell) bool { return !c.isSensitiveLabel() }); len(cells) > 0 {
					headings = cells
				}
			}
			continue
		}
		for i, c := range cells {
			name := ""
			if under := slices.IndexFunc(headings, func(h cell) bool { return h.left < c.right && c.left < h.right }); under >= 0 {
				name = headings[under].name()
			} else if labelled && i > 0 {
				name = cells[0].name()
			}
			if m, hide := c.secret(name); hide {
				found = append(found, Match{Start: offset + m.Start, End: offset + m.End})
			}
		}
	}
	return found
}

func (c cell) secret(name string) (Match, bool) {
	value := strings.Trim(c.text, `'"`)
	isRule := strings.Trim(value, "-:") == "" || slices.Contains([]string{"str", "<chr>", "<char>", "<fct>"}, c.text)
	if name == "" || isRule || isConstant(c.text) || isHarmless(name, value) || strings.HasPrefix(value, "#") && strings.Contains(value, " ") {
		return Match{}, false
	}
	start := c.start + strings.Index(c.text, value)
	return Match{Start: start, End: start + len(value)}, true
}
