package cellgraph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/notebook"
)

// Text gives the answer for the focus, and then a line for each cell. If anything was
// omitted, it ends with the remedy.
func (v View) Text(remedy string) string {
	lines := v.answer()
	into := map[int][]notebook.Edge{}
	for _, edge := range v.Edges {
		into[edge.To] = append(into[edge.To], edge)
	}
	for _, cell := range v.Cells {
		if line := cellLine(cell, into[cell.Cell], v.Focus == nil); line != "" {
			lines = append(lines, fmt.Sprintf("cell %d: %s", cell.Cell, line))
		}
	}
	if len(lines) == 0 {
		lines = []string{"No cell defines or uses a name."}
	}
	return strings.Join(append(lines, v.caveats(remedy)...), "\n")
}

func (v View) answer() []string {
	if v.Focus == nil {
		return nil
	}
	var lines []string
	subject := v.Name
	if v.Name != "" {
		lines = append(lines, fmt.Sprintf("%s is defined or changed in: %s", v.Name, cellList(v.Focus, v.Omitted["madeBy"])))
	} else if len(v.Focus) > 0 {
		subject = "cell " + strconv.Itoa(v.Focus[0])
	}
	return append(lines,
		fmt.Sprintf("%s needs, in order: %s", subject, cellList(v.Needs, v.Omitted["needs"])),
		fmt.Sprintf("If it changes, run again, in order: %s", cellList(v.Rerun, v.Omitted["rerun"])))
}

func cellList(cells []int, more int) string {
	numbers := make([]string, len(cells))
	for i, cell := range cells {
		numbers[i] = strconv.Itoa(cell)
	}
	switch list := strings.Join(numbers, ", "); {
	case more > 0:
		return fmt.Sprintf("cells %s and %d more", list, more)
	case len(cells) > 1:
		return "cells " + list
	case len(cells) == 1:
		return "cell " + list
	}
	return "no cell"
}

// cellLine names the uses that no edge explains only if all edges are there to look at.
func cellLine(cell notebook.GraphCell, edges []notebook.Edge, whole bool) string {
	var uses, parts []string
	fed := map[string]bool{}
	for _, edge := range edges {
		uses = append(uses, fmt.Sprintf("%s (cell %d)", strings.Join(edge.Names, ", "), edge.From))
		for _, name := range edge.Names {
			fed[name] = true
		}
	}
	if whole {
		uses = append(uses, slices.DeleteFunc(slices.Clone(cell.Uses), func(name string) bool { return fed[name] })...)
	}
	add := func(verb string, names []string) {
		if len(names) > 0 {
			parts = append(parts, verb+" "+strings.Join(names, ", "))
		}
	}
	add("defines", cell.Defines)
	add("changes", cell.Changes)
	add("uses", uses)
	return strings.Join(parts, "; ")
}

// caveats are the lines that say what the view lacks.
func (v View) caveats(remedy string) (lines []string) {
	for _, sentence := range v.Unknown {
		lines = append(lines, "Unknown: "+sentence+".")
	}
	var counts []string
	for _, list := range [...][2]string{{"cells", "cell(s)"}, {"edges", "edge(s)"}, {"names", "name(s)"}, {"unknown", "note(s) on what is unknown"}} {
		if count := v.Omitted[list[0]]; count > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count, list[1]))
		}
	}
	if len(counts) > 0 {
		lines = append(lines, fmt.Sprintf("Left out: %s. %s", strings.Join(counts, ", "), remedy))
	}
	return lines
}
