package edit

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// The values of Op.
const (
	Replace = "replace"
	Insert  = "insert"
	Delete  = "delete"
	Move    = "move"
)

// Top is the After of a cell that comes first.
const Top = "top"

// Request is one edit, as an agent asks for it. Some models fill every field, so an empty one
// counts as left out wherever it can.
type Request struct {
	Op     string  `json:"op" required:"yes" enum:"replace,insert,delete,move" help:"What to do"`
	Cell   string  `json:"cell" help:"An id from nb_read"`
	Source *string `json:"source" help:"The whole text"`
	Old    *string `json:"old" help:"Or text that occurs once"`
	New    *string `json:"new" help:"What replaces old"`
	Type   string  `json:"type" enum:"code,markdown,raw" help:"Default: code, or unchanged"`
	After  string  `json:"after" help:"An id, or top; insert's default: the end"`
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// textOf returns a field in the form that a Cell's Source has.
func textOf(field *string) string {
	if field == nil {
		return ""
	}
	return unixLines.Replace(strings.ToValidUTF8(*field, "\uFFFD"))
}

// check refuses a field that would be ignored, since the agent meant something by it.
func (r Request) check() error {
	source, old, replacement := textOf(r.Source) != "", textOf(r.Old) != "", textOf(r.New) != ""
	problem := ""
	switch {
	case !slices.Contains([]string{Replace, Insert, Delete, Move}, r.Op):
		problem = "op must be replace, insert, delete or move."
	case !slices.Contains([]string{"", ipynb.Code, ipynb.Markdown, ipynb.Raw}, r.Type):
		problem = "type must be code, markdown or raw."
	case r.Op == Insert && (r.Source == nil || r.Cell != "" || old || replacement):
		problem = "insert needs source, and takes no cell, old or new. Give its place as after."
	case r.Op == Insert:
	case r.Cell == "":
		problem = r.Op + " needs cell, an id from nb_read."
	case r.Op != Replace && (source || old || replacement):
		problem = r.Op + " takes no source, old or new. Change the text with a replace."
	case r.Op != Move && r.After != "":
		problem = r.Op + " takes no after. Change the place with a move."
	case r.Op == Move && (r.After == "" || r.After == r.Cell):
		problem = "move needs after: another cell's id, or top."
	case r.Op != Replace:
	case source && (old || replacement), r.Source == nil && !old && r.Type == "":
		problem = "replace needs either source, or old and new."
	case old && r.New == nil, replacement && !old:
		problem = `old and new go together. old cannot be empty, and a new of "" removes it.`
	}
	if problem == "" {
		return nil
	}
	return fault.New(fault.InvalidInput, "%s", problem)
}
