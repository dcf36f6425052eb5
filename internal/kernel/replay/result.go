package replay

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
)

// Verdict is what a replay showed of a notebook.
type Verdict string

// The verdicts.
const (
	Reproduces Verdict = "reproduces" // it ran, and gave the saved outputs
	Runs       Verdict = "runs"       // it ran, and there were no saved outputs to compare
	Differs    Verdict = "differs"    // it ran, and some output is different or varies
	Fails      Verdict = "fails"      // a cell raised or timed out, or the kernel died
)

// Status is what a replay showed of a code cell.
type Status string

// The statuses.
const (
	Same      Status = "same"
	Different Status = "different"
	Varies    Status = "varies" // it differs between two runs
	Ran       Status = "ran"    // it was not compared
	Failed    Status = "failed"
	Timeout   Status = "timeout"
	Skipped   Status = "skipped"
)

// Differs reports whether the cell ran, and gave something else.
func (s Status) Differs() bool { return s == Different || s == Varies }

// Fails reports whether the replay ended at the cell.
func (s Status) Fails() bool { return s == Failed || s == Timeout }

// Result is one notebook's replay. Its text is redacted.
type Result struct {
	Verdict Verdict  `json:"verdict"`
	Seconds float64  `json:"seconds"`
	Cells   []Cell   `json:"cells"` // the code cells
	Notes   []string `json:"notes,omitempty"`
	// EvidenceID is set by a caller that has stored the verdict.
	EvidenceID string `json:"evidenceId,omitempty"`
	// Pictures holds the first few that differ.
	Pictures []Pictures `json:"-"`
	// Executed is the notebook with the outputs of the first run, if Options.Keep is set. It is not redacted.
	Executed []byte `json:"-"`
}

// Cell is one code cell's replay.
type Cell struct {
	Cell    int     `json:"cell"` // its position among all cells, from 1
	Status  Status  `json:"status"`
	Detail  string  `json:"detail,omitempty"`
	Seconds float64 `json:"-"`
}

// Pictures is two versions of a cell's picture, each as the JSON of a display's data.
type Pictures struct {
	Cell     int
	Labels   [2]string // such as "saved" and "replayed"
	Displays [2][]byte
}

func verdictOf(cells []Cell) Verdict {
	switch {
	case slices.ContainsFunc(cells, func(c Cell) bool { return c.Status.Fails() }):
		return Fails
	case slices.ContainsFunc(cells, func(c Cell) bool { return c.Status.Differs() }):
		return Differs
	case slices.ContainsFunc(cells, func(c Cell) bool { return c.Status == Same }):
		return Reproduces
	}
	return Runs
}

// CheckCopy fails if the notebook's file is one that no executed copy can be made of.
func (n *Notebook) CheckCopy() error {
	_, err := n.executed(make([]outputs.Cell, len(n.cells)))
	return err
}

// executed clears the cells that were not reached, and leaves those that a tag skips as they were.
func (n *Notebook) executed(given []outputs.Cell) ([]byte, error) {
	withIDs, err := edit.Cells(n.data)
	if err != nil {
		return nil, err
	}
	var runs []edit.Run
	for i, c := range n.cells {
		if c.skip == "" {
			runs = append(runs, edit.Run{Cell: withIDs[c.Number-1].ID, Count: given[i].Count, Outputs: given[i].JSON()})
		}
	}
	data, _, err := edit.SetRuns(n.data, runs)
	return data, err
}
