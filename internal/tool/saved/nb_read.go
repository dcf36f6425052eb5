package saved

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/base/traceback"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/notebook"
)

// Read shows a notebook's cells, as they are in the user's tab or else in the file.
var Read = tool.Define(tool.Definition[readArguments, Cells]{
	Spec: tool.Spec{
		Name: "nb_read", Title: "Read a notebook", Effect: tool.Reads, Notebook: true,
		Description: "Read a notebook as text, with cell ids. If it is open in JupyterLab: its unsaved text, active cell and selection.",
	},
	Run: readNotebook,
})

type readArguments struct {
	Path    string   `json:"path" required:"yes" help:"A notebook in the workspace"`
	Offset  int      `json:"offset" help:"Cells to skip"`
	Limit   int      `json:"limit" min:"1" help:"Cells to show; default: as many as fit"`
	Outputs string   `json:"outputs" enum:"none,short,full" help:"Default: short"`
	Cells   []string `json:"cells" help:"Only the cells with these ids"`
	Saved   bool     `json:"saved" help:"The file, even when a tab has it open"`
}

const shortOutputChars = 400

// maxCells is more than fit a page, unless they are empty.
const maxCells = 300

// Cells is what Read returns: as many as fit one reply.
type Cells struct {
	Path     string
	Language string
	Total    int
	Offset   int
	Matching int    // the cells that Offset counts among
	Outputs  string // how much of them to show
	Cells    []Cell

	InTab, Dirty bool
	Active       Cell // with no ID if there is none
	Selection    string
	Running      []string // the ids of the cells that run, or wait their turn
	Unseen       string   // why a tab that has the notebook was not read
}

// Cell is a cell and its position.
type Cell struct {
	notebook.Cell
	Number int
}

func readNotebook(ctx context.Context, c *tool.Call, arguments readArguments) (Cells, error) {
	d, err := c.Document(ctx, arguments.Path, arguments.Saved)
	if err != nil {
		return Cells{}, err
	}
	limit := min(cmp.Or(arguments.Limit, maxCells), maxCells)
	options := lab.ReadOptions{Outputs: arguments.Outputs != "none", Only: arguments.Cells}
	if len(arguments.Cells) == 0 {
		options.From, options.Count = arguments.Offset, limit
	}
	content, err := d.Read(ctx, options)
	if err != nil {
		return Cells{}, err
	}
	book := content.Book
	numbers, err := content.Numbers(arguments.Cells)
	if err != nil {
		return Cells{}, err
	}
	read := Cells{
		Path: d.Path, Language: book.Language(), Total: book.Len(), Offset: arguments.Offset, Matching: len(numbers), Outputs: arguments.Outputs,
		InTab: content.InTab, Dirty: content.Dirty, Running: content.Running, Unseen: d.Silent(),
	}
	if active, err := content.Numbers([]string{content.Active}); content.Active != "" && err == nil {
		read.Active = Cell{notebook.Cell{ID: content.Active}, active[0]}
		read.Selection = content.Selection(c.Redactor.Whole(book.Cell(active[0]).Source))
	}
	numbers = numbers[min(arguments.Offset, len(numbers)):]
	var whole []string
	// Decoding a cell's outputs is costly, so it stops with the first that does not fit.
	shown := read.heading().Fill(min(len(numbers), limit), func(i int) string {
		cell := Cell{book.Cell(numbers[i]), numbers[i]}
		text, cut := read.cellText(c.Audience, cell)
		if read.Cells, whole = append(read.Cells, cell), append(whole, cell.ID); cut {
			whole[i] = ""
		}
		return text
	})
	read.Cells = read.Cells[:shown]
	c.Shown().Note(d, content, whole[:shown])
	return read, nil
}

// headingChars bounds a heading, so that any cell fits after it.
const headingChars, selectionChars = 2000, 1000

