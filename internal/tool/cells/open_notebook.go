package cells

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/launch"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// Open creates a notebook if need be, and gives it a kernel.
var Open = tool.Define(tool.Definition[openArguments, Opened]{
	Spec: tool.Spec{
		Name: "open_notebook", Title: "Open a notebook", Effect: tool.Runs, Notebook: true, Waits: true,
		Description: "Give a notebook a kernel, and create the file if need be. Uses the user's JupyterLab if it runs, but needs no Jupyter. Starting a kernel needs approval.",
	},
	Plan: planOpen,
})

type openArguments struct {
	Path       string `json:"path" required:"yes" help:"The .ipynb"`
	KernelName string `json:"kernel_name" help:"A kernelspec, such as ir; default: the notebook's, or Python"`
}

// Opened is what Open returns.
type Opened struct {
	Path, Kernel     string
	Created          bool
	Started          string // the kernelspec; "" if the notebook had a kernel
	Missing          string // the one that the notebook names, if another stands in
	Command, Server  string
	Own              bool // the kernel is our own process
	InTab, TabFailed bool
	SavesOutputs     bool
	Cells            string // what opening it in a tab did to its cells
}

func planOpen(ctx context.Context, c *tool.Call, arguments openArguments) (plan tool.Plan[Opened], err error) {
	d, err := c.Document(ctx, arguments.Path, false)
	if err != nil {
		return plan, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*tool.ReadTimeout)
	defer cancel()
	opening, err := d.PlanOpen(ctx, arguments.KernelName)
	if err != nil {
		return plan, err
	}
	command := opening.Spec.Command()
	plan.Intent = tool.Intent{Action: "start this kernel", Code: command, Scope: d.Key() + " " + opening.Server, Harmless: command == "", Once: true, Wait: tool.Wait(nil)}
	if opening.Server != "" {
		plan.Action = "have your server at " + opening.Server + " start this kernel"
	}
	if opening.Creates {
		plan.Action = "create a notebook and " + plan.Action
	}
	plan.Run = func(ctx context.Context) (Opened, error) {
		before, _ := d.Read(ctx, lab.ReadOptions{}) // a new notebook has nothing to read
		tabFailed, err := opening.Apply(ctx)
		if err != nil {
			return Opened{}, err
		}
		return Opened{
			Path: d.Path, Kernel: d.Kernel.ID, Created: opening.Creates, Started: opening.Spec.Name, Missing: opening.Missing, Command: launch.Spec{Argv: opening.Spec.Argv}.Command(),
			Server: opening.Server, Own: d.IsOwnProcess(), InTab: d.InTab(), TabFailed: tabFailed, SavesOutputs: d.SavesOutputs(),
			Cells: cellsInTab(ctx, c, d, before),
		}, nil
	}
	return plan, nil
}

// cellsInTab tells of the empty cell that JupyterLab adds to a new notebook, and of the ids that it gives to an old one.
func cellsInTab(ctx context.Context, c *tool.Call, d *document.Document, before *document.Content) string {
	if !d.InTab() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	now, err := d.Read(ctx, lab.ReadOptions{})
	if err != nil || now.Book.Len() == 0 {
		return ""
	}
	switch first := now.Book.Cell(1); {
	case now.Book.Len() == 1 && first.Source == "":
		c.Shown().Note(d, now, []string{first.ID})
		return "It has one empty cell, id=" + first.ID + ": replace that, and insert the rest."
	case before != nil && before.Book != nil && before.Book.Len() > 0 && before.Book.Cell(1).ID != first.ID:
		return "The tab gave its cells new ids: nb_read has them."
	}
	return ""
}

// Text says where the kernel is, and where outputs will go.
func (o Opened) Text(tool.Audience) string {
	text := &page.Builder{}
	verb := "Opened"
	if o.Created {
		verb = "Created"
	}
	switch path := termtext.Line(o.Path, 300); {
	case o.Started == "":
		text.Linef("%s %s, which already has the kernel %.8s.", verb, path, o.Kernel)
	case o.Own:
		text.Linef("%s %s with a new %s kernel, %.8s, which ends with this session: %s", verb, path, o.Started, o.Kernel, termtext.Line(o.Command, 300))
	default:
		text.Linef("%s %s with a new %s kernel, %.8s, on the user's server. It is theirs to shut down.", verb, path, o.Started, o.Kernel)
	}
	if o.Missing != "" {
		text.Linef("The notebook names the kernelspec %q, which is not installed where the kernel runs.", termtext.Line(o.Missing, 100))
	}
	switch {
	case o.TabFailed:
		text.Line("The user's JupyterLab was asked to open it, and has not confirmed that.")
	case o.InTab:
		text.Line("It is in a tab of the user's JupyterLab, where edits and outputs go, unsaved.")
	case o.SavesOutputs:
		text.Line("No tab has it, so edits and outputs go to the file.")
	default:
		text.Line("No tab has it, and outputs will not be saved in the file: the kernel is the user's, or their editor may have it open.")
	}
	if o.Cells != "" {
		text.Line(o.Cells)
	}
	return text.String()
}
