package rules

import "fmt"

var _ = register(Rule{
	Code:     "nonstandard_format",
	Severity: Info,
	Summary:  "The file was read in spite of a defect",
	Why: "The audit reads past a byte order mark, `NaN`, stray, missing or repeated keys, odd cell ids, contradictory " +
		"languages and a newer format number. Stricter tools may refuse the file. Windows line endings are no defect.",
	Example: `"metadata": {"score": NaN}`,
	Fix:     "Save the file as UTF-8, then open and save it in Jupyter; correct in a text editor whatever is left.",
	Check: func(n *Notebook) (findings []Finding) {
		for _, defect := range n.Defects {
			subject := defect.Detail
			if defect.Others > 0 {
				subject += fmt.Sprintf(" (%d cells)", defect.Others+1)
			}
			findings = append(findings, Finding{
				Problem: "The file departs from the notebook format", Subject: subject,
				Cell: defect.Cell, Line: min(defect.Cell, 1), Offset: defect.Offset,
			})
		}
		return findings
	},
})
