package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

var _ = register(Rule{
	Code:     "syntax_error",
	Severity: Error,
	Impact:   Fails,
	Summary:  "IPython cannot run a cell, under any Python from 3.9 to 3.14",
	Why: "Running all cells stops here. The first error of each cell is reported, and Python 2 is named as such. " +
		"The other rules take such a cell to define nothing. Cells in other languages, magics without their `%` in a cell of one line, " +
		"and cells tagged `raises-exception` are left alone. Python only.",
	Example: "In [3]: total = sum([1, 2",
	Fix:     "Correct the line, or make the cell Markdown if it is not code.",
	Check: func(n *Notebook) (findings []Finding) {
		for i := range n.Code {
			cell := &n.Code[i]
			fault := cell.Scope.Syntax
			if fault == nil {
				continue
			}
			found := Finding{
				Problem: "Cells with a syntax error", Subject: fmt.Sprintf("%s (cell %d, line %d)", fault.Reason, cell.Number, fault.Line),
				Cell: cell.Number, Line: fault.Line,
			}
			if fault.Python2 {
				found.Problem, found.Fix = "Cells in Python 2, which Python 3 cannot run", "Port the code to Python 3."
			}
			findings = append(findings, found)
		}
		return findings
	},
})

// settleSyntax drops the syntax errors that the notebook's setting excuses, and takes the effects
// out of the cells that keep theirs.
func settleSyntax(n *Notebook) {
	if !slices.ContainsFunc(n.Code, func(cell CodeCell) bool { return cell.Scope.Syntax != nil }) {
		return
	}
	// Sage and input transformers change the language, and extensions add magics that need no percent sign.
	transformed, extended := strings.HasPrefix(strings.ToLower(n.Kernel.Name), "sage"), false
	for i := range n.Code {
		cell := &n.Code[i]
		switch fault := cell.Scope.Syntax; {
		case fault == nil:
		case transformed, fault.BelowComments && n.Platform == "colab",
			extended && fault.Command != "" && !fault.Python2 && (fault.Command == "R" || fault.Command == strings.ToLower(fault.Command)):
			cell.Scope.Syntax = nil
		default:
			cell.Scope = scope.Cell{Syntax: fault}
		}
		transformed = transformed || strings.Contains(cell.Source, ".input_transformer")
		extended = extended || strings.Contains(cell.Source, "register_line_") || strings.Contains(cell.Source, "register_magic")
		for _, magic := range cell.Facts.Magics {
			switch extension, _, _ := strings.Cut(magic.Arguments, " "); magic.Name {
			case "load_ext", "reload_ext":
				transformed = transformed || extension == "sage" || extension == "coconut"
				extended = extended || extension != "autoreload"
			case "alias", "alias_magic", "rehashx", "autocall":
				extended = true
			}
		}
	}
}
