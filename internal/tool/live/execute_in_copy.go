package live

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// ExecuteInCopy runs the agent's code beside the kernel, where it can change nothing.
var ExecuteInCopy = tool.Define(tool.Definition[copyArguments, CopyExecution]{
	Spec: tool.Spec{
		Name: "execute_in_copy", Title: "Run code in a copy", Effect: tool.Runs, Kernel: tool.NeedsKernel, Waits: true, DeniesDisconnected: true,
		Description: "Run code in a throwaway copy of the kernel, even mid-cell, with approval; get output and plots. It cannot change variables or files, or use the network. Linux only.",
	},
	Plan: planCopy,
})

type copyArguments struct {
	Code    string   `json:"code" required:"true" help:"The code, as in a cell"`
	Frame   *int     `json:"frame" help:"Stack frame whose locals it sees"`
	Keep    bool     `json:"keep" help:"Go on in the last copy"`
	Trace   bool     `json:"trace" help:"List lines run and values changed"`
	BreakAt string   `json:"break_at" help:"Stop at In[5]:4 or utils.py:12 [if CONDITION]"`
	Timeout *float64 `json:"timeout_seconds" max:"600" help:"Default 30"`
}

// statusStopped is that of code which has stopped at its breakpoint.
const statusStopped = "stopped"

// CopyExecution is what ExecuteInCopy returns.
type CopyExecution struct {
	Status  string    `json:"status"`
	Seconds float64   `json:"seconds"`
	Output  string    `json:"output"`
	Result  string    `json:"result,omitempty"`
	Error   *RunError `json:"error,omitzero"`
	Advice  string    `json:"advice,omitempty"`
	fork.Report
	CopiedAt        time.Time      `json:"copiedAt"`
	CellRunning     bool           `json:"cellRunning"` // when the copy was made
	Images          []imaging.Info `json:"images"`
	OmittedDisplays int            `json:"omittedDisplays,omitzero"`

	Shown Gallery `json:"-"`
	Kept  bool    `json:"-"`
}

// Raised reports whether the code ended in an error.
func (e CopyExecution) Raised() bool { return e.Status == capture.StatusError }

// Pictures returns the newest plots.
func (e CopyExecution) Pictures() []imaging.Rendered { return e.Shown.Pictures() }

func planCopy(ctx context.Context, c *tool.Call, arguments copyArguments) (plan tool.Plan[CopyExecution], err error) {
	if strings.TrimSpace(arguments.Code) == "" {
		return plan, errBlankCode
	}
	request := fork.Request{Code: arguments.Code, Frame: arguments.Frame, Trace: arguments.Trace, Keep: arguments.Keep, Wait: tool.Wait(arguments.Timeout)}
	if arguments.BreakAt != "" {
		place, err := fork.ParsePlace(arguments.BreakAt)
		if err != nil {
			return plan, err
		}
		request.BreakAt = &place
	}
	if c.Kernel.Server() == "" { // our paths mean nothing on another machine
		request.Workspace = &c.Settings.Workspace
	}
	intent := tool.Intent{Action: "run this code in a copy of the kernel", Code: request.AllCode(), Wait: request.Wait}
	if request.Keep {
		intent.Action = "run this code in the last copy of the kernel"
	}
	if request.Frame != nil {
		intent.Action += fmt.Sprintf(", in frame %d", *request.Frame)
	}
	intent.Scope = fmt.Sprint(intent.Action, len(request.Code)) // the length tells the code from the condition
	return tool.Plan[CopyExecution]{
		Intent: intent,
		Run:    func(ctx context.Context) (CopyExecution, error) { return executeInCopy(ctx, c, request) },
	}, c.Kernel.CheckCopy(ctx, request.Keep)
}

