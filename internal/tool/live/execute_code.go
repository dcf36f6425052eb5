package live

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// ExecuteCode runs the agent's own code.
var ExecuteCode = tool.Define(tool.Definition[executeArguments, Execution]{
	Spec: tool.Spec{
		Name: "execute_code", Title: "Run code in the kernel", Effect: tool.Runs, Kernel: tool.NeedsKernel, Waits: true,
		Description: "Run code in the user's kernel, with their approval; get its output and plots. It shares their variables, but adds no cell: for checks, not for work that they should keep.",
	},
	Plan: planExecution,
})

type executeArguments struct {
	Code    string   `json:"code" required:"true" help:"The code, as in a cell"`
	Timeout *float64 `json:"timeout_seconds" max:"600" help:"Seconds to wait; default 30. Code that has started is never stopped"`
	Scratch bool     `json:"scratch" help:"Drop the names it binds"`
	Trace   bool     `json:"trace" help:"List lines run and values changed"`
}

var errBlankCode = fault.New(fault.InvalidInput, "code is blank. Pass the code to run.")

// Execution is what ExecuteCode returns.
type Execution struct {
	Run
	Trace   *execute.Trace `json:"trace,omitzero"`
	Left    []string       `json:"left,omitempty"` // names that scratch code left in the kernel
	Help    string         `json:"help,omitempty"`
	Shown   Gallery        `json:"-"`
	Pending []string       `json:"-"` // its images that are not shown
}

// Raised reports whether the code ended in an error.
func (e Execution) Raised() bool { return e.Status == capture.StatusError }

func planExecution(_ context.Context, c *tool.Call, arguments executeArguments) (tool.Plan[Execution], error) {
	if strings.TrimSpace(arguments.Code) == "" {
		return tool.Plan[Execution]{}, errBlankCode
	}
	if language := c.Kernel.Language(); (arguments.Scratch || arguments.Trace) && language != "" && language != "python" {
		return tool.Plan[Execution]{}, execute.ErrNoModes
	}
	intent := tool.Intent{Action: "run this code", Code: arguments.Code, Wait: tool.Wait(arguments.Timeout)}
	if arguments.Scratch {
		intent.Action, intent.Scope = "run this code, and drop the names that it binds", "scratch"
	}
	return tool.Plan[Execution]{
		Intent: intent,
		Run:    func(ctx context.Context) (Execution, error) { return executeCode(ctx, c, arguments) },
	}, nil
}

func executeCode(ctx context.Context, c *tool.Call, arguments executeArguments) (Execution, error) {
	modes := execute.Modes{Scratch: arguments.Scratch, Trace: arguments.Trace}
	var started atomic.Bool
	stop := ReportEverySecond(ctx, c.Progress, &started)
	outcome, err := c.Kernel.Execute(ctx, arguments.Code, modes, tool.Wait(arguments.Timeout), func() { started.Store(true) })
	stop()
	switch {
	case errors.Is(err, execute.ErrNotRun):
		return Execution{}, fault.New(fault.KernelBusy, "The kernel was busy until the wait ended. The code did not run, and will not run later. Call again when the kernel is idle, or wait longer.")
	case errors.Is(err, execute.ErrMayRun):
		return Execution{}, fault.New(fault.Timeout, "A cell started just as the code was sent. This kind of kernel cannot drop it, so it may still run after that cell. Check the activity before sending it again.")
	case err != nil:
		return Execution{}, err
	}

	execution := Execution{Run: RunOf(outcome.Run), Trace: outcome.Trace, Left: outcome.Left, Help: outcome.Help}
	if outcome.KernelEnded {
		return Execution{}, endedUnder(outcome.Run, execution.output(c.Audience).String())
	}
	if ctx.Err() == nil && len(execution.Images) > 0 { // otherwise nobody gets the reply, and the images must stay pending
		execution.Shown, execution.Pending = ShowImagesOf(ctx, c, execution.ID)
	}
	return execution, nil
}

// Text says how the run ended, or how to follow it.
func (e Execution) Text(to tool.Audience) string {
	text := e.output(to)
	e.Shown.Write(text, to, e.Pending)
	if e.Trace != nil {
		text.Line(traceText(e.Trace))
	}
	if len(e.Left) > 0 {
		text.Line("Bound outside the scratch namespace, and still in the kernel: " + strings.Join(e.Left, ", "))
	}
	if note := e.Sequel(to); note != "" {
		text.Line(note)
	}
	return text.String()
}

// Pictures returns the run's newest plots.
func (e Execution) Pictures() []imaging.Rendered { return e.Shown.Pictures() }

func endedUnder(run capture.Run, report string) error {
	const aftermath = "Its variables are gone, and Jupyter may restart it. One that kerneltap started needs restart_kernel."
	if run.ID == "" && run.Status == capture.StatusLost {
		return fault.New(fault.KernelDead, "The kernel ended before this code was seen to start; it will not run later. %s", aftermath)
	}
	return fault.New(fault.KernelDead, "The kernel ended while running this code. %s\n%s", aftermath, report)
}

func (e Execution) output(to tool.Audience) *page.Builder {
	text := &page.Builder{}
	text.Line(e.Report(to, page.Chars-len(traceText(e.Trace))))
	if e.Help != "" {
		text.Line("  help:\n" + page.Indent(page.CutMiddle(e.Help, max(page.Chars-text.Len(), briefSectionChars), "inspect the value"), "    "))
	}
	return text
}

// ReportEverySecond reports progress until stop is called. Hosts lose bursts.
func ReportEverySecond(ctx context.Context, report func(string), started *atomic.Bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	began := time.Now()
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Second):
			}
			state := "Waiting for the kernel to be free"
			if started.Load() {
				state = "Running"
			}
			report(fmt.Sprintf("%s (%s)", state, time.Since(began).Round(time.Second)))
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}
