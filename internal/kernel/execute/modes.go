package execute

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/wire"
)

const opModes inspect.Operation = "modes"

// modesSource names the payload that modes.py adds.
const modesSource = "kerneltap.modes"

// ErrNoModes reports a kernel that can run code only in the plain way.
var ErrNoModes = fault.New(fault.Unsupported, "scratch and trace need a kernel with IPython. The code did not run. Call again without them.")

// Modes are ways to run code. The zero value is that of a cell.
type Modes struct {
	Scratch bool `json:"scratch"` // names that the code binds are dropped
	Trace   bool `json:"trace"`
}

// orderedModes is Modes as modes.py takes them.
type orderedModes struct {
	Modes
	Mark string `json:"mark"` // announced ahead of scratch code
}

func (m Modes) ordered() *orderedModes {
	switch {
	case m.Scratch:
		return &orderedModes{m, wire.ScratchMark}
	case m.Trace:
		return &orderedModes{Modes: m}
	}
	return nil
}

// Report is what a run in some Modes tells beside its outputs.
type Report struct {
	Trace *Trace `json:"trace,omitzero"`
	// Left is the new names that a scratch run left in the kernel, as a magic or a function's `global` can.
	Left []string `json:"left,omitempty"`
}

// Trace is the lines of the user's code that a call ran: the first and the last of them.
type Trace struct {
	Steps        []Step `json:"steps"`
	OmittedSteps int    `json:"omittedSteps,omitzero"`
	// ValuesIncomplete is true when reading values took so long that later steps have none.
	ValuesIncomplete bool `json:"valuesIncomplete,omitzero"`
}

// Step is one line that ran.
type Step struct {
	Number         int                `json:"step"` // from 1
	Function       string             `json:"function"`
	File           string             `json:"file"`
	Line           int                `json:"line"`
	Source         string             `json:"source"`
	Changed        []inspect.Variable `json:"changed,omitempty"` // as they were after the line
	OmittedChanged int                `json:"omittedChanged,omitzero"`
	Raised         string             `json:"raised,omitempty"` // the exception's type
}

// prepare makes sure of a guard that can apply the modes.
func (r *Runner) prepare(ctx context.Context, modes Modes) error {
	if err := r.ensureGuard(ctx); err != nil || modes == (Modes{}) {
		return err
	}
	if !kinds.Of(r.inspector.Kind()).Probe || r.guard.route == unguarded {
		return ErrNoModes
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return r.inspector.Call(ctx, opModes, struct{}{}, &struct{}{})
}

func reportIn(p payload) (report Report) {
	_ = json.Unmarshal([]byte(p.Report), &report, jsontext.AllowInvalidUTF8(true)) // the code can write payloads too
	return report
}
