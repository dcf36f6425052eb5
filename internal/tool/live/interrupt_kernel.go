package live

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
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
	Notes      string `json:"-"` // its new output, and what goes on
}

// planInterrupt asks the kernel once, so that only the run that was approved can be stopped.
func planInterrupt(ctx context.Context, c *tool.Call, _ struct{}) (tool.Plan[Interruption], error) {
	work, err := c.Kernel.Work(ctx)
	if err == nil && work.Running {
		err = work.Unreachable
	}
	if err == nil && work.SubshellOnly {
		err = fault.New(fault.Unsupported, "Only %s is running, in a subshell. An interrupt reaches the main shell alone, so no interrupt was sent. Wait for its end, or have the user restart the kernel.", nameOf(work.Run))
	}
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
		intent.Action, intent.Harmless = "interrupt "+nameOf(run)+", which may have cells queued behind it", work.OwnAlone && !work.ReachesGroup
	default:
		intent.Action = "interrupt " + nameOf(run) + ", and so cancel any that are queued"
	}
	if work.Running && work.ReachesGroup {
		intent.Action += "; this also interrupts any process that the kernel has started"
	}
	return intent
}

func interrupt(ctx context.Context, c *tool.Call, work execute.Work) (Interruption, error) {
	if !work.Running {
		return Interruption{}, nil
	}
	followed := work.Run.ID
	var before string
	for _, kept := range c.Kernel.Runs() {
		// With its start unseen, the run is still worth following for its output.
		if kept.ID == work.Run.ID || work.Run.ID == "" && kept.Status == capture.StatusRunning {
			if run := kept.Read(); !run.Subshell {
				followed, before = run.ID, run.Output
			}
		}
	}
	stopped, err := c.Kernel.Interrupt(ctx, work)
	done := Interruption{WasRunning: err == nil, Stopped: stopped, Run: work.Run.ID, Name: nameOf(work.Run)}
	if err != nil && !errors.Is(err, execute.ErrEnded) {
		return Interruption{}, err
	}
	var notes []string
	for _, kept := range c.Kernel.Runs() {
		if kept.ID != followed && kept.Status != capture.StatusRunning {
			continue
		}
		switch run := kept.Read(); {
		case run.Subshell:
			notes = append(notes, "In a subshell, which no interrupt reaches, "+nameOf(run)+" goes on.")
		case run.ID == followed || followed == "" && run.Partial:
			done.Ended = new(RunOf(run))
			if added := newOutput(before, run.Output); added != "" {
				notes = append(notes, "  new output:\n"+page.Indent(page.CutMiddle(added, briefSectionChars, "see the activity"), "    "))
			}
		}
	}
	done.Notes = strings.Join(notes, "\n")
	if err == nil && !stopped {
		return Interruption{}, fault.New(fault.Timeout, "%s", strings.TrimSpace("The interrupt was sent, but "+done.Name+
			" is still running. It may have caught the interrupt, or be in native code, which stops when it returns. "+
			"Try again. If that never helps, the user can stop or restart the kernel in Jupyter.\n"+done.Notes))
	}
	return done, nil
}

// newOutput returns the lines after those that were there before. A long output has moved on in its end only.
func newOutput(before, after string) string {
	const anchorBytes = 500
	before = before[:strings.LastIndexByte(before, '\n')+1]
	if rest, grown := strings.CutPrefix(after, before); grown {
		return strings.TrimRight(rest, "\n")
	}
	anchor := before[max(len(before)-anchorBytes, 0):]
	if i := strings.LastIndex(after, anchor); i >= 0 {
		after = after[i+len(anchor):]
	}
	return strings.TrimRight(after, "\n")
}

// Text names what has stopped.
func (i Interruption) Text(tool.Audience) string {
	text := "Interrupted: " + i.Name + " has stopped."
	switch {
	case i.Name == "":
		return "Nothing is running, so no interrupt was sent."
	case !i.WasRunning:
		text = "No interrupt was sent: " + i.Name + " was no longer seen to be running."
	}
	if i.Ended != nil {
		text += "\n" + i.Ended.heading()
	}
	return strings.TrimSpace(text + "\n" + i.Notes)
}

func nameOf(run capture.Run) string {
	if run.ID == "" || run.Code == "" {
		return "the cell"
	}
	name := "the agent's run " + run.ID
	if run.By == capture.ByPerson {
		name = fmt.Sprintf("the cell In[%d]", run.Count)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(run.Code), "\n")
	return fmt.Sprintf("%s (%s)", name, termtext.Line(first, 60))
}
