package tools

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
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
)

// ExecuteCode runs the agent's own code.
var ExecuteCode = liveTool[executeArguments]{
	Tool: Tool{
		Name: "execute_code", Title: "Run code in the kernel", ActsInKernel: true, Waits: true,
		Description: "Run code in the user's kernel, with their consent; get its output and plots. It shares their variables, but adds no cell or history.",
	},
	plan: planExecution,
}.define()

type executeArguments struct {
	Code    string   `json:"code" required:"true" help:"The code, as in a cell"`
	Timeout *float64 `json:"timeout_seconds" max:"600" help:"Seconds to wait; default 30. Code that has started is never stopped"`
}

const defaultExecuteWait = 30 * time.Second

// Execution is the Data of ExecuteCode.
type Execution struct {
	runData
	Help string `json:"help,omitempty"`
}

// Raised reports whether the code ended in an error.
func (e Execution) Raised() bool { return e.Status == capture.StatusError }

func planExecution(ctx context.Context, s *Session, target *kernel.Kernel, arguments executeArguments) (plan, error) {
	if strings.TrimSpace(arguments.Code) == "" {
		return plan{}, fault.New(fault.InvalidInput, "code is blank. Pass the code to run.")
	}
	return plan{
		consent{action: "run this code", code: arguments.Code},
		func() (Result, error) { return executeCode(ctx, s, target, arguments) },
	}, nil
}

func executeCode(ctx context.Context, s *Session, target *kernel.Kernel, arguments executeArguments) (Result, error) {
	wait := defaultExecuteWait
	if arguments.Timeout != nil {
		wait = time.Duration(*arguments.Timeout * float64(time.Second))
	}
	var started atomic.Bool
	stop := reportEverySecond(ctx, &started)
	outcome, err := target.Run(ctx, arguments.Code, wait, func() { started.Store(true) })
	stop()
	switch {
	case errors.Is(err, execute.ErrNotRun):
		return Result{}, fault.New(fault.KernelBusy, "The kernel was busy until the wait ended. The code did not run, and will not run later. Call again when the kernel is idle, or wait longer.")
	case errors.Is(err, execute.ErrMayRun):
		return Result{}, fault.New(fault.Timeout, "A cell started just as the code was sent. This kind of kernel cannot drop it, so it may still run after that cell. Check the activity before sending it again.")
	case err != nil:
		return Result{}, err
	}

	run, text := outcome.Run, &page{}
	s.writeExecution(text, run)
	data := Execution{s.dataOf(run), s.redact(outcome.Help)}
	if data.Help != "" {
		text.line("  help:\n" + indent(cutMiddle(data.Help, max(pageChars-text.chars, briefSectionChars), "inspect the value"), "    "))
	}
	if outcome.KernelEnded {
		return Result{}, endedUnder(run, text.String())
	}
	result := Result{Data: data}
	if ctx.Err() == nil { // otherwise nobody gets the reply, and the images must stay pending
		s.addImagesOf(ctx, target, run, text, &result)
	}
	switch {
	case run.Status == capture.StatusLost:
		text.line("The connection to the kernel was lost, and the code may still be running. Check the activity before sending it again.")
	case run.ID == "":
		text.line("The kernel's messages about this run were lost, so its output is missing.")
	case run.Status != capture.StatusRunning:
	case s.audience == Person:
		text.line("It is still running. `kerneltap activity` shows the rest, and `kerneltap interrupt` stops it.")
	default:
		text.linef("It is still running. get_activity with id=%s has the rest, and interrupt_kernel stops it.", run.ID)
	}
	result.Text = text.String()
	return result, nil
}

func endedUnder(run capture.Run, report string) error {
	const aftermath = "Its variables are gone, and Jupyter may restart it."
	if run.ID == "" && run.Status == capture.StatusLost {
		return fault.New(fault.KernelDead, "The kernel ended before this code was seen to start; it will not run later. %s", aftermath)
	}
	return fault.New(fault.KernelDead, "The kernel ended while running this code. %s\n%s", aftermath, report)
}

// writeExecution leaves out the code, which the caller has just sent.
func (s *Session) writeExecution(text *page, run capture.Run) {
	run = s.redactRun(run) // which needs the code, to know what was printed
	run.Code = ""
	text.line(strings.TrimSpace(runHeading(run)))
	remedy := fmt.Sprintf("pass %s to get_activity", s.hint("id", run.ID))
	if s.audience == Person {
		remedy = "pass --json"
	}
	if body := s.runBody(run, func(_, section string) string { return cutMiddle(section, pageChars/2, remedy) }); body != "" {
		text.line(cutMiddle(body, pageChars, remedy))
	}
}

// reportEverySecond reports progress until stop is called. Hosts lose bursts.
func reportEverySecond(ctx context.Context, started *atomic.Bool) (stop func()) {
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
			reportProgress(ctx, fmt.Sprintf("%s (%s)", state, time.Since(began).Round(time.Second)))
		}
	})
	return func() {
		cancel()
		reporter.Wait()
	}
}
