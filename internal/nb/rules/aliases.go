package rules

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// maxAliasPath keeps a chain of rebindings from growing a path without end.
const maxAliasPath = 200

// aliases says what the names bound so far stand for.
type aliases struct {
	paths map[string]string // "" for a name that the notebook has bound to something of its own
}

// resolveAliases rewrites the names of calls as the libraries spell them, so that np.random.seed
// and rnd.seed both become numpy.random.seed. A name means what it was last bound to above. If
// nothing above binds it, it means what it is first imported as below, as it does in a
// function's body or in a notebook that is run out of order.
func resolveAliases(n *Notebook) {
	languages := map[string]*aliases{}
	for _, cell := range slices.Backward(n.Code) {
		known := languages[cell.Facts.Language]
		if known == nil {
			known = &aliases{paths: map[string]string{}}
			languages[cell.Facts.Language] = known
		}
		for _, imported := range slices.Backward(cell.Facts.Imports) {
			known.bindImport(imported.Binds)
		}
		for _, magic := range cell.Facts.Magics {
			if magic.Name == "pylab" {
				known.bindImport(pylabBindings)
			}
		}
	}
	for i := range n.Code {
		cell := &n.Code[i].Facts
		languages[cell.Language].resolveCell(cell)
	}
}

// resolveCell takes a cell's calls and bindings in the order of their lines. Within one line,
// imports come before the calls and assignments after them.
func (a *aliases) resolveCell(cell *facts.Cell) {
	imports, definitions, assignments := cell.Imports, cell.Definitions, cell.Assignments
	bindUpTo := func(line int) {
		for {
			next, take := line+1, 0
			if len(imports) > 0 && imports[0].Line < next {
				next, take = imports[0].Line, 1
			}
			if len(definitions) > 0 && definitions[0].Line < next {
				next, take = definitions[0].Line, 2
			}
			if len(assignments) > 0 && assignments[0].Line < min(next, line) {
				take = 3
			}
			switch take {
			case 1:
				a.bindImport(imports[0].Binds)
				imports = imports[1:]
			case 2:
				a.paths[definitions[0].Name] = ""
				definitions = definitions[1:]
			case 3:
				a.assign(&assignments[0])
				assignments = assignments[1:]
			default:
				return
			}
		}
	}
	for i := range cell.Calls {
		call := &cell.Calls[i]
		bindUpTo(call.Line)
		if path, ok := a.resolve(call.Name); ok {
			call.Name, call.Imported = path, true
		}
	}
	bindUpTo(1 << 30)
}

func (a *aliases) bindImport(bindings []facts.Binding) {
	for _, binding := range bindings {
		if binding.Name != "*" {
			if len(binding.Path) <= maxAliasPath {
				a.paths[binding.Name] = binding.Path
			}
			continue
		}
		for _, export := range starExports(binding.Path) {
			for name := range strings.FieldsSeq(export.names) {
				a.paths[name] = export.module + "." + name
			}
		}
	}
}

func (a *aliases) assign(assignment *facts.Assignment) {
	if assignment.Value.Kind == facts.Name {
		if path, ok := a.resolve(assignment.Value.Text); ok && len(path) <= maxAliasPath {
			a.paths[assignment.Name] = path
			return
		}
	}
	// `except ImportError: np = None` does not change what a later np.f() calls.
	if assignment.Value.Kind != facts.Null && !assignment.Local && a.paths[assignment.Name] != "" {
		a.paths[assignment.Name] = ""
	}
}

func (a *aliases) resolve(name string) (string, bool) {
	head, _, _ := strings.Cut(name, ".")
	switch path := a.paths[head]; path {
	case "":
		return name, false
	case head:
		return name, true
	default:
		return path + name[len(head):], true
	}
}
