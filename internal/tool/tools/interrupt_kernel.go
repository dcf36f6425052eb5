package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
)

// InterruptKernel stops what is running.
var InterruptKernel = liveTool[struct{}]{
	Tool: Tool{
		Name: "interrupt_kernel", Title: "Interrupt the kernel", ActsInKernel: true, Waits: true,
		Description: "Stop what the kernel is running; its variables stay. Needs the user's consent, unless only your own code is running.",
	},
	plan: planInterrupt,
}.define()

type interruptData struct {
	WasRunning bool   `json:"wasRunning"`
	Stopped    bool   `json:"stopped"`
	Run        string `json:"run,omitempty"`
}

// planInterrupt looks once, so that only the run that consent was given for can be stopped.
func planInterrupt(ctx context.Context, s *Session, target *kernel.Kernel, _ struct{}) (plan, error) {
	work, err := target.Work(ctx)
	return plan{s.consentToInterrupt(work), func() (Result, error) { return s.interrupt(ctx, target, work) }}, err
}

func (s *Session) consentToInterrupt(work execute.Work) consent {
	switch run := work.Run; {
	case !work.Running: // so nothing is sent, even if a cell starts meanwhile
		return consent{needless: true}
	case run.ID == "":
		return consent{action: "interrupt the running cell, and so cancel any that are queued", scope: "unseen"}
	case run.By == capture.ByAgent:
		return consent{action: "interrupt " + s.nameOf(run) + ", which may have cells queued behind it", scope: run.ID, needless: work.OwnAlone}
	default:
		return consent{action: "interrupt " + s.nameOf(run) + ", and so cancel any that are queued", scope: run.ID}
	}
}

func (s *Session) interrupt(ctx context.Context, target *kernel.Kernel, work execute.Work) (Result, error) {
	if !work.Running {
		return Result{Text: "Nothing is running, so no interrupt was sent.", Data: interruptData{}}, nil
	}
	stopped, err := target.Interrupt(ctx, work)
	if err != nil {
		return Result{}, err
	}
	name := s.nameOf(work.Run)
	if !stopped {
		return Result{}, fault.New(fault.Timeout, "The interrupt was sent, but %s is still running. It may be in native code, which stops when it returns, or may catch interrupts. Otherwise only a restart in Jupyter ends it.", name)
	}
	text := "Interrupted: " + name + " has stopped."
	for _, run := range target.History.Runs() {
		if run.ID == work.Run.ID {
			text += "\n" + runHeading(run)
		}
	}
	return Result{Text: text, Data: interruptData{WasRunning: true, Stopped: true, Run: work.Run.ID}}, nil
}

func (s *Session) nameOf(run capture.Run) string {
	if run.ID == "" {
		return "the cell"
	}
	name := "the agent's run " + run.ID
	if run.By == capture.ByPerson {
		name = fmt.Sprintf("the cell In[%d]", run.Count)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(s.redact(run.Code)), "\n")
	return fmt.Sprintf("%s (%s)", name, termtext.Line(first, 60))
}
