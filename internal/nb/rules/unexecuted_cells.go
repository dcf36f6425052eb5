package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

var _ = register(Rule{
	Code:     "unexecuted_cells",
	Severity: Warning,
	Summary:  "A code cell that holds code has neither a count nor output",
	Why: "Nothing shows that this code works, or that the results below it took it into account. " +
		"Empty cells, cells of comments and Databricks `%md` cells are left alone.",
	Example: "In [1]: df = load()\nIn [ ]: df = df.dropna()",
	Fix:     "Run all cells and save, or delete the cells that are not needed. If outputs are stripped on purpose, ignore this rule.",
	Check: func(n *Notebook) (findings []Finding) {
		problem, fix := "Code cells with no saved run", ""
		if lostItsCounts(n) {
			problem = "Code cells with no output, in a file that keeps no execution counts to show that they ran"
			fix = "Run all cells and save in a way that keeps the counts, such as `jupyter execute --inplace`, or ignore this rule."
		}
		for _, cell := range n.Code {
			if cell.Facts.HasCode && cell.Count == 0 && len(cell.Outputs) == 0 && !cell.Generated && cell.Language != ipynb.Markdown {
				findings = append(findings, Finding{Problem: problem, Fix: fix, Cell: cell.Number, Line: firstWrittenLine(cell.Source)})
			}
		}
		return findings
	},
})

// lostItsCounts is true of exports from Colab and Databricks that have outputs and no count at all.
func lostItsCounts(n *Notebook) bool {
	return !slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return cell.Count > 0 }) &&
		slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return len(cell.Outputs) > 0 })
}

// firstWrittenLine is the line that stands for a whole cell: its first that is neither blank nor a comment.
func firstWrittenLine(source string) int {
	number, first := 0, 0
	for line := range strings.Lines(source) {
		number++
		line = strings.TrimSpace(line)
		// A comment that silences a finding must stay on that finding's line.
		if line != "" && (line[0] != '#' || strings.Contains(line, "kerneltap:")) {
			return number
		}
		if line != "" && first == 0 {
			first = number
		}
	}
	return max(first, 1)
}
