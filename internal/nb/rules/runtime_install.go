package rules

import "strings"

var _ = register(Rule{
	Code:     "runtime_install",
	Severity: Warning,
	Summary:  "The notebook installs packages.",
	Why: "An install needs the network, changes the reader's environment, and may bring other versions each time. " +
		"The rule knows pip, uv, conda, system and npm installs on shell lines, in magics and in subprocess calls, " +
		"and the installers of R and Julia. It leaves alone a restore from a lock file, such as `uv sync`, " +
		"`renv::restore()` or `Pkg.instantiate()`. An install of only what a file declares, such as `pip install -r requirements.txt` " +
		"or `pip install -e .`, is info.",
	Example: "!pip install pandas",
	Fix:     "Declare the packages, with versions, in an environment file beside the notebook, and remove the install.",
	Check: func(n *Notebook) []Finding {
		var findings []Finding
		for _, install := range n.Installs {
			found := Finding{Problem: "Packages are installed while the notebook runs", Subject: install.Command, Cell: install.Cell, Line: install.Line}
			if install.onlyDeclared() {
				found.Problem, found.Severity = "Declared packages are installed while the notebook runs", Info
				found.Fix = "Install them before the notebook starts, if its readers can."
			}
			findings = append(findings, found)
		}
		return findings
	},
})

// onlyDeclared reports whether all that is installed comes from files of requirements, or is the project around the notebook.
func (i *Install) onlyDeclared() bool {
	for _, requirement := range i.requirements {
		if folder, _, _ := strings.Cut(requirement, "["); folder == "" || strings.Trim(folder, "./") != "" {
			return false
		}
	}
	return len(i.files)+len(i.requirements) > 0
}
