// Package drift compares a kernel with its saved notebook, from source code alone.
//
// The kernel's history and a Run All of the file are both replayed on symbolic values. A value is
// the statement that made it and the values which that statement read, so the two replays agree
// on a name exactly when the same code computed it from the same inputs.
package drift

import "time"

// Outcome is how a run ended.
type Outcome uint8

// The outcomes.
const (
	Succeeded Outcome = iota
	Failed
	Running
	Unrecorded // it has ended, and nobody knows how
)

// Run is one execution in the kernel.
type Run struct {
	Code       string
	Count      int
	Outcome    Outcome
	FailedLine int // 0 if unknown
	ByAgent    bool
	Scratch    bool // the names that it bound were dropped
	// The run started between these times. Either is zero if unknown.
	Earliest, Latest time.Time
}

// Kernel is what is known of the live side.
type Kernel struct {
	Runs     []Run
	Unplaced []string          // the agent's code that may have run too, at an unknown point
	Complete bool              // Runs has every cell since the kernel started
	Started  time.Time         // zero if unknown
	Names    map[string]string // the user's variables, and the names of their types
	Supplied []string          // what the kernel had before its first cell
}

// Cell is a saved code cell.
type Cell struct {
	Number, Count int
	Source        string
	HasOutput     bool
	MayFail       bool // Run All goes on if it raises
}

// File is the saved notebook.
type File struct {
	Cells    []Cell
	Platform string
	Saved    time.Time
}

// The values of Finding.Kind, in the order that findings come in.
const (
	RunAllFails    = "run_all_fails"
	HiddenVariable = "hidden_variable"
	AgentChange    = "agent_change"
	UnsavedCode    = "unsaved_code"
	EditedCell     = "edited_cell"
	FailedCell     = "failed_cell"
	UnrunCell      = "unrun_cell"
	StaleVariable  = "stale_variable"
	StaleOutput    = "stale_output"
)

// Finding is one disagreement.
type Finding struct {
	Kind    string
	Names   []string
	Cells   []int    // the saved cells that it is about, or that use a hidden variable
	Count   int      // of the run that it is about; 0 if none
	Through []string // the inputs that differ, nearest first
	Code    string   // the statement at fault, whole and not redacted
	Detail  string
}

// Report is the result of Compare.
type Report struct {
	Findings []Finding
	Rerun    []int    // cells to run, in order, for the values that Run All gives
	Restart  bool     // no list of cells will do
	Notes    []string // what could not be told
	// Unexplained is the variables that no cell and no known run is seen to make.
	Unexplained []string
}

// comparison holds both replays.
type comparison struct {
	file   File
	kernel Kernel
	world  *world

	ideal, live *machine
	cells       []*savedCell
	runs        []*execution
	// savedCode and savedStatements hold the keys of all that the file has.
	savedCode, savedStatements map[key]bool
	// savedThrough is the highest count that the file is known to have from this kernel.
	savedThrough int

	Report
}

// Compare reports where the kernel and the file disagree.
func Compare(file File, kernel Kernel) Report {
	c := &comparison{file: file, kernel: kernel, world: newWorld(file.Platform, kernel)}
	c.replayFile()
	c.replayHistory()
	c.matchRuns()
	c.findAll()
	c.noteDoubts()
	c.plan()
	return c.Report
}
