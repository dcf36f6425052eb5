// Package notebook reads saved Jupyter notebooks, and finds what will stop them from being
// reproduced. It never runs a cell, and needs no kernel, network or Python.
//
// Reading is lenient: formats 2 to 4 in any ordinary encoding, with harmless defects
// reported as an issue. Credentials are redacted in all text that the package returns.
//
// The exported API is stable: a program written against it keeps working in later releases.
package notebook

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// The reasons that Parse fails, for errors.Is. The error's own text names the cause and the fix.
var (
	ErrNotNotebook = ipynb.ErrNotNotebook
	ErrInvalidJSON = ipynb.ErrInvalidJSON
	ErrTooLarge    = ipynb.ErrTooLarge
)

// Notebook is a parsed file. It is not safe for concurrent use.
type Notebook struct {
	document *ipynb.Document
	lines    map[int][]string // the redacted source of the cells that were asked for
	redactor *redact.Redactor // made when first needed
	hasIDs   bool
}

// Parse reads a notebook. The Notebook refers to data, which must not change while it is in use.
func Parse(data []byte) (*Notebook, error) {
	document, err := ipynb.Read(data)
	if err != nil {
		return nil, err
	}
	document.GuessLanguage()
	return &Notebook{document: document, lines: map[int][]string{}}, nil
}

// Language returns the notebook's language in lower case. If it names none, that is
// "python" unless the code is plainly R or Julia.
func (n *Notebook) Language() string {
	return secrets.Redact(n.document.Language)
}

// Region returns where a Location is in the file itself.
func (n *Notebook) Region(location Location) (Region, bool) {
	region, found := n.document.Region(location.Cell, location.Line)
	if location.offset > 0 {
		region, found = n.document.RegionAt(location.offset)
	}
	return Region(region), found
}

// SourceLine returns the line of source at a Location, or "" if it has none.
func (n *Notebook) SourceLine(location Location) string {
	if location.Cell < 1 || location.Cell > n.Len() || location.offset > 0 {
		return ""
	}
	lines, split := n.lines[location.Cell]
	if !split {
		// A credential can span lines, so the cell is redacted whole.
		lines = strings.Split(n.redact(n.document.Cells[location.Cell-1].Source), "\n")
		n.lines[location.Cell] = lines
	}
	if location.Line < 1 || location.Line > len(lines) {
		return ""
	}
	return lines[location.Line-1]
}

func (n *Notebook) redact(text string) string {
	if n.redactor == nil {
		n.redactor = redact.New(rules.FindCredentials(n.document))
	}
	return n.redactor.Text(text)
}
