package rules

import (
	"slices"
	"sort"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/removed"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// removedUse is a line that names an entry of the table.
type removedUse struct {
	entry *removed.Entry
	cell  *CodeCell
	line  int
}

// meaning is what a global name is sure to stand for. Its node is nil for anything that the table does not have.
type meaning struct {
	node     *removed.Node
	instance bool // it is a value of that class
}

// removedFinder follows global names from top to bottom. Scope has already set local names aside.
type removedFinder struct {
	root     *removed.Node
	meanings map[string]meaning
	restored map[*removed.Entry]bool // by an assignment such as np.float = float
	shared   map[string]bool         // the names that some function assigns
	uses     []removedUse
	star     *removed.Node // a module whose names are all imported
	local    []localImport // of the cell

	cell  *CodeCell
	lines []string // of the cell, split when first needed
	seen  map[mention]bool
}

// mention is a name with its first attribute, on one line.
type mention struct {
	name, attribute string
	line            int32
}

func findRemovedUses(n *Notebook) []removedUse {
	if n.Language != "python" {
		return nil
	}
	f := removedFinder{
		root: &removed.Load().Root, meanings: make(map[string]meaning, 2*len(n.Code)), restored: map[*removed.Entry]bool{}, shared: map[string]bool{}, seen: map[mention]bool{},
	}
	for i := range n.Code {
		f.cell, f.lines = &n.Code[i], nil
		clear(f.seen)
		f.readImports()
		f.walk(f.cell.Scope.Effects)
		f.readLocalImports(n)
	}
	f.readStarImport(n)
	f.readPatches(n)
	// A function above may be called after the name is put back.
	return slices.DeleteFunc(f.uses, func(use removedUse) bool { return f.restored[use.entry] })
}

func (f *removedFinder) report(entry *removed.Entry, line int) {
	if use := (removedUse{entry, f.cell, line}); len(f.uses) == 0 || f.uses[len(f.uses)-1] != use {
		f.uses = append(f.uses, use)
	}
}

// readImports checks imports and magics, which a cell has even if it does not parse.
func (f *removedFinder) readImports() {
	for _, imported := range f.cell.Facts.Imports {
		if f.root.Child(imported.Module) == nil {
			continue
		}
		f.noteImport(imported)
		for _, path := range importedPaths(imported) {
			if node := f.root.Find(path); node != nil && node.Removed != nil {
				f.report(node.Removed, imported.Line)
			}
		}
		if f.cell.Scope.Malformed { // once it is mended, the cells below will have these
			for _, binding := range imported.Binds {
				f.bind(binding.Name, meaning{node: f.root.Find(binding.Path)}, false)
			}
		}
	}
	for _, magic := range f.cell.Facts.Magics {
		if magic.Name == "pylab" {
			for _, binding := range pylabBindings {
				f.bind(binding.Name, meaning{node: f.root.Find(binding.Path)}, false)
			}
		} else if node := f.root.Child("%" + magic.Name); node != nil {
			for _, entry := range node.Arguments {
				if strings.HasPrefix(magic.Arguments, entry.Value) {
					f.report(entry, magic.Line)
				}
			}
		}
	}
}

func (f *removedFinder) walk(effects []scope.Effect) {
	for i := range effects {
		switch effect := &effects[i]; effect.Kind {
		case scope.Use:
			f.use(effect, true)
		case scope.Define:
			if effect.Body != nil {
				f.walkBody(effect.Body)
			}
			f.bind(effect.Name, f.defined(effect), effect.Is(scope.Conditional))
		case scope.Open, scope.Reset:
			for name, m := range f.meanings {
				if m.instance {
					f.meanings[name] = meaning{}
				}
			}
		}
	}
}

// walkBody trusts only imported names, since a variable may hold something else by the time of a call.
func (f *removedFinder) walkBody(body *scope.Body) {
	for i := range body.Effects {
		switch effect := &body.Effects[i]; effect.Kind {
		case scope.Use:
			f.use(effect, false)
		case scope.Define:
			f.shared[effect.Name], f.meanings[effect.Name] = true, meaning{}
		}
	}
}

// bind gives a name its meaning. One that may not happen leaves none, unless it agrees with that before or is the first.
func (f *removedFinder) bind(name string, m meaning, conditional bool) {
	if m.node != nil && (m.node.Removed != nil || f.shared[name]) {
		m = meaning{} // what is gone was reported where it was named
	}
	if conditional {
		if earlier, bound := f.meanings[name]; bound && earlier != m {
			m = meaning{}
		}
	}
	f.meanings[name] = m
}

// defined returns what a definition makes its name stand for.
func (f *removedFinder) defined(effect *scope.Effect) meaning {
	line, code := int(effect.Line), &f.cell.Facts
	if effect.Is(scope.Imported) {
		// A statement of several lines has the number of its first.
		end := sort.Search(len(code.Imports), func(i int) bool { return code.Imports[i].Line > line })
		for _, imported := range slices.Backward(code.Imports[max(end-maxOnLine, 0):end]) {
			if i := slices.IndexFunc(imported.Binds, func(b facts.Binding) bool { return b.Name == effect.Name }); i >= 0 {
				return meaning{node: f.root.Find(imported.Binds[i].Path)}
			}
		}
		return meaning{}
	}
	if len(effect.From) == 0 || effect.Is(scope.Augmented) || f.meanings[effect.From[0]].node == nil {
		return meaning{}
	}
	var value *facts.Value
	for i := range onLine(code.Assignments, line, func(a *facts.Assignment) int { return a.Line }) {
		if assignment := &code.Assignments[i]; assignment.Name == effect.Name {
			if value != nil {
				return meaning{}
			}
			value = &assignment.Value
		}
	}
	switch {
	case value == nil:
		return meaning{}
	case value.Call > 0:
		return meaning{f.result(&code.Calls[value.Call-1], 0), true}
	case value.Kind != facts.Name:
		return meaning{}
	}
	head, rest, dotted := strings.Cut(value.Text, ".")
	m := f.meanings[head]
	if !dotted {
		return m
	} else if m.instance {
		return meaning{}
	}
	return meaning{node: m.node.Find(rest)}
}

// maxOnLine bounds what is looked at on one line, so that a long one takes linear time.
const maxOnLine = 64

// onLine yields the indexes of the items of a line, in a list that is ordered by line.
func onLine[T any](items []T, line int, lineOf func(*T) int) func(func(int) bool) {
	return func(yield func(int) bool) {
		first := sort.Search(len(items), func(i int) bool { return lineOf(&items[i]) >= line })
		for i := first; i < min(len(items), first+maxOnLine) && lineOf(&items[i]) == line && yield(i); {
			i++
		}
	}
}

// callee returns the function or method that a call is of.
func (f *removedFinder) callee(call *facts.Call, depth int) *removed.Node {
	head, rest, _ := strings.Cut(call.Name, ".")
	switch {
	case call.Imported:
		return f.root.Find(call.Name)
	case call.Receiver > 0 && depth < maxOnLine:
		return f.result(&f.cell.Facts.Calls[call.Receiver-1], depth+1).Child(rest)
	case f.meanings[head].instance:
		return f.meanings[head].node.Child(rest)
	}
	return nil
}

// result returns the class of what a call is sure to give, or nil.
func (f *removedFinder) result(call *facts.Call, depth int) *removed.Node {
	class := f.callee(call, depth).Returns()
	if class != nil && slices.ContainsFunc(call.Arguments, func(argument facts.Value) bool {
		return argument.Kind == facts.Spread || wordListed(" chunksize iterator squeeze inplace ", argument.Keyword) ||
			argument.Keyword == "sheet_name" && argument.Kind != facts.Text
	}) {
		return nil
	}
	if sheet, ok := call.Positional(1); ok && sheet.Kind != facts.Text && call.Name == "pandas.read_excel" {
		return nil
	}
	return class
}

func (f *removedFinder) use(effect *scope.Effect, trustsValues bool) {
	if !effect.Is(scope.Member|scope.Called) || effect.Is(scope.Lazy) {
		return
	}
	m := f.meanings[effect.Name]
	node := m.node
	if effect.Is(scope.Member) {
		node = node.Child(effect.Attribute)
	} else if m.instance {
		return
	}
	if node == nil || !node.HasEntries() || m.instance && (!trustsValues || effect.Is(scope.Postponed)) {
		return
	}
	at := mention{effect.Name, effect.Attribute, effect.Line}
	if f.seen[at] {
		return
	}
	f.seen[at] = true
	if effect.Is(scope.Member) {
		f.readAttributes(at, node, m.instance)
	} else {
		f.readArguments(node, int(effect.Line))
	}
}

// readAttributes follows each dotted name of a line that starts with a mention. Scope keeps only the first attribute.
func (f *removedFinder) readAttributes(at mention, start *removed.Node, instance bool) {
	if f.lines == nil {
		f.lines = strings.Split(f.cell.Source, "\n")
	}
	line, prefix := int(at.line), at.name+"."+at.attribute
	for before, after, found := strings.Cut(f.lines[line-1], prefix); found; before, after, found = strings.Cut(after, prefix) {
		rest := strings.TrimLeftFunc(after, isInDottedName)
		attributes := after[:len(after)-len(rest)]
		if strings.TrimRightFunc(before, isInDottedName) != before || attributes != "" && (instance || attributes[0] != '.') {
			continue
		}
		node := start
		if attributes != "" {
			node = start.Find(attributes[1:])
		}
		switch rest = strings.TrimLeft(rest, " "); {
		case node == nil:
		case node.Removed == nil:
			f.readArguments(node, line)
		case strings.HasPrefix(rest, "=") && !strings.HasPrefix(rest, "=="):
			f.restored[node.Removed] = true
		case !instance || strings.HasPrefix(rest, "(") || at.attribute == "ix" && strings.HasPrefix(rest, "["): // else it may be a column
			f.report(node.Removed, line)
		}
	}
}

func isInDottedName(r rune) bool {
	return r == '.' || r == '_' || 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r > 0x7f
}

// readArguments checks the calls of a function on a line.
func (f *removedFinder) readArguments(function *removed.Node, line int) {
	if len(function.Arguments) == 0 {
		return
	}
	calls := f.cell.Facts.Calls
	for i := range onLine(calls, line, func(call *facts.Call) int { return call.Line }) {
		call := &calls[i]
		if len(call.Arguments) == 0 || f.callee(call, 0) != function {
			continue
		}
		for _, entry := range function.Arguments {
			argument, given := call.Keyword(entry.Keyword)
			if entry.Position > 0 {
				argument, given = call.Positional(entry.Position - 1)
				given = given && argument.Kind != facts.Spread
			} else if !given && entry.Value != "" {
				argument, given = call.Positional(0)
			}
			if given && (entry.Value == "" || argument.Kind == facts.Text && argument.Text == entry.Value) {
				f.report(entry, line)
			}
		}
	}
}
