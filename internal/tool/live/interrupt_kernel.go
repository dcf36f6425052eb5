package live

import (
	"context"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// InterruptKernel stops what is running.
var InterruptKernel = tool.Define(tool.Definition[struct{}, Interruption]{
	Spec: tool.Spec{
		Name: "interrupt_kernel", Title: "Interrupt the kernel", Effect: tool.Runs, Kernel: tool.NeedsKernel, Waits: true,
		Description: "Stop what the kernel is running; its variables stay. Needs the user's approval, unless only your own code is running.",
	},
	Plan: planInterrupt,
})

// Interruption is what InterruptKernel returns.
type Interruption struct {
	WasRunning bool   `json:"wasRunning"`
	Stopped    bool   `json:"stopped"`
	Run        string `json:"run,omitempty"`
	Name       string `json:"-"` // of what was running, in words
	Ended      *Run   `json:"-"` // nil if its start was not seen
}

// planInterrupt asks the kernel once, so that only the run that was approved can be stopped.
func planInterrupt(ctx context.Context, c *tool.Call, _ struct{}) (tool.Plan[Interruption], error) {
	work, err := c.Kernel.Work(ctx)
	run := func(ctx context.Context) (Interruption, error) { return interrupt(ctx, c, work) }
	return tool.Plan[Interruption]{Intent: intentToInterrupt(work), Run: run}, err
}

func intentToInterrupt(work execute.Work) tool.Intent {
	intent := tool.Intent{Once: true, Wait: tool.Wait(nil), Scope: work.Run.ID}
	switch run := work.Run; {
	case !work.Running: // so nothing is sent, even if a cell starts meanwhile
		intent.Harmless = true
	case run.ID == "":
		intent.Action, intent.Scope = "interrupt the running cell, and so cancel any that are queued", "unseen"
	case run.By == capture.ByAgent:
		intent.Action, intent.Harmless = "interrupt "+nameOf(run)+", which may have cells queued behind it", work.OwnAlone
	default:
		intent.Action = "interrupt " + nameOf(run) + ", and so cancel any that are queued"
	}
	return intent
}

func interrupt(ctx context.Context, c *tool.Call, work execute.Work) (Interruption, error) {
	if !work.Running {
		return Interruption{}, nil
	}
	stopped, err := c.Kernel.Interrupt(ctx, work)
	if err != nil {
		return Interruption{}, err
	}
	done := Interruption{WasRunning: true, Stopped: true, Run: work.Run.ID, Name: nameOf(work.Run)}
	if !stopped {
		return Interruption{}, fault.New(fault.Timeout, "The interrupt was sent, but %s is still running. It may be in native code, which stops when it returns, or may catch interrupts. Otherwise only a restart in Jupyter ends it.", done.Name)
	}
	for _, run := range c.Kernel.Runs() {
		if run.ID == work.Run.ID {
			done.Ended = new(RunOf(run.Read()))
		}
	}
	return done, nil
}

// Text names what has stopped.
func (i Interruption) Text(tool.Audience) string {
	if !i.WasRunning {
		return "Nothing is running, so no interrupt was sent."
	}
	text := "Interrupted: " + i.Name + " has stopped."
	if i.Ended != nil {
		text += "\n" + i.Ended.heading()
	}
	return text
}

func nameOf(run capture.Run) string {
	if run.ID == "" {
		return "the cell"
	}
	name := "the agent's run " + run.ID
	if run.By == capture.ByPerson {
		name = fmt.Sprintf("the cell In[%d]", run.Count)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(run.Code), "\n")
	return fmt.Sprintf("%s (%s)", name, termtext.Line(first, 60))
}
