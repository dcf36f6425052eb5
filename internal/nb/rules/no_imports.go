package rules

import "strings"

var _ = register(Rule{
	Code:     "no_imports",
	Severity: Info,
	Summary:  "There is code and no import.",
	Why: "A notebook that imports nothing may rely on names left in the kernel by something else, and does not say what it needs. " +
		"That is fine if it uses only what the language has built in. `%run`, `%pylab`, `%%R`, R's `source` and Julia's `include` count as imports.",
	Example: "df = pd.read_csv(\"data.csv\")",
	Fix:     "If the code uses any package, import it in the first cell.",
	Check: func(n *Notebook) []Finding {
		if !hasReadableCode(n) {
			return nil
		}
		for _, cell := range n.Code {
			if len(cell.Facts.Imports) > 0 || loadsOtherCode(&cell) {
				return nil
			}
		}
		return []Finding{{Problem: "The code imports nothing"}}
	},
})

func loadsOtherCode(cell *CodeCell) bool {
	for _, magic := range cell.Facts.Magics {
		if magic.Name == "run" || magic.Name == "pylab" || magic.Name == "R" {
			return true
		}
	}
	loader := "__import__"
	switch cell.Facts.Language {
	case "r":
		if strings.Contains(cell.Source, "::") {
			return true
		}
		loader = "source"
	case "julia":
		loader = "include"
	}
	for _, call := range cell.Facts.Calls {
		// R is sometimes saved with the metadata of a Python kernel.
		if call.Name == loader || call.Name == "library" {
			return true
		}
	}
	return false
}
