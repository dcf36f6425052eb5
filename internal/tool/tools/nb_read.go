package tools

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/notebook"
)

// ReadNotebook shows a saved notebook's cells.
var ReadNotebook = offlineTool[readArguments]{
	Tool: Tool{
		Name: "nb_read", Title: "Read a notebook", ReadOnly: true,
		Description: "Read a saved .ipynb as text, cell by cell, without its JSON or base64.",
	},
	run: readNotebook,
}.define()

type readArguments struct {
	Path    string `json:"path" required:"yes" help:"A notebook in the workspace"`
	Offset  int    `json:"offset" help:"Cells to skip"`
	Limit   int    `json:"limit" min:"1" help:"Cells to show; default: as many as fit"`
	Outputs string `json:"outputs" enum:"none,short,full" help:"Default: short"`
}

const shortOutputChars = 400

func readNotebook(s *Session, opener *nbfile.Opener, arguments readArguments) (Result, error) {
	file, err := opener.Open(arguments.Path, nil)
	if err != nil {
		return Result{}, err
	}
	book, text := file.Notebook, &page{}
	text.linef("%s: %s, %s", termtext.Line(file.Path, 300), termtext.Count(book.Len(), "cell"), termtext.Line(book.Language(), 40))
	count := max(book.Len()-arguments.Offset, 0)
	if arguments.Limit > 0 {
		count = min(count, arguments.Limit)
	}
	if count == 0 && book.Len() > 0 {
		text.linef("No cells from %s.", s.hint("offset", arguments.Offset))
	}
	next := arguments.Offset + text.fill(count, func(i int) string {
		number := arguments.Offset + i + 1
		return s.cellText(book.Cell(number), number, arguments.Outputs)
	})
	if next < book.Len() {
		text.linef("... and %s: pass %s.", termtext.Count(book.Len()-next, "more cell"), s.hint("offset", next))
	}
	return Result{Text: text.String()}, nil
}

// cellText always fits an empty page, so that paging moves on. Indenting keeps a cell's text from passing for a heading.
func (s *Session) cellText(cell notebook.Cell, number int, outputs string) string {
	const room = pageChars - 500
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
		output = cutMiddle(output, shortOutputChars, "pass "+s.hint("outputs", "full"))
	}
	if source := termtext.Clean(cell.Source); strings.TrimSpace(source) != "" {
		text += "\n" + cutMiddle(indent(source, "  "), room-min(len(output), 2*shortOutputChars), beyondAPage)
	}
	if output != "" {
		text += "\n" + cutMiddle(indent(output, "> "), max(room-utf8.RuneCountInString(text), shortOutputChars), beyondAPage)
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