func executeInCopy(ctx context.Context, c *tool.Call, request fork.Request) (CopyExecution, error) {
	var started atomic.Bool
	started.Store(true)
	stop := ReportEverySecond(ctx, c.Progress, &started)
	outcome, err := c.Kernel.ExecuteInCopy(ctx, request)
	stop()
	if err != nil {
		return CopyExecution{}, withLastWords(err, outcome)
	}
	run := RunOf(outcome.Run)
	execution := CopyExecution{
		Status: run.Status, Seconds: run.Seconds, Output: run.Output, Result: run.Result, Error: run.Error, Advice: outcome.Advice,
		Report: outcome.Report, CopiedAt: run.Started.Add(-outcome.Age), CellRunning: outcome.MidCell, Kept: request.Keep,
	}
	if outcome.MidCell && execution.Frame == nil && execution.Advice == "" && run.Error != nil && run.Error.Name == "NameError" {
		execution.Advice = "For a local of the running code, pass the number of its frame in the stack."
	}
	if outcome.Stack != nil {
		execution.Status = statusStopped
	}
	newest := outcome.Images[max(len(outcome.Images)-defaultImages, 0):]
	execution.OmittedDisplays = outcome.OmittedDisplays + len(outcome.Images) - len(newest)
	drawing, cancel := c.Extend(drawingTimeout)
	defer cancel()
	execution.Shown = show(drawing, drawing, c, newest)
	for _, image := range execution.Shown {
		execution.Images = append(execution.Images, image.Info)
	}
	return execution, nil
}

// withLastWords adds where a copy was when it was ended, and what it had printed.
func withLastWords(err error, outcome fork.Outcome) error {
	failure := kernel.Classify(err)
	message := failure.Message
	if outcome.Where != "" {
		message += "\n  it was at, innermost call first:\n" + page.Indent(outcome.Where, "    ")
	}
	if printed := strings.TrimSpace(outcome.Run.Output); printed != "" {
		message += "\n  output:\n" + page.Indent(page.CutMiddle(printed, page.Chars/2, "print less"), "    ")
	}
	return fault.New(failure.Code, "%s", message)
}

// Text says which state the code saw, and what came of it.
func (e CopyExecution) Text(to tool.Audience) string {
	text := &page.Builder{}
	text.Line(e.heading())
	room := page.Chars
	if e.Trace != nil || e.Stack != nil {
		room /= 3
	}
	if body := (Run{Output: e.Output, Result: e.Result, Error: e.Error}).boundedBody(room, to.Pick("print less", "pass --json")); body != "" {
		text.Line(body)
	}
	for _, image := range e.Shown {
		text.Line("  image: " + image.outcome())
	}
	if e.OmittedDisplays > 0 {
		text.Linef("  %s left out, as too early or too large.", termtext.Count(e.OmittedDisplays, "display"))
	}
	for _, line := range []string{traceText(e.Trace), e.Advice} {
		if line != "" {
			text.Line(line)
		}
	}
	e.writeBreak(text)
	return text.String()
}

func (e CopyExecution) heading() string {
	where := "In a copy"
	if e.Kept {
		where = "In the copy made " + termtext.Ago(e.CopiedAt)
	}
	if e.CellRunning {
		where += ", taken in mid-cell"
	}
	if frame := e.Frame; frame != nil && e.Stack == nil {
		where += fmt.Sprintf(", frame #%d (%s line %d, in %s)", frame.Number, libraryPath(frame.File), frame.Line, frame.Function)
	}
	return fmt.Sprintf("%s: %s in %s", where, e.Status, termtext.Duration(time.Duration(e.Seconds*float64(time.Second))))
}

func (e CopyExecution) writeBreak(text *page.Builder) {
	switch {
	case e.Stack != nil:
		if e.ConditionError != "" {
			text.Line("The condition raised " + termtext.Line(e.ConditionError, 300))
		}
		text.Line("Stopped before the line ran. Pass keep to evaluate there. Innermost call last:")
		frames := e.Stack
		text.Fill(len(frames), func(i int) string { return frameText(frames, i) })
		for i := range frames {
			writeLocals(text, frames[len(frames)-1-i]) // the innermost matter most
		}
	case e.Passes == nil:
	case *e.Passes == 0:
		text.Line("It never reached the line of break_at.")
	default:
		text.Linef("It reached the line of break_at %s, and the condition never held.", termtext.Count(*e.Passes, "time"))
	}
}
