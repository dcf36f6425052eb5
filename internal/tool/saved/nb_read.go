package saved

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/notebook"
)

// Read shows a saved notebook's cells.
var Read = tool.Define(tool.Definition[readArguments, Cells]{
	Spec: tool.Spec{
		Name: "nb_read", Title: "Read a notebook", Effect: tool.Reads, Notebook: true,
		Description: "Read a saved .ipynb as text, cell by cell, without its JSON or base64.",
	},
	Run: readNotebook,
})

type readArguments struct {
	Path    string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Offset  int    `json:"offset" help:"Cells to skip"`
	Limit   int    `json:"limit" min:"1" help:"Cells to show; default: as many as fit"`
	Outputs string `json:"outputs" enum:"none,short,full" help:"Default: short"`
}

const shortOutputChars = 400

// Cells is what Read returns: as many as fit one reply.
type Cells struct {
	Path     string
	Language string
	Total    int
	Offset   int
	Outputs  string // how much of them to show
	Cells    []notebook.Cell
}

func readNotebook(_ context.Context, c *tool.Call, arguments readArguments) (Cells, error) {
	file, err := c.OpenNotebook(arguments.Path)
	if err != nil {
		return Cells{}, err
	}
	book := file.Notebook
	read := Cells{Path: file.Path, Language: book.Language(), Total: book.Len(), Offset: arguments.Offset, Outputs: arguments.Outputs}
	count := min(max(book.Len()-arguments.Offset, 0), cmp.Or(arguments.Limit, book.Len()))
	// Decoding a cell's outputs is costly, so it stops with the first that does not fit.
	new(page.Builder).Fill(count, func(i int) string {
		read.Cells = append(read.Cells, book.Cell(arguments.Offset+i+1))
		return read.cellText(c.Audience, i)
	})
	return read, nil
}

// Text has a heading for each cell.
func (c Cells) Text(to tool.Audience) string {
	text := &page.Builder{}
	text.Linef("%s: %s, %s", termtext.Line(c.Path, 300), termtext.Count(c.Total, "cell"), termtext.Line(c.Language, 40))
	if len(c.Cells) == 0 && c.Total > 0 {
		text.Linef("No cells from %s.", to.Hint("offset", c.Offset))
	}
	if next := c.Offset + text.Fill(len(c.Cells), func(i int) string { return c.cellText(to, i) }); next < c.Total {
		text.Linef("... and %s: pass %s.", termtext.Count(c.Total-next, "more cell"), to.Hint("offset", next))
	}
	return text.String()
}

// cellText always fits an empty page, so that paging moves on. Indenting keeps a cell's text from passing for a heading.
func (c Cells) cellText(to tool.Audience, index int) string {
	cell, number, outputs := c.Cells[index], c.Offset+index+1, c.Outputs
	const room = page.Chars - 500
	const beyondAPage = "more than a reply can hold; it is in the file"
	text := fmt.Sprintf("cell %d, %s", number, cell.Type)
	if cell.Count > 0 {
		text += fmt.Sprintf(", In[%d]", cell.Count)
	}
	output := ""
	if outputs != "none" {
		output = outputsText(cell.Outputs)
	}
	if output != "" && outputs != "full" {
		output = page.CutMiddle(output, shortOutputChars, "pass "+to.Hint("outputs", "full"))
	}
	if source := termtext.Clean(cell.Source); strings.TrimSpace(source) != "" {
		text += "\n" + page.CutMiddle(page.Indent(source, "  "), room-min(len(output), 2*shortOutputChars), beyondAPage)
	}
	if output != "" {
		text += "\n" + page.CutMiddle(page.Indent(output, "> "), max(room-utf8.RuneCountInString(text), shortOutputChars), beyondAPage)
	}
	return text
}

func outputsText(outputs []notebook.Output) string {
	var parts []string
	for _, output := range outputs {
		text := strings.TrimRight(output.Text, "\n")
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
