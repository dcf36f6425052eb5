package replay

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

const maxWrites = 20

// Describe returns all that a replay would run, and the writes that can be seen in it, for the user to approve. It is not redacted.
func (n *Notebook) Describe(launcher Launcher) string {
	cells := n.Runnable()
	prepared := rules.Prepare(n.document, nil)
	defer prepared.Release()
	writes := slices.DeleteFunc(rules.Writes(prepared), func(write rules.Write) bool {
		return !slices.ContainsFunc(cells, func(c *ipynb.Cell) bool { return c.Number == write.Cell })
	})
	var text strings.Builder
	if len(writes) == 0 {
		text.WriteString("# No write can be seen in the code, but any function that it calls may write.\n")
	} else {
		text.WriteString("# These writes can be seen in the code, and there may be others:\n")
	}
	for _, write := range writes[:min(len(writes), maxWrites)] {
		fmt.Fprintf(&text, "#   cell %d: %s\n", write.Cell, termtext.Line(write.What, 200))
	}
	if len(writes) > maxWrites {
		fmt.Fprintf(&text, "#   and %d more\n", len(writes)-maxWrites)
	}
	text.WriteString("\n# --- the kernel ---\n" + launcher.Description)
	for _, c := range cells {
		fmt.Fprintf(&text, "\n\n# --- cell %d ---\n%s", c.Number, c.Source)
	}
	return text.String()
}
