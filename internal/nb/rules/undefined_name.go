package rules

import "fmt"

var _ = register(Rule{
	Code:     "undefined_name",
	Severity: Error,
	Impact:   Fails,
	Summary:  "A name is used that no cell defines",
	Why: "The name is misspelt, or came from a cell that was since edited or deleted, so running all cells in a new kernel " +
		"raises `NameError` here. A function's globals count where it is called, and not at all if it never is. " +
		"A use in code that may not run, such as a branch or a loop's body, is only a warning. " +
		"A cell with a syntax error defines nothing, and each name that it was to define is reported once. " +
		"The rule is silent after a star import, `%run` or `exec`. Python only.",
	Example: "In [7]: total = price * quantity   # no cell defines quantity",
	Fix:     "Define or import the name in a cell above, or correct its spelling.",
	Check: func(n *Notebook) (findings []Finding) {
		reported := map[string]bool{}
		for _, missing := range n.missingNames() {
			switch {
			case missing.broken >= 0 && !reported[missing.Name]:
				reported[missing.Name] = true
				found := missing.finding(n, "Names left undefined by a syntax error", fmt.Sprintf(" (see cell %d)", n.Code[missing.broken].Number))
				found.Fix = "Correct the syntax error first."
				findings = append(findings, found)
			case missing.broken < 0 && !missing.definedElsewhere():
				findings = append(findings, missing.finding(n, "Names that no cell defines", ""))
			}
		}
		return findings
	},
})
