package inspect

import "time"

// Answer says how an answer relates to the kernel's present state.
type Answer struct {
	// CellRunning is true when the kernel was running a cell as it answered.
	CellRunning bool `json:"cellRunning"`
	// AsOf is set when the kernel could not be asked, and this is its answer from that time.
	AsOf time.Time `json:"asOf,omitzero"`
}

// ListRequest selects variables. The zero value selects all.
type ListRequest struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	Filter string `json:"filter"` // part of a name, in any letter case, or a glob
	Offset int    `json:"offset"`
}

// Listing is the user's variables from the requested offset, sorted by name, at most 2,000.
type Listing struct {
	Answer
	Variables []Variable `json:"variables"`
	Total     int        `json:"total"` // all that match the filter
}

// Variable is one name and a short view of its value.
type Variable struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Preview string `json:"preview"` // one line of at most 100 characters
	// Fingerprint differs between two listings when the value was seen to change.
	// Large values are sampled, so an equal fingerprint is no proof.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Module is set for an import in a Listing: the module itself, or the one that defines the class or function.
	Module string `json:"module,omitempty"`
}

// ValueRequest asks for one value in depth.
type ValueRequest struct {
	Name    string   `json:"name"` // a name, or a path of attributes and literal subscripts
	Offset  int      `json:"offset"`
	Limit   int      `json:"limit"` // 0 is as many as fit
	Page    bool     `json:"page"`  // return rows, items or keys from Offset in place of the repr
	Columns []string `json:"columns,omitempty"`
	Stats   bool     `json:"stats"`
	Frame   *int     `json:"frame,omitempty"` // look Name up in this frame of the Stack
}

// Value is one value in depth. Fields that do not apply to its type are empty.
type Value struct {
	Answer
	Name string `json:"name"`
	Type string `json:"type"`
	Repr string `json:"value"` // at most 10,000 characters; the preview when there is a Page or Stats

	Length    *int64   `json:"length,omitempty"`
	Keys      []string `json:"keys,omitempty"` // the first 50, each as source text
	Shape     []int64  `json:"shape,omitempty"`
	Columns   []string `json:"columns,omitempty"` // the first 100, each as source text
	Dtypes    []string `json:"dtypes,omitempty"`  // one per column, or one for an array
	Signature string   `json:"signature,omitempty"`
	Doc       string   `json:"doc,omitempty"`
	Source    string   `json:"source,omitempty"` // of a function that a cell defined; at most 6,000 characters

	Attributes        []string `json:"attributes"` // the first 30 public ones
	OmittedAttributes int      `json:"omittedAttributes,omitzero"`

	Page  *Table   `json:"page,omitempty"`
	Stats *Table   `json:"stats,omitempty"`
	Notes []string `json:"notes,omitempty"` // why something is missing, cut or sampled
}

// Table is a window on rows of text, each cell one short line.
type Table struct {
	Header []string   `json:"header"`
	Rows   [][]string `json:"rows"`
	Offset int        `json:"offset"` // of the first row
	Total  int64      `json:"total"`  // rows in all
}

// StackRequest chooses the frame whose locals are wanted in full. Nil is the innermost frame of the user's code.
type StackRequest struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	Frame *int `json:"frame,omitempty"`
}

// Stack is where the running cell is, or else where the last error was raised.
// It has no frames when there is neither.
type Stack struct {
	Answer
	Error         string  `json:"error,omitempty"` // "Type: message", when these are the last error's frames
	Frames        []Frame `json:"frames"`          // outermost first, from the cell's own frame
	OmittedFrames int     `json:"omittedFrames,omitzero"`

	ErrorCount     int `json:"errorCount,omitzero"`     // execution count of the run that failed, if known
	SucceededCount int `json:"succeededCount,omitzero"` // of a later run of that cell, which succeeded
	CellsSince     int `json:"cellsSince,omitzero"`     // cells run after the one that failed

	Causes        []Cause `json:"causes,omitempty"` // nearest first
	OmittedCauses int     `json:"omittedCauses,omitzero"`
}

// Cause is an error behind the last error, or behind another Cause.
type Cause struct {
	Number int `json:"cause"` // from 1
	Of     int `json:"of"`    // the Number of the error that it is behind; 0 is the last error
	// Relation is "cause" after raise from, "context" for an error that was being handled, or "member" of a group.
	Relation      string  `json:"relation"`
	Error         string  `json:"error"`
	Frames        []Frame `json:"frames"` // numbered on from the Stack's
	OmittedFrames int     `json:"omittedFrames,omitzero"`
}

// Frame is one call on a Stack.
type Frame struct {
	Number        int        `json:"frame"` // 0 is the outermost
	Function      string     `json:"function"`
	File          string     `json:"file"` // In[7] for a cell
	Line          int        `json:"line"`
	Source        string     `json:"source"`
	Locals        []Variable `json:"locals,omitempty"`
	OmittedLocals int        `json:"omittedLocals,omitzero"`
	Note          string     `json:"note,omitempty"` // why its locals could not be read
}

// EnvironmentRequest searches the installed packages when Filter is set; else the imported ones are listed.
type EnvironmentRequest struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	Filter string `json:"filter"`
}

// Environment describes the kernel's process.
type Environment struct {
	Answer
	Language    string    `json:"language"`
	Version     string    `json:"version"`
	Interpreter string    `json:"interpreter"`
	Directory   string    `json:"directory"`
	MemoryBytes int64     `json:"memoryBytes,omitzero"` // resident
	Packages    []Package `json:"packages"`
	// Incomplete is true when time ran out before all packages were found. Asking again finds more.
	Incomplete bool `json:"incomplete,omitzero"`
}

// Package is an installed distribution.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Direct is true if the user imported it, and not only another package or the kernel. Only Python tells.
	Direct bool `json:"direct,omitzero"`
}

// History is what the kernel itself remembers of the cells run since it started: the newest ones, oldest first.
type History struct {
	Answer
	Cells []PastCell `json:"cells"`
	Total int        `json:"total"` // cells run in all
}

// PastCell is one cell of a History. Kernels differ in how much of its output they keep.
type PastCell struct {
	Count      int    `json:"count"`
	Code       string `json:"code"`
	Output     string `json:"output,omitempty"` // printed text
	Result     string `json:"result,omitempty"`
	ErrorName  string `json:"errorName,omitempty"`
	ErrorValue string `json:"errorValue,omitempty"`
	Traceback  string `json:"traceback,omitempty"`
	Running    bool   `json:"running,omitzero"`
	// OutcomeUnknown is true if the cell may have failed with an error that the kernel no longer has.
	OutcomeUnknown bool `json:"outcomeUnknown,omitzero"`
}