func (c Cells) heading() *page.Builder {
	text := &page.Builder{}
	place := ""
	switch {
	case c.InTab && c.Dirty:
		place = "; from the user's tab, with unsaved changes"
	case c.InTab:
		place = "; from the user's tab"
	}
	text.Linef("%s: %s, %s%s", termtext.Line(c.Path, 300), termtext.Count(c.Total, "cell"), termtext.Line(c.Language, 40), place)
	if c.Unseen != "" {
		text.Line("This is the saved file: a browser may have it open, with unsaved changes that could not be read. " + termtext.Line(c.Unseen, 400))
	}
	if c.Active.ID != "" {
		text.Linef("The user is in cell %d (%s).", c.Active.Number, c.Active.ID)
	}
	if c.Selection != "" {
		text.Line("Selected there:\n" + page.CutMiddle(page.Indent(c.Selection, "  "), selectionChars, "it is in the cell"))
	}
	return text
}

// Text has a heading for each cell.
func (c Cells) Text(to tool.Audience) string {
	text := c.heading()
	if len(c.Cells) == 0 && c.Matching > 0 {
		text.Linef("No cells from %s.", to.Hint("offset", c.Offset))
	}
	for _, cell := range c.Cells {
		block, _ := c.cellText(to, cell)
		text.Line(block)
	}
	if next := c.Offset + len(c.Cells); next < c.Matching {
		text.Linef("... and %s: pass %s.", termtext.Count(c.Matching-next, "more cell"), to.Hint("offset", next))
	}
	return text.String()
}

// cellText always fits an empty page, so that paging moves on. Indenting keeps a cell's text from passing for a heading.
func (c Cells) cellText(to tool.Audience, cell Cell) (text string, sourceCut bool) {
	outputs, room := c.Outputs, page.Chars-600
	if c.Selection != "" || c.Unseen != "" {
		room = page.Chars - headingChars - 500
	}
	const beyondAPage = "more than a reply can hold; it is in the file"
	text = fmt.Sprintf("cell %d, %s", cell.Number, cell.Type)
	if cell.Count > 0 {
		text += fmt.Sprintf(", In[%d]", cell.Count)
	}
	if text += ", id=" + cell.ID; c.Active.ID != "" && cell.ID == c.Active.ID {
		text += ", active"
	}
	if slices.Contains(c.Running, cell.ID) {
		text += ", running or queued"
	}
	output := ""
	switch remedy := "pass " + to.Hint("outputs", "full"); outputs {
	case "none":
	case "full":
		output = outputsText(cell.Outputs, func(text string) string { return text })
	default:
		output = outputsText(cell.Outputs, func(text string) string { return traceback.Shorten(text, shortOutputChars, remedy) })
		output = page.CutMiddle(output, shortOutputChars, remedy)
	}
	if source := termtext.Clean(cell.Source); strings.TrimSpace(source) != "" {
		source = page.Indent(source, "  ")
		fitted := page.CutMiddle(source, room-min(len(output), 2*shortOutputChars), beyondAPage)
		text, sourceCut = text+"\n"+fitted, fitted != source
	}
	if output != "" {
		text += "\n" + page.CutMiddle(page.Indent(output, "> "), max(room-utf8.RuneCountInString(text), shortOutputChars), beyondAPage)
	}
	return text, sourceCut
}

func outputsText(outputs []notebook.Output, shortenError func(string) string) string {
	var parts []string
	for _, output := range outputs {
		text := strings.TrimRight(output.Text, "\n")
		if output.Type == "error" {
			text = shortenError(text)
		}
		isImage := func(mime string) bool { return strings.HasPrefix(mime, "image/") }
		if i := slices.IndexFunc(output.MIMETypes, isImage); i >= 0 {
			text = strings.TrimSpace("[" + termtext.Line(output.MIMETypes[i], 60) + "] " + text)
		} else if text == "" && len(output.MIMETypes) > 0 {
			text = "[" + termtext.Line(strings.Join(output.MIMETypes, ", "), 120) + "]"
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}
