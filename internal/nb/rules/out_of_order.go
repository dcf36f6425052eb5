package rules

import "fmt"

var _ = register(Rule{
	Code:     "out_of_order",
	Severity: Warning,
	Impact:   Differs,
	Summary:  "Execution counts do not increase from top to bottom",
	Why: "The saved outputs came from another order of cells, or from several sessions, so a fresh run may give " +
		"others. Gaps in the counts are left alone, and a count of 0 is unknown and plays no part.",
	Example: "In [5]: total = price * 2\nIn [3]: print(total)",
	Fix:     "Restart the kernel, run all cells, and save.",
	Check: func(n *Notebook) (findings []Finding) {
		previous := 0
		for _, cell := range n.Code {
			if cell.Count == 0 {
				continue
			}
			if cell.Count <= previous {
				findings = append(findings, Finding{
					Problem: "Cells were not run from top to bottom",
					Subject: fmt.Sprintf("In[%d] is below In[%d]", cell.Count, previous),
					Cell:    cell.Number, Line: firstWrittenLine(cell.Source),
				})
			}
			previous = cell.Count
		}
		return findings
	},
})
