package nbfile

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// Display is a saved output that holds an image or a chart.
type Display struct {
	Cell, Count int
	Bundle      []byte // by MIME type, as a kernel sends it; not redacted
}

var pictureType = regexp.MustCompile(`^(image/|application/vnd\.(plotly|vega|vegalite)\.)`)

// Displays returns the pictures of the cell with a number from 1, or of all cells for 0.
func Displays(notebookJSON []byte, cell int) ([]Display, error) {
	doc, err := ipynb.Read(notebookJSON)
	if err != nil {
		return nil, ipynb.Coded(err)
	}
	cells := doc.Cells
	if cell < 0 || cell > len(cells) {
		return nil, fault.New(fault.NotFound, "There is no cell %d: the notebook has %s. Give a cell's number from nb_read.", cell, termtext.Count(len(cells), "cell"))
	} else if cell > 0 {
		cells = cells[cell-1 : cell]
	}
	var displays []Display
	for _, c := range cells {
		for _, output := range c.Outputs {
			if output.Type == ipynb.Stream || output.Type == ipynb.Error {
				continue
			}
			if bundle := output.Bundle(); hasPicture(bundle) {
				displays = append(displays, Display{c.Number, c.Count, joinMembers(bundle)})
			}
		}
	}
	return displays, nil
}

// hasPicture also knows the pages that Altair and Plotly put a chart in.
func hasPicture(bundle map[string]json.RawMessage) bool {
	page := bundle["text/html"]
	return slices.ContainsFunc(slices.Collect(maps.Keys(bundle)), pictureType.MatchString) ||
		bytes.Contains(page, []byte("vegaEmbed")) || bytes.Contains(page, []byte("Plotly.newPlot("))
}

// joinMembers leaves out a value that only Python's JSON allows, such as one with NaN, and keeps the others.
func joinMembers(bundle map[string]json.RawMessage) []byte {
	maps.DeleteFunc(bundle, func(_ string, value json.RawMessage) bool { return !json.Valid(value) })
	joined, _ := json.Marshal(bundle)
	return joined
}
