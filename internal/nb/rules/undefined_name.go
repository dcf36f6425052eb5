package rules

var _ = register(Rule{
	Code:     "undefined_name",
	Severity: Error,
	Impact:   Fails,
	Summary:  "A name is used that no cell defines",
	Why: "The name is misspelt, or came from a cell that was since edited or deleted, so running all cells in a new kernel " +
		"raises `NameError` here. A function's globals count where it is called, and not at all if it never is. " +
		"A use in code that may not run, such as a branch or a loop's body, is only a warning. " +
		"The rule is silent after a star import, `%run`, `exec` or a cell that does not parse. Python only.",
	Example: "In [7]: total = price * quantity   # no cell defines quantity",
	Fix:     "Define or import the name in a cell above, or correct its spelling.",
	Check: func(n *Notebook) (findings []Finding) {
		for _, missing := range n.missingNames() {
			if !missing.definedElsewhere() {
				findings = append(findings, missing.finding(n, "Names that no cell defines", ""))
			}
		}
		return findings
	},
})
