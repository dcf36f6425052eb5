package saved

import (
	"context"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/audit/report/cellgraph"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/notebook"
)

// Graph shows which cells of a saved notebook feed which.
var Graph = tool.Define(tool.Definition[graphArguments, CellGraph]{
	Spec: tool.Spec{
		Name: "nb_graph", Title: "Graph a notebook's cells", Effect: tool.Reads, Notebook: true,
		Description: "Which cells of a saved Python notebook feed which. With cell or name: what it needs, and what to run again if it changes.",
	},
	Run: notebookGraph,
})

type graphArguments struct {
	Path   string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Cell   int    `json:"cell" min:"1" help:"A cell's position in the file"`
	Name   string `json:"name" help:"A variable"`
	Format string `json:"format" enum:"text,json,mermaid,dot" help:"Default: text"`
}

// CellGraph is what Graph returns.
type CellGraph struct {
	Fitted
	Note string `json:"note,omitempty"`
	notebook.Graph
	Needs  []int `json:"needs,omitzero"` // with a cell or name, as is Rerun
	Rerun  []int `json:"rerun,omitzero"`
	MadeBy []int `json:"madeBy,omitzero"` // with a name

	View   cellgraph.View `json:"-"`
	Format string         `json:"-"`
}

func notebookGraph(ctx context.Context, c *tool.Call, arguments graphArguments) (CellGraph, error) {
	if arguments.Cell > 0 && arguments.Name != "" {
		return CellGraph{}, fault.New(fault.InvalidInput, "Pass cell or name, not both.")
	}
	file, err := c.OpenNotebook(arguments.Path)
	if err != nil {
		return CellGraph{}, err
	}
	view, err := graphView(c, file.Notebook, arguments)
	if err != nil {
		return CellGraph{}, err
	}
	note := unsavedNote(ctx, c, arguments.Path)
	if arguments.Format != "json" {
		return cellGraphOf(view, arguments.Format, note), nil
	}
	return fit(c.Audience, func(lists *shortener) CellGraph { return cellGraphOf(view.Shorten(lists.keep), arguments.Format, note) })
}

func cellGraphOf(view cellgraph.View, format, note string) CellGraph {
	graph := CellGraph{Fitted: Fitted{true, view.Omitted}, Note: note, Graph: view.Graph, View: view, Format: format}
	if view.Focus != nil {
		graph.Needs, graph.Rerun = append([]int{}, view.Needs...), append([]int{}, view.Rerun...)
	}
	if view.Name != "" {
		graph.MadeBy = append([]int{}, view.Focus...)
	}
	return graph
}

// Text is in the format that was asked for, and shortened to fit a model's context.
func (g CellGraph) Text(to tool.Audience) string {
	write, comment := cellgraph.View.Text, ""
	switch g.Format {
	case "json":
		return tool.JSON(g)
	case "mermaid":
		write, comment = cellgraph.View.Mermaid, "%% "
	case "dot":
		write, comment = cellgraph.View.DOT, "// "
	}
	note := ""
	if g.Note != "" {
		note = comment + g.Note + "\n"
	}
	const remedy = "Pass cell or name for that part alone; `kerneltap graph` prints all."
	text := note + write(g.View, remedy)
	for keep := 512; to == tool.Agent && utf8.RuneCountInString(text) > page.MaxChars && keep > 0; keep = keep * 4 / 5 {
		text = note + write(g.View.Shorten(keep), remedy)
	}
	return text
}

func graphView(c *tool.Call, book *notebook.Notebook, arguments graphArguments) (cellgraph.View, error) {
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
			err = fault.New(fault.NotFound, "No cell defines or uses the global name %q. Leave out name to see them all.", termtext.Line(c.Redactor.Text(arguments.Name), 60))
		}
	}
	return view, err
}
