package notebook

import "github.com/kerneltap/kerneltap/internal/base/termtext"

// Cell is one cell, as text.
type Cell struct {
	Type    string // "code", "markdown" or "raw"
	Source  string
	Count   int // the n of In[n]; 0 when unknown
	Outputs []Output
	// ID is the cell's id in the file. A cell without a valid one of its own gets one that is
	// derived from its text, and so changes with it.
	ID string
}

// Output is a saved output, as text.
type Output struct {
	Type      string   // "stream", "display_data", "execute_result" or "error"
	Text      string   // without terminal escapes; never an image's data
	MIMETypes []string // the forms that a display or result was saved in
}

// Len returns the number of cells.
func (n *Notebook) Len() int {
	return len(n.document.Cells)
}

// Cell decodes the cell with a number from 1 to Len. It panics for any other.
func (n *Notebook) Cell(number int) Cell {
	if !n.hasIDs {
		n.document.DeriveIDs(n.redact)
		n.hasIDs = true
	}
	stored := &n.document.Cells[number-1]
	cell := Cell{ID: stored.ID, Type: stored.Type, Source: n.redact(stored.Source), Count: stored.Count}
	for _, output := range stored.Outputs {
		text := n.redact(termtext.Clean(output.Text()))
		cell.Outputs = append(cell.Outputs, Output{Type: output.Type, Text: text, MIMETypes: output.MIMETypes()})
	}
	return cell
}
