package tools

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
)

// A reading tool has answered within 5 seconds; the rest is for shaping and sending the reply.
const readingTimeout = 4 * time.Second

// Tool is one thing that an agent or a user can ask for.
type Tool struct {
	Name        string
	Title       string
	Description string
	ReadOnly    bool
	// ActsInKernel and Overwrites mark the tools that --read-only removes. The first are also what --execute governs.
	ActsInKernel, Overwrites bool
	// Waits frees the tool from the deadline of a reading tool. It must keep one of its own.
	Waits bool
	// Stateful is true when calling again gives another result because of the first call.
	Stateful bool
	// AnswersJSON is true when the text is one JSON value, on failure too.
	AnswersJSON bool
	Parameters  []Parameter

	offline bool
	// listens marks a tool that answers from the timeline, so that a server that fails costs it only what is new.
	listens bool
	run     func(context.Context, *call) (Result, error)
}

// Result is a tool's answer, or its failure.
type Result struct {
	Err *fault.Error
	// Question is set, beside Err, when the host must ask the user and then repeat the call.
	Question *Question
	Text     string // the answer for a reader, without the targets line
	Data     any    // the same for a program
	// Images are the displays that Text describes. For a model, Pictures has those that can be shown.
	Images   []capture.Image
	Pictures []imaging.Rendered
	// Ended holds the ids of the runs that had ended when the timeline was read, shown or not.
	Ended map[string]bool

	Live    bool // the tool reads a kernel, so the next two apply
	Targets []TargetSummary
	Kernel  string // the id of the target that answered
}

// ModelText is the whole text for a model, at most maxTextChars long.
func (r Result) ModelText() string {
	text := r.Text
	if r.Live {
		text = r.TargetsLine() + "\n" + text
	}
	return cutMiddle(text, maxTextChars, "ask for less")
}

// Envelope is the Result as a command prints it under --json.
func (r Result) Envelope() any {
	return struct {
		OK      bool            `json:"ok"`
		Targets []TargetSummary `json:"targets,omitzero"`
		Kernel  string          `json:"kernel,omitempty"`
		Result  any             `json:"result,omitzero"`
		Error   *fault.Error    `json:"error,omitzero"`
	}{r.Err == nil, r.Targets, r.Kernel, r.Data, r.Err}
}
