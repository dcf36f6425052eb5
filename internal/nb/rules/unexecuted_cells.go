package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

var _ = register(Rule{
	Code:     "unexecuted_cells",
	Severity: Warning,
	Impact:   Differs,
	Summary:  "A code cell that holds code has neither a count nor output",
	Why: "Nothing shows that this code works, or that the results below it took it into account. " +
		"Empty cells, cells of comments and Databricks `%md` cells are left alone. " +
		"It is only info in a file with no counts at all, as after `nbstripout` or some exports.",
	Example: "In [1]: df = load()\nIn [ ]: df = df.dropna()",
	Fix:     "Run all cells and save, or delete the cells that are not needed.",
	Check: func(n *Notebook) (findings []Finding) {
		each := Finding{Problem: "Code cells with no saved run"}
		if !slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return cell.Count > 0 }) {
			each.Severity = Info
			if slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return len(cell.Outputs) > 0 }) {
				each.Problem = "Code cells with no output, in a file that keeps no execution counts to show that they ran"
				each.Fix = "Run all cells and save in a way that keeps the counts, such as `jupyter execute --inplace`."
			}
		}
		for _, cell := range n.Code {
			if cell.Facts.HasCode && cell.Count == 0 && len(cell.Outputs) == 0 && !cell.Generated && cell.Language != ipynb.Markdown {
				each.Cell, each.Line = cell.Number, firstWrittenLine(cell.Source)
				findings = append(findings, each)
			}
		}
		return findings
	},
})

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
