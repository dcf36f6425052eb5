package fork

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// Place is a line to stop at, in a cell or else in a file.
type Place struct {
	Cell      int    `json:"cell"` // the n of In[n]
	File      string `json:"file"` // a path, or its end
	Line      int    `json:"line"`
	Condition string `json:"condition"`
}

var placeSyntax = regexp.MustCompile(`^(?:In ?\[(\d+)\]|([^\pC]+?)):(\d+)(?:\s+if\b((?s:.*)))?$`)

// ParsePlace reads In[5]:4 or utils.py:12, optionally followed by `if CONDITION`.
func ParsePlace(text string) (Place, error) {
	parts := placeSyntax.FindStringSubmatchIndex(strings.TrimSpace(text))
	part := func(n int) (string, bool) {
		if parts == nil || parts[2*n] < 0 {
			return "", false
		}
		return strings.TrimSpace(strings.TrimSpace(text)[parts[2*n]:parts[2*n+1]]), true
	}
	number := func(n int) int {
		digits, _ := part(n)
		if value, err := strconv.ParseInt(digits, 10, 32); err == nil {
			return int(value)
		}
		return 0
	}
	file, _ := part(2)
	condition, conditional := part(4)
	place := Place{Cell: number(1), File: file, Line: number(3), Condition: condition}
	if place.Line == 0 || place.Cell == 0 && !strings.HasSuffix(file, ".py") || conditional && condition == "" {
		return Place{}, fault.New(fault.InvalidInput, "break_at must be like In[5]:4 or utils.py:12, optionally followed by `if CONDITION`. Cells and lines count from 1.")
	}
	return place, nil
}

// String is what ParsePlace reads.
func (p Place) String() string {
	text := fmt.Sprintf("%s:%d", p.File, p.Line)
	if p.Cell > 0 {
		text = fmt.Sprintf("In[%d]:%d", p.Cell, p.Line)
	}
	if p.Condition != "" {
		text += " if " + p.Condition
	}
	return text
}

// AllCode is all that the request would run.
func (r Request) AllCode() string {
	if r.BreakAt == nil {
		return r.Code
	}
	return r.Code + "\n\n# break_at:\n" + r.BreakAt.String()
}
