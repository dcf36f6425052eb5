// Package edit changes the cells of a notebook. Resolve turns what an agent asks for into exact
// steps, and Apply makes them in a file's bytes. Neither touches a disk or a tab.
package edit

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// Cell is a cell as it really is. Its Source must not reach an agent: see Redacted.
type Cell struct {
	ID, Type, Source string

	// Credentials in the cell's outputs, one on a line: those that are recognised there, and
	// those that are hidden only because they are recognised elsewhere.
	printed, echoed string
}

// Cells reads a notebook of any format. The ids are those that package notebook gives.
func Cells(notebookJSON []byte) ([]Cell, error) {
	doc, found, err := read(notebookJSON)
	if err != nil {
		return nil, err
	}
	redactor, printed := redact.New(found), found.InOutputs()
	cells := make([]Cell, len(doc.Cells))
	for i, cell := range doc.Cells {
		cells[i] = Cell{ID: cell.ID, Type: cell.Type, Source: cell.Source}
		if len(redactor.Recurring()) > 0 {
			own := slices.DeleteFunc(printed[cell.Number], func(value string) bool { return !slices.Contains(redactor.Recurring(), value) })
			cells[i].printed, cells[i].echoed = strings.Join(own, "\n"), strings.Join(echoed(cell.Outputs, redactor), "\n")
		}
	}
	return cells, nil
}

func read(data []byte) (*ipynb.Document, rules.Credentials, error) {
	doc, err := ipynb.Read(data)
	if err != nil {
		return nil, rules.Credentials{}, ipynb.Coded(err)
	}
	found := rules.FindCredentials(doc)
	doc.DeriveIDs(redact.New(found).Text)
	return doc, found, nil
}

func echoed(outputs []ipynb.Output, redactor *redact.Redactor) (values []string) {
	var search ipynb.TextSearch
	for _, output := range outputs {
		search.Each(output, func(text string, _ int) {
			for _, match := range redactor.Hidden(text) {
				value := text[match.Start:match.End]
				if match.Kind == "" && slices.Contains(redactor.Recurring(), value) && !slices.Contains(values, value) {
					values = append(values, strings.Clone(value))
				}
			}
		})
	}
	return values
}
