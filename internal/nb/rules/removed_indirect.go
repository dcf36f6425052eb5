package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/removed"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// localImport is an import that binds no global.
type localImport struct {
	path string
	line int
}

// noteImport keeps the imports whose names the walk of globals cannot follow.
func (f *removedFinder) noteImport(imported facts.Import) {
	for _, binding := range imported.Binds {
		switch {
		case f.root.Find(binding.Path) == nil || f.cell.Scope.Malformed || len(f.local) == maxOnLine:
		case binding.Name == "*":
			f.star = f.root.Find(binding.Path)
		case !isGlobalImport(f.cell.Scope.Effects, binding.Name):
			f.local = append(f.local, localImport{binding.Path, imported.Line})
		}
	}
}

// isGlobalImport looks at so few effects that time stays linear, and takes a longer cell's imports for global.
func isGlobalImport(effects []scope.Effect, name string) bool {
	const mostEffects = 1000
	for i := range effects {
		if i == mostEffects || effects[i].Is(scope.Imported) && effects[i].Name == name {
			return true
		}
	}
	return false
}

// readLocalImports checks what a function calls through its own imports.
func (f *removedFinder) readLocalImports(n *Notebook) {
	for _, imported := range f.local {
		end := 0
		for _, g := range n.guardsAt(f.cell, imported.line) {
			if g.keyword == "def" {
				end = g.to
			}
		}
		if f.root.Find(imported.path).Removed != nil {
			continue // reported at the import
		}
		for i := range f.cell.Facts.Calls {
			call := &f.cell.Facts.Calls[i]
			if !call.Imported || call.Line < imported.line || call.Line > end || !isWithin(call.Name, imported.path) {
				continue
			}
			if node := f.root.Find(call.Name); node != nil && node.Removed != nil {
				f.report(node.Removed, call.Line)
			} else if node != nil {
				f.readArguments(node, call.Line)
			}
		}
	}
	f.local = f.local[:0]
}

// readStarImport checks the names that nothing binds, if one star import is all that could.
func (f *removedFinder) readStarImport(n *Notebook) {
	if f.star == nil {
		return
	}
	before, opens := len(f.uses), 0
	var read func([]scope.Effect)
	read = func(effects []scope.Effect) {
		for i := range effects {
			switch effect := &effects[i]; {
			case effect.Kind == scope.Open:
				opens++
			case effect.Body != nil:
				read(effect.Body.Effects)
			case effect.Kind == scope.Use && !effect.Is(scope.Guarded):
				node := f.star.Child(effect.Name)
				if node == nil || node.Removed == nil || scope.Supplied(effect.Name, n.Host) || scope.SuppliedByPython2(effect.Name) {
					continue
				}
				if _, bound := f.meanings[effect.Name]; !bound {
					f.report(node.Removed, int(effect.Line))
				}
			}
		}
	}
	for i := range n.Code {
		f.cell = &n.Code[i]
		read(f.cell.Scope.Effects)
	}
	if opens != 1 {
		f.uses = f.uses[:before]
	}
}

// readPatches takes setattr on a module to put back whatever is gone from it.
func (f *removedFinder) readPatches(n *Notebook) {
	patched := map[*removed.Node]bool{}
	for i := 0; len(f.uses) > 0 && i < len(n.Code); i++ {
		for j := range n.Code[i].Facts.Calls {
			if call := &n.Code[i].Facts.Calls[j]; call.Name == "setattr" && len(call.Arguments) > 0 && call.Arguments[0].Kind == facts.Name {
				head, rest, dotted := strings.Cut(call.Arguments[0].Text, ".")
				node := f.meanings[head].node
				if dotted {
					node = node.Find(rest)
				}
				patched[node] = node != nil
			}
		}
	}
	f.uses = slices.DeleteFunc(f.uses, func(use removedUse) bool {
		return len(patched) > 0 && patched[f.root.Find(use.entry.Path[:max(strings.LastIndexByte(use.entry.Path, '.'), 0)])]
	})
}
