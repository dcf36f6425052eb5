package tools

import (
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/audit/report/cellgraph"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/notebook"
)

// NotebookGraph shows which cells of a saved notebook feed which.
var NotebookGraph = offlineTool[graphArguments]{
	Tool: Tool{
		Name: "nb_graph", Title: "Graph a notebook's cells", ReadOnly: true,
		Description: "Which cells of a saved Python notebook feed which. With cell or name: what it needs, and what to run again if it changes.",
	},
	run: notebookGraph,
}.define()

type graphArguments struct {
	Path   string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Cell   int    `json:"cell" min:"1" help:"A cell's position in the file"`
	Name   string `json:"name" help:"A variable"`
	Format string `json:"format" enum:"text,json,mermaid,dot" help:"Default: text"`
}

func notebookGraph(s *Session, opener *nbfile.Opener, arguments graphArguments) (Result, error) {
	if arguments.Cell > 0 && arguments.Name != "" {
		return Result{}, fault.New(fault.InvalidInput, "Pass cell or name, not both.")
	}
	file, err := opener.Open(arguments.Path, nil)
	if err != nil {
		return Result{}, err
	}
	view, err := s.graphView(file.Notebook, arguments)
	if err != nil {
		return Result{}, err
	}
	write := cellgraph.View.Text
	switch arguments.Format {
	case "json":
		return s.fitJSON(func(lists *shortener) map[string]any {
			shown := view.Shorten(lists.keep)
			lists.omitted = shown.Omitted
			return graphData(shown)
		})
	case "mermaid":
		write = cellgraph.View.Mermaid
	case "dot":
		write = cellgraph.View.DOT
	}
	const remedy = "Pass cell or name for that part alone; `kerneltap graph` prints all."
	text := write(view, remedy)
	for keep := 512; s.audience == Agent && utf8.RuneCountInString(text) > maxTextChars && keep > 0; keep = keep * 4 / 5 {
		text = write(view.Shorten(keep), remedy)
	}
	return Result{Text: text}, nil
}

func (s *Session) graphView(book *notebook.Notebook, arguments graphArguments) (cellgraph.View, error) {
	graph, err := book.Graph()
	view := cellgraph.View{Graph: graph}
	var found bool
	switch {
	case err != nil:
		err = fault.New(fault.Unsupported, "This notebook is in %s, and only Python has a graph. Its audit and its cells can still be read.", termtext.Line(book.Language(), 40))
	case arguments.Cell > book.Len():
		err = fault.New(fault.NotFound, "There is no cell %d: the notebook has %s. Pass a position in the file, not an execution count.", arguments.Cell, termtext.Count(book.Len(), "cell"))
	case arguments.Cell > 0:
		if view, found = cellgraph.OfCell(graph, arguments.Cell); !found {
			err = fault.New(fault.InvalidInput, "Cell %d is not a code cell. Cells count from 1 among all cells; leave out cell to see those with code.", arguments.Cell)
		}
	case arguments.Name != "":
		if view, found = cellgraph.OfName(graph, arguments.Name); !found {
			err = fault.New(fault.NotFound, "No cell defines or uses the global name %q. Leave out name to see them all.", termtext.Line(s.redact(arguments.Name), 60))
		}
	}
	return view, err
}

func graphData(view cellgraph.View) map[string]any {
	data := map[string]any{"cells": view.Cells, "edges": view.Edges}
	if len(view.Unknown) > 0 {
		data["unknown"] = view.Unknown
	}
	if view.Focus != nil {
		data["needs"], data["rerun"] = view.Needs, view.Rerun
	}
	if view.Name != "" {
		data["madeBy"] = view.Focus
	}
	return data
}
