package rules

import (
	"fmt"

	"github.com/kerneltap/kerneltap/internal/nb/flow"
)

var _ = register(Rule{
	Code:     "used_before_defined",
	Severity: Error,
	Impact:   Fails,
	Summary:  "A name is used above the first cell that defines it, or after it is deleted",
	Why: "The cell worked because the cells were run in another order. From top to bottom it raises `NameError`. " +
		"A function may use a name that is defined below it, as long as that is above the call. " +
		"A use in code that may not run, such as a branch or a loop's body, is only a warning. " +
		"The rule is silent after a star import, `%run` or `exec`. Python only.",
	Example: "In [2]: total = price * 2\nIn [1]: price = 10",
	Fix:     "Move the definition above the first use, or the `del` below the last.",
	Check: func(n *Notebook) (findings []Finding) {
		for _, missing := range n.missingNames() {
			if missing.definedElsewhere() && missing.broken < 0 && !missing.mayRunLater() {
				findings = append(findings, missing.finding(n, "Names that are not defined when their cell runs", " ("+missing.whereElse(n)+")"))
			}
		}
		return findings
	},
})

// mayRunLater holds for a lambda, which may run after a later cell, and for a function in a loop,
// which may run after a later line of its own cell.
func (m *missingName) mayRunLater() bool {
	return m.Postponed || m.Via != "" && m.Certainty != flow.Sure && m.later != nil && m.later.Cell == m.cell
}

func (m *missingName) whereElse(n *Notebook) string {
	place := func(write *flow.Write) string {
		if write.Cell == m.cell {
			return fmt.Sprintf("on its line %d", write.Line)
		}
		return fmt.Sprintf("in cell %d", n.Code[write.Cell].Number)
	}
	switch {
	case m.deletion != nil:
		return "deleted " + place(m.deletion)
	case m.later != nil:
		return "defined " + place(m.later)
	}
	return fmt.Sprintf("not defined above, perhaps in cell %d", n.Code[m.laterOpen].Number)
}
