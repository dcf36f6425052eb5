package notebook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/flow"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// Graph says which code cells feed which, when they run from top to bottom.
type Graph struct {
	Cells []GraphCell `json:"cells"`
	Edges []Edge      `json:"edges"` // ordered by To, then From
	// Unknown has a sentence for each place where edges may be missing.
	Unknown []string `json:"unknown,omitempty"`
}

// GraphCell is what one code cell does to the global names, itself or in the functions that it calls.
// Each list is sorted.
type GraphCell struct {
	Cell    int      `json:"cell"`
	Defines []string `json:"defines"`
	Uses    []string `json:"uses"`              // from outside the cell, builtins apart
	Changes []string `json:"changes,omitempty"` // in place, of the values that other cells define
}

// Edge says that the cell To uses values that the earlier cell From defines or changes.
type Edge struct {
	From  int      `json:"from"`
	To    int      `json:"to"`
	Names []string `json:"names"`
}

// Graph works out which cells feed which. For a notebook that is not in Python, it fails
// with an error that matches errors.ErrUnsupported.
func (n *Notebook) Graph() (Graph, error) {
	if n.document.Language != "python" {
		return Graph{}, fmt.Errorf("%w: only Python notebooks have a graph", errors.ErrUnsupported)
	}
	prepared := rules.Prepare(n.document, nil)
	n.redactor = redact.New(prepared.Credentials)
	builder := graphBuilder{Graph{Cells: []GraphCell{}, Edges: []Edge{}}, prepared.Code, n.redactor, map[string]string{}}
	for i, step := range prepared.Flow() {
		builder.add(i, step)
	}
	return builder.Graph, nil
}

type graphBuilder struct {
	Graph
	code     []rules.CodeCell
	redactor *redact.Redactor
	redacted map[string]string
}

func (b *graphBuilder) add(index int, step flow.Step) {
	cell := GraphCell{Cell: b.code[index].Number}
	for _, write := range step.Writes {
		if write.Kind == scope.Define {
			cell.Defines = append(cell.Defines, write.Name)
		} else if write.Kind == scope.Change && write.Definition.Cell != index {
			cell.Changes = append(cell.Changes, write.Name)
		}
	}
	var unexplained []string
	feeds := map[int][]string{}
	for _, read := range step.Reads {
		makers := read.Source.Makers()
		if len(makers) == 0 && read.Certainty == flow.Possible {
			continue
		}
		if cell.Uses = append(cell.Uses, read.Name); len(makers) == 0 {
			unexplained = append(unexplained, read.Name)
		}
		for _, maker := range makers {
			if maker.Cell != index {
				feeds[maker.Cell] = append(feeds[maker.Cell], read.Name)
			}
		}
	}
	cell.Defines, cell.Uses, cell.Changes = b.names(cell.Defines), b.names(cell.Uses), b.names(cell.Changes)
	b.Cells = append(b.Cells, cell)

	first := len(b.Edges)
	for from, names := range feeds {
		b.Edges = append(b.Edges, Edge{b.code[from].Number, cell.Cell, b.names(names)})
	}
	slices.SortFunc(b.Edges[first:], func(x, y Edge) int { return x.From - y.From })
	if b.code[index].Scope.Syntax != nil {
		b.Unknown = append(b.Unknown, fmt.Sprintf("cell %d has a syntax error, so it uses and defines nothing", cell.Cell))
	}
	b.noteUnknown(cell.Cell, step, b.names(unexplained))
}

func (b *graphBuilder) noteUnknown(cell int, step flow.Step, unexplained []string) {
	if len(unexplained) > 0 {
		shown := unexplained[:min(len(unexplained), maxSubjectsInDetail)]
		list := strings.Join(shown, ", ")
		if more := len(unexplained) - len(shown); more > 0 {
			list += fmt.Sprintf(" and %d more", more)
		}
		b.Unknown = append(b.Unknown, fmt.Sprintf("cell %d uses %s, which no cell above is known to provide", cell, list))
	}
	if step.Open != "" {
		b.Unknown = append(b.Unknown, fmt.Sprintf("cell %d may use or define any name: %s", cell, b.redactor.Field(step.Open)))
	}
	if step.Partial {
		b.Unknown = append(b.Unknown, fmt.Sprintf("cell %d makes more calls than were followed", cell))
	}
}

// names returns a sorted set that is redacted, and never nil.
func (b *graphBuilder) names(names []string) []string {
	set := make([]string, len(names))
	for i, name := range names {
		redacted, known := b.redacted[name]
		if !known {
			redacted = b.redactor.Field(name)
			b.redacted[name] = redacted
		}
		set[i] = redacted
	}
	slices.Sort(set)
	return slices.Compact(set)
}
