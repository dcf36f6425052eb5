// Package removed knows what Python and its popular libraries have removed, from the table in removed.txt.
package removed

import (
	_ "embed" // for the table
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

//go:embed removed.txt
var text string

// Entry is one thing that is gone.
type Entry struct {
	Path           string // of the name, or of the function whose argument is gone
	Keyword, Value string // the argument, and the value of it that is gone; or ""
	Position       int    // of a positional argument that is gone, from 1; or 0
	Package        string
	Library        string // the package as people write it
	Version        string // the first without it
	New            string // what replaces it, in the form of Old; "" for nothing
}

// Old spells what is gone.
func (e *Entry) Old() string {
	switch {
	case e.Path[0] == '%':
		return e.Path + " " + e.Value
	case e.Position > 0:
		return e.Path + "(" + strings.Repeat("_, ", e.Position-1) + "_)"
	case e.Value != "":
		return e.Path + "(" + e.Keyword + `="` + e.Value + `")`
	case e.Keyword != "":
		return e.Path + "(" + e.Keyword + "=)"
	}
	return e.Path
}

// Node is a dotted name that the table has, or that leads to one. A nil Node is any other name.
type Node struct {
	Path      string
	Removed   *Entry   // the name itself is gone, with all that is in it
	Arguments []*Entry // what a call may no longer be given

	children map[string]*Node
	returns  *Node
}

// Child returns an attribute's Node.
func (n *Node) Child(name string) *Node {
	if n == nil {
		return nil
	}
	return n.children[name]
}

// HasEntries reports whether something may be gone at the name or below it.
func (n *Node) HasEntries() bool {
	return n.Removed != nil || n.Arguments != nil || n.children != nil
}

// Find follows a dotted path. It stops early at a name that is gone.
func (n *Node) Find(path string) *Node {
	for name := range strings.SplitSeq(path, ".") {
		if n == nil || n.Removed != nil {
			break
		}
		n = n.children[name]
	}
	return n
}

// Returns is the class of what a call of the name is sure to give, or nil.
func (n *Node) Returns() *Node {
	if n == nil {
		return nil
	}
	if initial := n.Path[strings.LastIndexByte(n.Path, '.')+1]; 'A' <= initial && initial <= 'Z' && n.Removed == nil {
		return n
	}
	return n.returns
}

func (n *Node) add(path string) *Node {
	end := -1
	for name := range strings.SplitSeq(path, ".") {
		end += 1 + len(name)
		if n.children == nil {
			n.children = map[string]*Node{}
		}
		if n.children[name] == nil {
			n.children[name] = &Node{Path: path[:end]}
		}
		n = n.children[name]
	}
	return n
}

// hold says that a package below some version keeps another below one.
type hold struct {
	by, held bound
}

type bound struct {
	name  string
	below project.Version
}

// Table is the whole of removed.txt.
type Table struct {
	Root    Node
	Entries []*Entry
	Returns map[string]string // by function: the class of its result

	holds []hold
}

// Load returns the table, which is read when it is first needed.
var Load = sync.OnceValue(func() *Table {
	table := &Table{Returns: map[string]string{}}
	var library Entry
	for line := range strings.Lines(text) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || line[0] == '#':
		case line[0] == '[':
			library = Entry{Package: words[0][1:], Library: strings.TrimSuffix(words[1], "]")}
		case words[1] == "holds":
			for _, held := range words[2:] {
				table.holds = append(table.holds, hold{parseBound(words[0]), parseBound(held)})
			}
		case words[1] == "->":
			expand(words[0], "", func(function, _ string) {
				table.Root.add(function).returns, table.Returns[function] = table.Root.add(words[2]), words[2]
			})
		default:
			library.Version = words[1]
			expand(words[0], "", func(old, word string) { table.add(library, old, strings.ReplaceAll(words[2], "*", word)) })
		}
	}
	return table
})

func parseBound(text string) bound {
	name, version, _ := strings.Cut(text, "<")
	below, _ := project.ParseVersion(version)
	return bound{name, below}
}

// expand calls yield for each text that the braces stand for, with the word from the last of them.
func expand(text, last string, yield func(text, last string)) {
	before, rest, found := strings.Cut(text, "{")
	if !found {
		yield(text, last)
		return
	}
	words, after, _ := strings.Cut(rest, "}")
	for word := range strings.SplitSeq(words, ",") {
		expand(before+word+after, word, yield)
	}
}

func (t *Table) add(entry Entry, old, replacement string) {
	path, argument, isCall := strings.Cut(strings.TrimSuffix(old, ")"), "(")
	keyword, value, named := strings.Cut(argument, "=")
	if strings.HasPrefix(argument, "_,") {
		keyword, entry.Position = "", strings.Count(argument, "_")
	} else if !named {
		keyword, value = "", keyword
	}
	entry.Path, entry.Keyword, entry.Value = path, keyword, strings.Trim(value, `"`)
	switch replacement[0] {
	case '-':
	case '(':
		entry.New = path + replacement
	case '.':
		entry.New = path[:strings.LastIndexByte(path, '.')] + replacement
	default:
		entry.New = replacement
	}
	if node := t.Root.add(path); isCall {
		node.Arguments = append(node.Arguments, &entry)
	} else {
		node.Removed = &entry
	}
	t.Entries = append(t.Entries, &entry)
}

// Kept reports whether pins ask for a version that still has what an entry names, or for a package that puts it back.
func (t *Table) Kept(entry *Entry, pins *project.Pins) bool {
	if entry.Path[0] == '%' {
		return false // no version of the package brings a host's magic back
	}
	version, _ := project.ParseVersion(entry.Version)
	if entry.Package != "python" {
		return pins.Unknown || t.below(bound{entry.Package, version}, pins, 2)
	}
	module := entry.Path
	backports := []string{module, "standard-" + module, "legacy-" + module, "zombie-" + module, module + "-lts"}
	if module == "distutils" {
		backports = append(backports, "setuptools")
	}
	return slices.ContainsFunc(backports, pins.Asks) || t.below(bound{entry.Package, version}, pins, 2)
}

// below reports whether a package is held below a version, by its own pin or through at most depth others.
func (t *Table) below(wanted bound, pins *project.Pins, depth int) bool {
	return pins.Below(wanted.name, wanted.below) || depth > 0 && slices.ContainsFunc(t.holds, func(h hold) bool {
		return h.held.name == wanted.name && !wanted.below.Before(h.held.below) && t.below(h.by, pins, depth-1)
	})
}
