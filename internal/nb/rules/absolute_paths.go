package rules

var _ = register(Rule{
	Code:     "absolute_paths",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "A literal or shell line holds a path that belongs to one machine.",
	Why: "A home directory, a drive letter, a mount, a temporary directory or a hosted service's folder such as `/content` " +
		"is missing, or holds something else, on the next machine. The rule leaves alone URLs, web routes, patterns, " +
		"a suffix that is appended to a base, and what every Unix system has, such as `/dev/null` and `/bin/sh`.",
	Example: `df = pd.read_csv("/Users/me/data/sales.csv")`,
	Fix:     "Use a path relative to the notebook, or take the location from a setting or the temporary-file library.",
	Check: func(n *Notebook) []Finding {
		var findings []Finding
		for _, path := range n.Paths {
			findings = append(findings, Finding{Problem: "Paths that belong to one machine", Subject: path.Path, Cell: path.Cell, Line: path.Line})
		}
		return findings
	},
})
