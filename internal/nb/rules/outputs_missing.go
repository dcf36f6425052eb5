package rules

var _ = register(Rule{
	Code:     "outputs_missing",
	Severity: Info,
	Summary:  "No code cell has saved output",
	Why:      "A new run has no results to be compared with. A notebook without code is left alone.",
	Example:  "In [ ]: df.describe()",
	Fix:      "Run all cells and save with the outputs, or keep a run copy beside the stripped one.",
	Check: func(n *Notebook) []Finding {
		hasCode := false
		for _, cell := range n.Code {
			if len(cell.Outputs) > 0 {
				return nil
			}
			hasCode = hasCode || cell.Facts.HasCode
		}
		if !hasCode {
			return nil
		}
		return []Finding{{Problem: "No code cell has saved output"}}
	},
})
