// Package lab reads, edits and runs the cells of a notebook that is open in JupyterLab or Notebook 7.
//
// It talks to the extension in extension/ over Jupyter Server's event bus. docs/architecture.md has the protocol.
package lab

import (
	"context"
	"errors"
)

// Username is in the header of each execute_request that Tab.Run causes.
const Username = "kerneltap-cell"

// The kinds of failure, for errors.Is. Each failure also holds a *fault.Error that names the cause.
// Only after ErrUnknown may the request have taken effect.
var (
	ErrChanged  = errors.New("a cell is missing or is not as expected")
	ErrGone     = errors.New("the tab is closed or out of reach")
	ErrUnknown  = errors.New("the tab did not answer")
	ErrNoKernel = errors.New("the tab has no kernel")
	ErrRefused  = errors.New("the tab refuses") // as for a locked cell, or one that is running
)

// Presence is what is known of the browsers that have a notebook open.
type Presence struct {
	Tab     Tab    // nil if none answers
	Browser bool   // a server shows a browser on its kernel, or a tab that had it has gone silent
	Problem string // why no tab answers, with the fix; "" if there is no sign of one
}

// Tab is one notebook in one browser tab. It is safe for concurrent use.
type Tab interface {
	// Read returns the notebook as it is on screen.
	Read(ctx context.Context, options ReadOptions) (Snapshot, error)
	// Apply makes all the steps or none, at most once, and never after it has returned. The marks name client.
	Apply(ctx context.Context, client string, steps []Step) error
	// Run starts a code cell whose source is expect, and returns the msg_id of its execute_request.
	// A blank cell sends none, and gives "".
	Run(ctx context.Context, cell, expect string) (requestID string, err error)
	// Render renders Markdown cells, and returns those that it left: one that is being edited, or might load something remote.
	Render(ctx context.Context, cells []string) (left []string, err error)
	// StartKernel gives a tab that has no kernel one, and waits until it is connected.
	StartKernel(ctx context.Context, kernelspec string) error
	// Restart has the tab restart its kernel, if that is the one named, and does not wait.
	Restart(ctx context.Context, kernelID string) error
	// Ask shows a question in each tab that has the notebook, until the user answers or ctx ends.
	Ask(ctx context.Context, question Question) (Answer, error)
}

// ReadOptions says which outputs to include: with Outputs, those of the cells in Only, or of Count cells
// from position From (the first is 0), or else all.
type ReadOptions struct {
	Outputs bool     `json:"outputs"`
	Images  bool     `json:"images"`         // without it, an image's MIME type stays, with empty data
	Whole   bool     `json:"whole,omitzero"` // long texts are not shortened
	Only    []string `json:"only,omitempty"`
	From    int      `json:"from"`
	Count   int      `json:"count"`
}

// Snapshot is a notebook as a tab shows it. Nothing in it is redacted.
type Snapshot struct {
	Notebook  []byte   // nbformat 4.5, with every cell; of the metadata, kernelspec, language_info and cells' tags
	Active    string   // the active cell's id
	Selection string   // the text that is selected in it
	Running   []string // the ids of the cells that run, or wait their turn
	Dirty     bool
	KernelID  string
}

// Step is one change to a notebook.
type Step struct {
	Op     string `json:"op"`     // "replace", "insert", "delete" or "move"
	Cell   string `json:"cell"`   // for an insert, the new id
	Expect string `json:"expect"` // the source of a replaced or deleted cell, after the earlier steps
	Source string `json:"source"`
	Type   string `json:"type"`  // "code", "markdown" or "raw"; "" keeps a cell's, and inserts code
	After  string `json:"after"` // an id, "top", or "" for the end
}

// Question asks the user for approval.
type Question struct {
	ID   string `json:"id"` // equal questions are shown once
	Text string `json:"text"`
	Code string `json:"code"`
	// NoRun is true if approval runs no code, as for an edit or a restart, so that the button does not say "Run".
	NoRun  bool     `json:"noRun,omitzero"`
	Always string   `json:"always"`          // the label of a third button, if not empty
	Cells  []string `json:"cells,omitempty"` // it is shown at the first
}

// Answer is what the user chose.
type Answer string

// The answers.
const (
	AllowOnce   Answer = "once"
	AllowAlways Answer = "always"
	Denied      Answer = "denied"
)
