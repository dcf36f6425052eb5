package rules

import (
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/flow"
)

var _ = register(Rule{
	Code:     "stale_output",
	Severity: Warning,
	Impact:   Differs,
	Summary:  "A cell's count is lower than that of a cell whose value it reads",
	Why: "The cell above ran again later, so this cell's result did not come from the value that is now defined there. " +
		"Imports, functions and classes that were run again are left alone, since they seldom change, but the " +
		"variables that a called function reads do count. Python only.",
	Example: "In [9]: rate = 0.05\nIn [4]: print(price * rate)",
	Fix:     "Run the cell again and those that depend on it, which `kerneltap graph --cell` lists, or restart and run all cells.",
	Check: func(n *Notebook) (findings []Finding) {
		highest := 0
		for i, cell := range n.Code {
			if highest = max(highest, cell.Count); cell.Count > 0 && cell.Count < highest && n.Flow() != nil {
				findings = append(findings, staleReads(n, cell, n.Flow()[i].Reads)...)
			}
		}
		return findings
	},
})

// mayBeRemade reports whether a broken cell above the reader may have made the value when it last
// ran, as one in Python 2 did.
func mayBeRemade(n *Notebook, maker, reader int, name string) bool {
	for _, broken := range [...][]int{n.names.meant[name], n.names.meant["*"]} {
		if next, _ := slices.BinarySearch(broken, maker); next < len(broken) && n.Code[broken[next]].Number < reader {
			return true
		}
	}
	return false
}

// staleReads reports one read for each cell that ran later.
func staleReads(n *Notebook, cell CodeCell, reads []flow.Read) (findings []Finding) {
	reported := map[int]bool{}
	for i := range reads {
		read := &reads[i]
		source := read.Source
		if source == nil || source.Definition == nil || source.Imported || source.Code || read.Obscured || read.Certainty == flow.Possible {
			continue
		}
		for _, write := range [...]*flow.Write{source.Definition, source} {
			if maker := n.Code[write.Cell]; maker.Count > cell.Count && write.Certainty != flow.Possible && !mayBeRemade(n, write.Cell, cell.Number, read.Name) {
				if !reported[write.Cell] {
					findings = append(findings, Finding{
						Problem: "Cells ran before the values that they read were last made",
						Subject: fmt.Sprintf("`%s` in cell %d%s (In[%d], but made in cell %d at In[%d])",
							read.Name, cell.Number, through(read), cell.Count, maker.Number, maker.Count),
						Cell: cell.Number, Line: int(read.Line),
					})
				}
				reported[write.Cell] = true
				break
			}
		}
	}
	return findings
}
