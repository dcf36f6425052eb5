// Package rules holds the checks of a notebook, one value in each file.
package rules

import (
	"cmp"
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/project"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// The severities.
const (
	Info    = "info"
	Warning = "warning"
	Error   = "error"
)

// Impact is what a warning or an error means for a new run. The audit's summary goes by it.
type Impact int

// The impacts, from least to most.
const (
	Hygiene Impact = iota
	Differs        // the results may differ from the saved ones
	Fails          // the cell fails: surely for an error, probably for a warning
)

// Rule is one check with its documentation. The docs, `kerneltap rules` and SARIF are made from it.
type Rule struct {
	Code     string
	Severity string // the highest that it reports
	Impact   Impact
	Summary  string // when it is reported, in one line
	Why      string // why that matters, and what the rule leaves alone, in Markdown
	Example  string // a few lines of a notebook that it reports
	Fix      string // what to do, in a sentence or two
	Check    func(*Notebook) []Finding
}

// Finding is one place that a rule reports. Findings that agree in Problem, Severity and Fix
// become one issue, whose detail is the Problem followed by their Subjects.
type Finding struct {
	Problem string // a phrase without a final stop, such as "Paths that belong to one machine"
	Subject string // what was found here, uncut; may be empty
	// Cell is 0 for the notebook as a whole. Line is within the cell's source.
	Cell, Line int
	// Offset is the place in the decoded file, when that is not in a cell's source; else 0.
	Offset   int
	Severity string // if not the rule's
	Fix      string // if not the rule's
}

// Notebook is all that a rule may look at.
type Notebook struct {
	*ipynb.Document
	Code []CodeCell
	// Folder is where the notebook lies. It is nil for a notebook given as text.
	Folder *project.Folder
	// Host is the Platform, or one that the kernel or the project implies: "databricks", "synapse" or "spark".
	Host string

	// Each of these is worked out once, for the rules and the analysis alike.
	Installs []Install
	Seeds    []Seed
	Paths    []Path

	Credentials Credentials

	names        names
	tagged       map[int]*CodeCell // those that may fail, by number
	versionFlags map[string]bool   // worked out when first needed
	memory       *memory
	guarded      struct { // of the cell that was last asked about
		cell   *CodeCell
		guards guards
	}
}

// CodeCell is a code cell and what its code says.
type CodeCell struct {
	*ipynb.Cell
	Facts facts.Cell
	Scope scope.Cell // empty for a cell in another language
}

// Install is a command or call that installs packages.
type Install struct {
	Command    string
	Cell, Line int
	Packages   []string // those that it names, without versions
	Open       bool     // it may install others too, from a file or a variable

	requirements []string // as written, with their versions
	files        []string // of requirements
}

// Seed is a place that seeds a generator.
type Seed struct {
	Pattern    string // such as "numpy.random.seed" or "random_state"
	Value      string // the literal, if it is one
	Cell, Line int

	function string // that is called
	reach    generators
}

// Path is a path that belongs to one machine.
type Path struct {
	Path       string
	Cell, Line int
}

var all []*Rule

// register is called by each rule's file, so that no list has to repeat their names.
func register(rule Rule) *Rule {
	all = append(all, &rule)
	slices.SortFunc(all, func(a, b *Rule) int { return cmp.Compare(a.Code, b.Code) })
	return &rule
}

// All returns the rules, ordered by code.
func All() []*Rule {
	return slices.Clone(all)
}
