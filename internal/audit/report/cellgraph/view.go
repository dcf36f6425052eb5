// Package cellgraph picks the part of a notebook's graph that a question is about, and writes
// it as text, Mermaid or DOT.
package cellgraph

import (
	"maps"
	"slices"

	"github.com/kerneltap/kerneltap/notebook"
)

// View is a graph, or the part of it around one cell or name. Lists of cells are from top to bottom.
type View struct {
	notebook.Graph
	// Name is set if the view is of a name. Focus is then the cells that define or change it,
	// else the one cell. It is nil for a whole graph.
	Name  string
	Focus []int
	// Needs are the cells that the focus depends on, and Rerun those that depend on it.
	Needs, Rerun []int
	// Omitted counts what Shorten left out, by list.
	Omitted map[string]int
}

// OfCell returns the view of a code cell, if the graph has it.
func OfCell(graph notebook.Graph, number int) (View, bool) {
	if !slices.ContainsFunc(graph.Cells, func(cell notebook.GraphCell) bool { return cell.Cell == number }) {
		return View{}, false
	}
	return around(graph, "", []int{number}, nil), true
}

// OfName returns the view of a name, if a cell defines or uses it.
func OfName(graph notebook.Graph, name string) (View, bool) {
	makers, users := []int{}, []int{}
	for _, cell := range graph.Cells {
		if slices.Contains(cell.Defines, name) || slices.Contains(cell.Changes, name) {
			makers = append(makers, cell.Cell)
		}
		if slices.Contains(cell.Uses, name) {
			users = append(users, cell.Cell)
		}
	}
	return around(graph, name, makers, users), len(makers)+len(users) > 0
}

// around relies on every edge pointing down, and on their order: one pass finds all that is reachable.
func around(graph notebook.Graph, name string, focus, users []int) View {
	focused, needs, rerun := setOf(focus), map[int]bool{}, setOf(users)
	followed := make([]bool, len(graph.Edges))
	for i, edge := range slices.Backward(graph.Edges) {
		if focused[edge.To] || needs[edge.To] {
			followed[i] = true
			if !focused[edge.From] {
				needs[edge.From] = true
			}
		}
	}
	for i, edge := range graph.Edges {
		// A name changes when its cell runs again, and so does all else that the cell makes, from it or not.
		if rerun[edge.From] || focused[edge.From] {
			followed[i], rerun[edge.To] = true, true
		}
	}
	view := View{Name: name, Focus: focus, Needs: slices.Sorted(maps.Keys(needs)), Rerun: slices.Sorted(maps.Keys(rerun))}
	view.Unknown = graph.Unknown
	for _, cell := range graph.Cells {
		if focused[cell.Cell] || needs[cell.Cell] || rerun[cell.Cell] {
			view.Cells = append(view.Cells, cell)
		}
	}
	for i, edge := range graph.Edges {
		if followed[i] {
			view.Edges = append(view.Edges, edge)
		}
	}
	return view
}

func setOf(cells []int) map[int]bool {
	set := make(map[int]bool, len(cells))
	for _, cell := range cells {
		set[cell] = true
	}
	return set
}

// Shorten keeps at most keep cells, those nearest to the focus, with the edges into them,
// and cuts the other lists in proportion.
func (v View) Shorten(keep int) View {
	omitted := map[string]int{}
	start := 0
	if len(v.Focus) > 0 {
		centre := slices.IndexFunc(v.Cells, func(cell notebook.GraphCell) bool { return cell.Cell == v.Focus[0] })
		start = max(min(centre-keep/2, len(v.Cells)-keep), 0)
	}
	cells := slices.Clone(v.Cells[start:min(start+keep, len(v.Cells))])
	edges := slices.DeleteFunc(slices.Clone(v.Edges), func(edge notebook.Edge) bool {
		return len(cells) == 0 || edge.To < cells[0].Cell || edge.To > cells[len(cells)-1].Cell
	})
	omitted["cells"], omitted["edges"] = len(v.Cells)-len(cells), len(v.Edges)-len(edges)
	v.Cells, v.Edges = cells, first(edges, 8*keep, omitted, "edges")
	for i := range v.Cells {
		for _, names := range []*[]string{&v.Cells[i].Defines, &v.Cells[i].Uses, &v.Cells[i].Changes} {
			*names = first(*names, keep, omitted, "names")
		}
	}
	for i := range v.Edges {
		v.Edges[i].Names = first(v.Edges[i].Names, keep, omitted, "names")
	}
	v.Focus = first(v.Focus, 8*keep, omitted, "madeBy")
	v.Needs, v.Rerun = first(v.Needs, 8*keep, omitted, "needs"), first(v.Rerun, 8*keep, omitted, "rerun")
	v.Unknown = first(v.Unknown, (keep+3)/4, omitted, "unknown")
	maps.DeleteFunc(omitted, func(_ string, count int) bool { return count == 0 })
	v.Omitted = omitted
	return v
}

func first[T any](list []T, keep int, omitted map[string]int, name string) []T {
	omitted[name] += max(len(list)-keep, 0)
	return list[:min(len(list), keep)]
}
