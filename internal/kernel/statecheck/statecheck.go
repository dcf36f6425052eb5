// Package statecheck says where a kernel and its saved notebook disagree. It reads code, never values.
package statecheck

import "time"

// Kernel is what is known of a notebook's running kernel.
type Kernel struct {
	Runs      []Run             // since the kernel started, in order
	Unplaced  []string          // the agent's code that only the call log has, in order
	Complete  bool              // Runs lacks no cell
	Variables map[string]string // the name of each one's type
	Supplied  []string          // names that the kernel had before its first cell
	Started   time.Time         // zero if unknown
}

// Run is one execution of code in a kernel.
type Run struct {
	Code       string
	Count      int    // the n of In[n]
	Status     string // "ok", "error" or "running"; "" if it has ended and how is unknown
	FailedLine int    // as the traceback numbers it; 0 if unknown
	ByAgent    bool
	Scratch    bool // the names that it bound were dropped
	// The run started between these times. Either is zero if unknown.
	Earliest, Latest time.Time
}

// Report says where a kernel and its saved notebook disagree.
type Report struct {
	Findings []Finding `json:"findings"`
	// Rerun lists the cells to run, in order, to get the values and outputs that Run All gives.
	Rerun []int `json:"rerun"`
	// Restart is set when no list of cells will do.
	Restart bool     `json:"restart"`
	Advice  string   `json:"advice"` // Rerun or Restart in words; "" if there is nothing to run
	Notes   []string `json:"notes"`  // what could not be told
	Cells   int      `json:"-"`      // in the notebook
	// Unexplained is the variables that no cell and no known run is seen to make.
	Unexplained []string `json:"-"`
}

// Finding is one disagreement.
type Finding struct {
	// Kind is "run_all_fails", "hidden_variable", "agent_change", "unsaved_code", "edited_cell",
	// "failed_cell", "unrun_cell", "stale_variable" or "stale_output". Findings come in that order.
	Kind    string   `json:"kind"`
	Detail  string   `json:"detail"`
	Names   []string `json:"names"`
	Cells   []int    `json:"cells"`          // the cells it is about, or that use a variable which none defines
	Count   int      `json:"count,omitzero"` // of the run it is about
	Through []string `json:"through"`        // the inputs that make it stale, nearest first
	Code    string   `json:"code,omitempty"` // the start of the code that the file lacks, on one line
}
