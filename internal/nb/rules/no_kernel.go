package rules

var _ = register(Rule{
	Code:     "no_kernel",
	Severity: Warning,
	Summary:  "The metadata names no kernel or language",
	Why:      "Whoever runs the notebook has to guess its kernel. The audit reads it as Python, unless its code is plainly R or Julia.",
	Example:  `"metadata": {}`,
	Fix:      "Open the notebook, choose its kernel, and save it.",
	Check: func(n *Notebook) []Finding {
		if n.Kernel.Name != "" || n.Kernel.Language != "" {
			return nil
		}
		return []Finding{{Problem: "The metadata names no kernel or language"}}
	},
})
