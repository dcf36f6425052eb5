package cells

import (
	"context"
	"errors"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Restart restarts a kernel through its owner, or shuts down one of our own.
var Restart = tool.Define(tool.Definition[restartArguments, Restarted]{
	Spec: tool.Spec{
		Name: "restart_kernel", Title: "Restart the kernel", Effect: tool.Runs, Kernel: tool.NeedsKernel, Waits: true, DeniesDisconnected: true,
		Description: "Restart a kernel, which loses its variables. Needs the user's approval.",
	},
	Plan: planRestart,
})

type restartArguments struct {
	Shutdown bool `json:"shutdown" help:"End it instead; only if it is kerneltap's own process"`
}

// Restarted is what Restart returns.
type Restarted struct {
	Shutdown bool `json:"-"`
	// Lost names the variables whose values no cell makes again, unless Unknown says why that cannot be told.
	Lost    []string `json:"lost"`
	Unknown string   `json:"unknown,omitempty"`
}

func planRestart(ctx context.Context, c *tool.Call, arguments restartArguments) (plan tool.Plan[Restarted], err error) {
	d, err := c.Document(ctx, "", false)
	if err != nil {
		return plan, err
	}
	finding, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	restart, err := d.PlanRestart(finding, arguments.Shutdown)
	if err != nil {
		return plan, err
	}
	done := Restarted{Shutdown: arguments.Shutdown}
	plan.Intent = tool.Intent{Action: "restart the kernel", Code: restart.Command, Once: true, MustAsk: restart.Command == "", Wait: tool.Wait(nil)}
	if arguments.Shutdown {
		plan.Action, plan.Code = "shut down the kernel", ""
	}
	if state := c.Kernel.State(); state == kernelproto.Dead || state == kernelproto.Restarting {
		plan.Action += ", which has died,"
	} else {
		done.Lost, done.Unknown = irreplaceable(ctx, c, d)
		if c.Kernel.State() == kernelproto.Busy {
			plan.Action += ", stop the running cell,"
		}
		plan.Action += " and lose all variables (" + done.loss() + ")"
	}
	plan.Scope = plan.Action
	plan.Run = func(ctx context.Context) (Restarted, error) { return done, restart.Apply(ctx) }
	return plan, nil
}

// irreplaceable returns the variables that running all cells would not bring back, or why that is unknown.
func irreplaceable(ctx context.Context, c *tool.Call, d *document.Document) (names []string, unknown string) {
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	content, err := d.Read(ctx, lab.ReadOptions{Outputs: true})
	if err != nil {
		return nil, "it has no notebook that can be read"
	}
	report, err := c.Kernel.CheckState(ctx, content)
	switch {
	case errors.As(err, new(statecheck.LanguageError)):
		return nil, "that can be told only in Python"
	case err != nil:
		return nil, "the kernel could not be asked"
	}
	names = slices.Clone(report.Unexplained)
	for _, f := range report.Findings {
		// A stale variable has Code if what changed it has left the notebook.
		if slices.Contains([]string{"hidden_variable", "agent_change", "unsaved_code"}, f.Kind) || f.Kind == "stale_variable" && f.Code != "" {
			names = append(names, f.Names...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), ""
}

func (r Restarted) loss() string {
	switch {
	case r.Unknown != "":
		return "which of them no cell can make again is unknown: " + r.Unknown
	case len(r.Lost) > 0:
		return "no cell can make these again: " + termtext.Line(page.JoinUpTo(r.Lost, len(r.Lost), 600), 700)
	}
	return "none was found that the cells cannot make again"
}

// Text says what is gone.
func (r Restarted) Text(tool.Audience) string {
	text := "The kernel has restarted, and its variables are gone"
	if r.Shutdown {
		text = "The kernel was shut down, and its variables are gone"
	}
	if len(r.Lost) > 0 {
		text += "; " + r.loss()
	}
	return text + "."
}
