package edit

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// NewFaults returns, redacted, the syntax errors and undefined names that a Python notebook gains when
// its cells, which are before, become after. Cells are numbered as in after.
func NewFaults(notebookJSON []byte, before, after []Cell) (faults []rules.Fault) {
	doc, err := ipynb.Read(notebookJSON)
	if err != nil || len(doc.Cells) != len(before) {
		return nil
	}
	if doc.GuessLanguage(); doc.Language != "python" {
		return nil
	}
	was := map[string]*ipynb.Cell{}
	for i, cell := range before {
		was[cell.ID] = &doc.Cells[i]
	}
	type use struct{ id, name string } // a syntax error has no name
	known := map[use]bool{}
	for _, fault := range rules.Prepare(doc, nil).Faults() {
		known[use{before[fault.Cell-1].ID, fault.Name}] = true
	}

	doc.Cells = make([]ipynb.Cell, len(after))
	for i, cell := range after {
		now := ipynb.Cell{Language: doc.Language}
		if old := was[cell.ID]; old != nil && old.Type == cell.Type {
			now = *old
		}
		if doc.Platform == "databricks" && strings.HasPrefix(strings.TrimSpace(now.Source), "%") {
			now.Language = doc.Language // the old first line named it
		}
		now.Number, now.Type, now.Source = i+1, cell.Type, cell.Source
		doc.Cells[i] = now
	}
	prepared := rules.Prepare(doc, nil)
	redactor := redact.New(prepared.Credentials)
	for _, fault := range prepared.Faults() {
		cell := after[fault.Cell-1]
		// A cell's first syntax error hides the faults on its other lines.
		old := known[use{cell.ID, ""}] && slices.Contains(strings.Split(was[cell.ID].Source, "\n"), lineOf(cell.Source, fault.Line))
		if !old && (fault.Name == "" || !known[use{cell.ID, fault.Name}]) {
			fault.Name, fault.Reason = redactor.Field(fault.Name), redactor.Field(fault.Reason)
			faults = append(faults, fault)
		}
	}
	return faults
}

func lineOf(source string, number int) string {
	lines := strings.Split(source, "\n")
	return lines[min(number, len(lines))-1]
}
