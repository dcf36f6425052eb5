package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/flow"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// names is what running the code cells from top to bottom does. It is worked out when first needed.
type names struct {
	steps   []flow.Step
	missing []missingName
	meant   map[string][]int // the cells with a syntax error that seem meant to define a name
}

// missingName is a read that finds nothing. Cells are indexes in Notebook.Code.
type missingName struct {
	*flow.Read
	cell int
	// At most one of these explains it.
	deletion, later *flow.Write
	laterOpen       int // a cell that may define anything; -1 if there is none
	// broken is a cell above that was meant to define it, but has a syntax error; -1 if there is none.
	broken int
}

// Flow returns a step for each of Code, or nil if the notebook is not Python.
func (n *Notebook) Flow() []flow.Step {
	if n.names.steps == nil && n.Language == "python" {
		cells := n.memory.scopes.Take(len(n.Code))
		for i := range n.Code {
			cells[i] = n.Code[i].Scope
		}
		// Format 3 keeps no version, and is from the time of Python 2.
		python2 := n.Format < 4 || strings.HasPrefix(n.Kernel.Version, "2") || n.Kernel.Name == "python2"
		n.names.steps = n.memory.flow.Trace(cells, func(name string) bool {
			return scope.Supplied(name, n.Host) || python2 && scope.SuppliedByPython2(name)
		})
		n.names.missing, n.names.meant = findMissing(n.Code, n.names.steps)
		n.names.missing = n.dropVersionGuarded(n.names.missing)
		if python2 && len(n.names.missing) > 0 {
			leaked := leakedByPython2(n.Code)
			n.names.missing = slices.DeleteFunc(n.names.missing, func(m missingName) bool { return m.deletion == nil && leaked[m.Name] })
		}
	}
	return n.names.steps
}

func (n *Notebook) missingNames() []missingName {
	n.Flow()
	return n.names.missing
}

// leakedByPython2 returns what may be the variables of list comprehensions, which Python 2 leaves defined.
func leakedByPython2(code []CodeCell) map[string]bool {
	leaked := map[string]bool{}
	for _, cell := range code {
		for _, clause := range strings.Split(cell.Source, " for ")[1:] {
			targets, _, found := strings.Cut(clause, " in ")
			if !found || strings.Contains(targets, "\n") {
				continue
			}
			for name := range strings.FieldsFuncSeq(targets, func(r rune) bool { return strings.ContainsRune(" ,()", r) }) {
				leaked[name] = true
			}
		}
	}
	return leaked
}

// findMissing lists each name once for a cell, by its surest read.
func findMissing(code []CodeCell, steps []flow.Step) (missing []missingName, meant map[string][]int) {
	waiting := map[string][]int{} // positions in missing, of names that no later cell has defined yet
	explained := 0                // those before it have a laterOpen
	meant = map[string][]int{}
	for i := range steps {
		step := &steps[i]
		if fault := code[i].Scope.Syntax; fault != nil {
			for _, name := range fault.Names {
				meant[name] = append(meant[name], i)
			}
		}
		for j := range step.Reads {
			read := &step.Reads[j]
			if !read.Missing || read.Certainty == flow.Possible || code[i].mayFail() {
				continue
			}
			found := missingName{Read: read, cell: i, deletion: read.Source, laterOpen: -1, broken: -1}
			for _, broken := range [...][]int{meant["*"], meant[read.Name]} {
				if len(broken) > 0 {
					found.broken = broken[len(broken)-1]
				}
			}
			if same := waiting[read.Name]; len(same) == 0 || missing[same[len(same)-1]].cell != i {
				waiting[read.Name], missing = append(same, len(missing)), append(missing, found)
			} else if earlier := &missing[same[len(same)-1]]; read.Certainty < earlier.Certainty {
				*earlier = found
			}
		}
		for ; step.Open != "" && explained < len(missing); explained++ {
			missing[explained].laterOpen = i
		}
		for _, write := range step.Writes {
			if len(waiting) > 0 && write.Kind == scope.Define {
				for _, position := range waiting[write.Name] {
					missing[position].later = write
				}
				delete(waiting, write.Name)
			}
		}
	}
	return missing, meant
}

// definedElsewhere tells used_before_defined from undefined_name.
func (m *missingName) definedElsewhere() bool {
	return m.deletion != nil || m.later != nil || m.laterOpen >= 0
}

// finding is an error if the cell must fail, and else a warning.
func (m *missingName) finding(n *Notebook, problem, explanation string) Finding {
	found := Finding{Problem: problem, Cell: n.Code[m.cell].Number, Line: int(m.Line)}
	found.Subject = fmt.Sprintf("`%s` in cell %d%s%s", m.Name, found.Cell, through(m.Read), explanation)
	if m.Certainty != flow.Sure {
		found.Problem, found.Severity = problem+", in code that may not run", Warning
	}
	return found
}

func through(read *flow.Read) string {
	if read.Via == "" {
		return ""
	}
	return " through `" + read.Via + "`"
}
