package tool

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// JSONOptions is how answers are encoded: alike each time, and in spite of a file name that is not UTF-8.
var JSONOptions = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

// JSON encodes plain data, which cannot fail.
func JSON(value any) string {
	text, _ := json.Marshal(value, JSONOptions)
	return string(text)
}

// Result is a tool's answer, or its failure. All of it is redacted.
type Result struct {
	Err *fault.Error
	// Question is set, beside Err, when the host must ask the user and then repeat the call.
	Question *Question
	Value    Value
	Text     string // without the targets line

	Live    bool // the tool works on a kernel, so the next two apply
	Targets []TargetSummary
	Kernel  string // the id of the target that answered
}

// ModelText is the whole text for a model, at most page.MaxChars long.
func (r Result) ModelText() string {
	text := r.Text
	if r.Live {
		text = r.TargetsLine() + "\n" + text
	}
	return page.CutMiddle(text, page.MaxChars, "ask for less")
}

// Failed reports a failure, ours or that of a mounted tool.
func (r Result) Failed() bool {
	failing, can := r.Value.(Failing)
	return r.Err != nil || can && failing.Failed()
}

// Pictures returns what a model is shown beside the text.
func (r Result) Pictures() []imaging.Rendered {
	if illustrated, ok := r.Value.(Illustrated); ok {
		return illustrated.Pictures()
	}
	return nil
}

// Envelope is the Result as a command prints it under --json.
func (r Result) Envelope() any {
	return struct {
		OK      bool            `json:"ok"`
		Targets []TargetSummary `json:"targets,omitzero"`
		Kernel  string          `json:"kernel,omitempty"`
		Result  any             `json:"result,omitzero"`
		Error   *fault.Error    `json:"error,omitzero"`
	}{r.Err == nil, r.Targets, r.Kernel, r.Value, r.Err}
}

// As returns a Result's value as the type that its tool returns, or else its failure.
func As[V Value](r Result) (V, error) {
	if r.Err != nil {
		return *new(V), r.Err
	}
	return r.Value.(V), nil
}
