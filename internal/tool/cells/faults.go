package cells

import (
	"fmt"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// writeFaults gives a line to the syntax errors that an edit brought in, and one to the undefined names.
func writeFaults(text *page.Builder, faults []rules.Fault) {
	const listChars = 400
	var broken, names []string
	for _, fault := range faults {
		if fault.Name == "" {
			broken = append(broken, fmt.Sprintf("%s (cell %d, line %d)", fault.Reason, fault.Cell, fault.Line))
		} else {
			names = append(names, fmt.Sprintf("`%s` (cell %d, line %d)", termtext.Line(fault.Name, 80), fault.Cell, fault.Line))
		}
	}
	if len(broken) > 0 {
		text.Line("New syntax error: " + page.JoinUpTo(broken, len(broken), listChars))
	}
	if len(names) > 0 {
		text.Line("Now undefined in a run from the top, though a live kernel may hold it: " + page.JoinUpTo(names, len(names), listChars))
	}
}
