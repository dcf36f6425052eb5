package rules

var _ = register(Rule{
	Code:     "runtime_install",
	Severity: Warning,
	Summary:  "The notebook installs packages.",
	Why: "An install needs the network, changes the reader's environment, and may bring other versions each time. " +
		"The rule knows pip, uv, conda, system and npm installs on shell lines, in magics and in subprocess calls, " +
		"and the installers of R and Julia. It leaves alone a restore from a lock file, such as `uv sync`, " +
		"`renv::restore()` or `Pkg.instantiate()`.",
	Example: "!pip install pandas",
	Fix:     "Declare the packages, with versions, in an environment file beside the notebook, and remove the install.",
	Check: func(n *Notebook) []Finding {
		var findings []Finding
		for _, install := range n.Installs {
			findings = append(findings, Finding{
				Problem: "Packages are installed while the notebook runs", Subject: install.Command, Cell: install.Cell, Line: install.Line,
			})
		}
		return findings
	},
})
