// Package flow follows values through a sequence of Python cells that run in one namespace: a
// notebook from top to bottom, or a kernel's history. Cells are named by their index in the sequence.
package flow

import (
	"github.com/kerneltap/kerneltap/internal/nb/arena"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// Step is what one cell does, with the calls of the sequence's own functions followed.
type Step struct {
	// Reads are of values from outside the cell, in order. A name is listed once for the cell's
	// own code, and again for each Via.
	Reads []Read
	// Writes are in order. A change is listed for every plain alias of the value.
	Writes []*Write
	// Open is why any name may be defined from here on, such as "import *"; else "".
	Open string
	// Partial is set when the cell's calls were too deep or too many to follow to the end.
	Partial bool
}

// Certainty says whether something happens when its cell runs.
type Certainty uint8

// The certainties, from most to least.
const (
	Sure        Certainty = iota
	Conditional           // in a branch or a loop's body
	Possible              // in a function that was only named, or a method that may not be called
)

// Read is a cell's use of a name that it has not itself defined. Builtins are left out
// unless an earlier cell has bound their name.
type Read struct {
	Name string
	// Via is the function, class or instance in the cell's own code whose code uses the name; else "".
	Via string
	// Source is the latest write of the name by an earlier cell; nil if there is none.
	// It may be a Delete.
	Source    *Write
	Line      int32 // in the reading cell
	Certainty Certainty
	// Missing is set when the read raises NameError if it happens: nothing can have bound the name.
	Missing bool
	// Postponed is set in a lambda or generator expression, which may not run until a later cell.
	Postponed bool
	// Obscured is set when a Step.Open since Source may have bound the name.
	Obscured bool
}

// Write is a definition, a change in place or a deletion.
type Write struct {
	Name string
	// Via is as in a Read.
	Via string
	// From holds the names that the statement reads for it. What functions among them read in
	// turn is in the Reads with that Via.
	From []string
	// Previous is the write that this one builds on or may leave in force. It is nil for a Sure
	// definition or deletion.
	Previous *Write
	// Definition is the latest Define at or before this write; nil if there is none.
	Definition *Write
	Cell       int
	Line       int32
	Kind       scope.Kind // Define, Change or Delete
	Certainty  Certainty
	// Imported and Code say what the name is bound to: by an import, or a function or class.
	Imported, Code bool

	floor *Write // the latest Sure definition
}

// maxMakers keeps a long run of conditional definitions from making the graph quadratic.
const maxMakers = 8

// Makers returns the writes that may have made the value, the latest first: its last change, its
// definition and, while that is conditional, those before it. Earlier changes are reached
// through the cell of the last one, which reads the name too.
func (w *Write) Makers() []*Write {
	if w == nil || w.Kind == scope.Delete && w.Certainty == Sure {
		return nil
	}
	var makers []*Write
	if w.Kind == scope.Change {
		makers = append(makers, w)
	}
	for at := w.Definition; at != nil; at = at.Previous.Definition {
		if len(makers) == maxMakers {
			if at.floor != nil {
				makers = append(makers, at.floor)
			}
			break
		}
		if makers = append(makers, at); at.Previous == nil {
			break
		}
	}
	return makers
}

// Trace returns a Step for each cell. supplied reports whether a name needs no definition.
func Trace(cells []scope.Cell, supplied func(name string) bool) []Step {
	return new(Memory).Trace(cells, supplied)
}

// Memory holds the steps that are traced with it. Its zero value is ready to use.
type Memory struct {
	steps      arena.Of[Step]
	writes     arena.Of[Write]
	readLists  arena.Of[Read]
	writeLists arena.Of[*Write]
}

// Reset ends the use of those steps.
func (m *Memory) Reset() {
	m.steps.Reset()
	m.writes.Reset()
	m.readLists.Reset()
	m.writeLists.Reset()
}

// Trace is the function of that name, with steps that are valid until Reset.
func (m *Memory) Trace(cells []scope.Cell, supplied func(name string) bool) []Step {
	if len(cells) == 0 {
		return []Step{}
	}
	t := newTracer(supplied, m)
	defer t.release()
	steps := m.steps.Take(len(cells))
	for i := range cells {
		t.run(i, cells[i].Effects, &steps[i])
	}
	return steps
}
