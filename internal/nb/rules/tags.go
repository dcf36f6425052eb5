package rules

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// isSkipped reports whether a tag has nbclient, nbval and replay pass over the cell.
func (c *CodeCell) isSkipped() bool {
	return slices.Contains(c.Tags, "skip-execution") || slices.Contains(c.Tags, "nbval-skip")
}

// mayFail reports whether a tag keeps a failure of the cell from ending a run.
func (c *CodeCell) mayFail() bool {
	return c.isSkipped() || slices.Contains(c.Tags, "raises-exception") || slices.Contains(c.Tags, "nbval-raises-exception")
}

// doubtEffects makes what a skipped cell does conditional, since Run All in an editor does run it.
func (c *CodeCell) doubtEffects() {
	for i := range c.Scope.Effects {
		c.Scope.Effects[i].Flags |= scope.Conditional
	}
}

// Run returns what Check finds, but for what the tags of its cell excuse.
func (r *Rule) Run(n *Notebook) []Finding {
	findings := r.Check(n)
	if len(n.tagged) == 0 || r.Code == "secret" {
		return findings
	}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		cell := n.tagged[f.Cell]
		return cell != nil && (cell.isSkipped() || r.Impact == Fails)
	})
}
