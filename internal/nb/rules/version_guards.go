package rules

import (
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/flow"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// asksVersion reports whether a test of what is installed governs a line: a condition around it,
// or one above it in its function, which may have returned.
func (n *Notebook) asksVersion(cell *CodeCell, line int) bool {
	from := line
	for _, g := range n.guardsAt(cell, line) {
		if g.keyword == "def" {
			from = g.from
		}
	}
	return slices.ContainsFunc(n.guarded.guards, func(g *guard) bool {
		if g.keyword != "if" || g.from > line || g.to < from {
			return false
		}
		if g.onVersion == nil {
			g.onVersion = new(slices.ContainsFunc(g.names, func(name string) bool { return isAboutVersion(name) || n.isVersionFlag(name) }))
		}
		return *g.onVersion
	})
}

func isAboutVersion(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "version") && !strings.Contains(name, "nversion") || // a conversion is none
		strings.HasPrefix(name, "python") && strings.HasSuffix(name, "version") ||
		wordListed(" hasattr getattr dir find_spec available type_checking py2 py3 is_py2 is_py3 ", name)
}

// isVersionFlag reports whether a variable keeps the answer to such a test: old = sys.version_info < (3, 12).
func (n *Notebook) isVersionFlag(name string) bool {
	if n.versionFlags == nil {
		n.versionFlags = map[string]bool{}
		for i := range n.Code {
			source := n.Code[i].Source
			if !mentionsVersion(source) {
				continue
			}
			for line := range strings.Lines(source) {
				if target, value, _ := strings.Cut(line, "="); mentionsVersion(value) {
					n.versionFlags[strings.TrimSpace(target)] = true
				}
			}
		}
	}
	return n.versionFlags[name]
}

func mentionsVersion(code string) bool {
	return strings.Contains(code, "version_info") || strings.Contains(code, "__version__") || strings.Contains(code, "hasattr(")
}

// dropVersionGuarded takes out the builtins of Python 2 that only Python 2 would read.
func (n *Notebook) dropVersionGuarded(missing []missingName) []missingName {
	portable := sync.OnceValue(func() bool {
		return slices.ContainsFunc(n.Code, func(cell CodeCell) bool {
			return strings.Contains(cell.Source, "version_info") || strings.Contains(cell.Source, "PY2") || strings.Contains(cell.Source, "PY3")
		})
	})
	return slices.DeleteFunc(missing, func(m missingName) bool {
		if m.Certainty == flow.Sure || !scope.SuppliedByPython2(m.Name) {
			return false
		}
		// A read in a function has the line of the call, so its own guards are not known.
		return m.Via != "" && portable() || n.asksVersion(&n.Code[m.cell], int(m.Line))
	})
}
