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
		"It is only info in a file that drops counts, as after `nbstripout` or in some exports from Colab and Kaggle.",
	Example: "In [1]: df = load()\nIn [ ]: df = df.dropna()",
	Fix:     "Run all cells and save, or delete the cells that are not needed.",
	Check: func(n *Notebook) (findings []Finding) {
		each := Finding{Problem: "Code cells with no saved run"}
		if !slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return cell.Count > 0 }) {
			each.Severity = Info
			if slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return len(cell.Outputs) > 0 }) {
				each.Problem = "Code cells with no output, in a file that keeps no execution counts to show that they ran"
				each.Fix = keepCounts
			}
		} else if dropsCounts(n) {
			each.Severity = Info
			each.Problem = "Code cells with no output, in a file that keeps only some execution counts"
			each.Fix = keepCounts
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

const keepCounts = "Run all cells and save in a way that keeps the counts, such as `jupyter execute --inplace`."

// dropsCounts reports whether cells that ran have lost their counts: several have output and none, or the
// file is one in which Colab kept a count only beside an output. One such cell may have been running at the save.
func dropsCounts(n *Notebook) bool {
	uncounted, gap, countBelowGap, countAlone := 0, false, false, false
	for i := range n.Code {
		switch cell := &n.Code[i]; {
		case cell.Count > 0:
			countBelowGap, countAlone = gap, countAlone || len(cell.Outputs) == 0
		case len(cell.Outputs) > 0:
			uncounted++
		default:
			gap = gap || cell.Facts.HasCode
		}
	}
	return uncounted > 1 || n.Platform == "colab" && countBelowGap && !countAlone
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
