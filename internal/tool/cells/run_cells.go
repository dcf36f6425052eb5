package cells

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// Run runs a notebook's own cells.
var Run = tool.Define(tool.Definition[runArguments, Ran]{
	Spec: tool.Spec{
		Name: "run_cells", Title: "Run cells", Effect: tool.Runs, Notebook: true, Waits: true,
		Description: "Run a notebook's cells in its kernel, with the user's approval; get their output and plots. Stops at the first error. Pass cells or select.",
	},
	Plan: planRun,
})

type runArguments struct {
	Path    string   `json:"path" required:"yes" help:"The notebook"`
	Cells   []string `json:"cells" help:"Ids, in the order to run"`
	Select  string   `json:"select" enum:"all,stale" help:"stale: those that check_state lists"`
	Timeout *float64 `json:"timeout_seconds" max:"600" help:"Seconds to wait; default 30. A cell that has started is never stopped"`
}

// Ran is what Run returns.
type Ran struct {
	Cells      []RanCell
	NotStarted []string // ids
	Stopped    string   // why, unless the last cell's own status says so
	Notes      []string
	Saved      string // where the outputs are, unless in a tab
	Shown      live.Gallery
	Pending    []string // the images that are not shown
}

// RanCell is a cell that started.
type RanCell struct {
	ID     string
	Number int
	Run    live.Run
}

func planRun(ctx context.Context, c *tool.Call, arguments runArguments) (plan tool.Plan[Ran], err error) {
	if err := tool.RequireOne("cells", "select", len(arguments.Cells) > 0, arguments.Select != ""); err != nil {
		return plan, err
	}
	d, err := c.Document(ctx, arguments.Path, false)
	if err != nil {
		return plan, err
	}
	chosen, err := choose(ctx, c, d, arguments)
	if err != nil {
		return plan, err
	}
	cells, wait := chosen.code, tool.Wait(arguments.Timeout)
	plan.Intent = tool.Intent{Action: "run this cell", Code: document.Code(cells), Harmless: len(cells) == 0, Wait: wait}
	if len(cells) > 1 {
		plan.Action = fmt.Sprintf("run these %d cells", len(cells))
	}
	for _, cell := range cells {
		plan.Cells = append(plan.Cells, cell.ID)
	}
	plan.Scope = strings.Join(plan.Cells, " ")
	plan.Run = func(ctx context.Context) (Ran, error) { return run(ctx, c, d, chosen, time.Now().Add(wait)) }
	return plan, nil
}

// choice is the cells that a call names.
type choice struct {
	code     []document.Runnable
	markdown []string // ids
	notes    []string
}

func choose(ctx context.Context, c *tool.Call, d *document.Document, arguments runArguments) (chosen choice, err error) {
	reading, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	content, err := d.ReadToAct(reading, lab.ReadOptions{Outputs: arguments.Select == "stale"})
	if err == nil {
		err = d.ChooseKernel(reading, content)
	}
	if err == nil {
		err = c.UseKernelOf(ctx, d)
	}
	if err != nil {
		return chosen, err
	}
	var numbers []int
	if arguments.Select == "stale" {
		numbers, chosen.notes, err = staleCells(ctx, c, content)
	} else {
		numbers, err = content.Numbers(arguments.Cells)
	}
	if err == nil {
		chosen.code, chosen.markdown, err = content.Runnables(numbers)
	}
	return chosen, err
}

func staleCells(ctx context.Context, c *tool.Call, content *document.Content) (numbers []int, notes []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	report, err := c.Kernel.CheckState(ctx, content)
	if _, isOther := errors.AsType[statecheck.LanguageError](err); isOther {
		err = fault.New(fault.Unsupported, "Stale cells are known only in Python, so nothing was run. Pass their ids as cells, or select all.")
	}
	if err == nil && report.Restart {
		err = fault.New(fault.Conflict, "Nothing was run. %s", report.Advice)
	}
	return report.Rerun, report.Notes, err
}

// run sends one cell at a time, so that those after an error or the deadline never reach the kernel.
func run(ctx context.Context, c *tool.Call, d *document.Document, chosen choice, deadline time.Time) (Ran, error) {
	ran, cells := Ran{Notes: chosen.notes}, chosen.code
	if d.InTab() && len(chosen.markdown) > 0 {
		ran.Notes = append(ran.Notes, render(ctx, d, chosen.markdown))
	}
	var started atomic.Bool
	defer live.ReportEverySecond(ctx, c.Progress, &started)()
	var failure error
	sent := 0
	for life := d.Kernel.Life(); sent < len(cells); {
		cell := cells[sent]
		if sent > 0 && (time.Now().After(deadline) || ctx.Err() != nil) {
			ran.Stopped = "The wait ended."
			break
		}
		if d.Kernel.Life() != life {
			failure = fault.New(fault.KernelDead, "The kernel was restarted or disconnected, which ends the approval.")
			break
		}
		started.Store(false)
		outcome, err := c.Kernel.RunCell(ctx, d, cell, deadline, func() { started.Store(true) })
		if failure = explain(err, cell); err == nil || errors.Is(err, execute.ErrMayRun) || started.Load() || isUnconfirmed(err) {
			sent++
		}
		if err != nil {
			break
		}
		ran.Cells = append(ran.Cells, RanCell{cell.ID, cell.Number, live.RunOf(outcome.Run)})
		if outcome.KernelEnded {
			failure = fault.New(fault.KernelDead, "The kernel ended or was cut off during cell %d. If it ended, its variables are gone.", cell.Number)
		}
		if failure != nil || outcome.Run.Status != capture.StatusOK {
			break
		}
	}
	for _, cell := range cells[sent:] {
		ran.NotStarted = append(ran.NotStarted, cell.ID)
	}
	if !d.InTab() && len(ran.Cells) > 0 {
		ran.Saved = save(ctx, d)
	}
	if failure != nil {
		coded := kernel.Classify(failure)
		if ran.Stopped = coded.Message; len(ran.Cells) == 0 || coded.Code == fault.KernelDead || coded.Code == fault.NoKernel {
			return Ran{}, fault.New(coded.Code, "%s", ran.Text(c.Audience))
		}
	}
	if ctx.Err() == nil { // otherwise nobody gets the reply, and the images must stay pending
		var runs []string
		for _, cell := range ran.Cells {
			runs = append(runs, cell.Run.ID)
		}
		ran.Shown, ran.Pending = live.ShowImagesOf(ctx, c, runs...)
	}
	return ran, nil
}

// save says what came of it.
func save(ctx context.Context, d *document.Document) string {
	switch unsaved, cause := d.SaveOutputs(ctx); {
	case cause != nil:
		return fmt.Sprintf("Outputs not saved in the file: %s. %s", page.JoinUpTo(unsaved, len(unsaved), 500), kernel.Classify(cause).Message)
	case d.Saving():
		return "The outputs are saved in the file."
	}
	return "No tab has the notebook, so these outputs are not in it."
}

// render says what came of it.
func render(ctx context.Context, d *document.Document, ids []string) string {
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	switch left, err := d.Render(ctx, ids); {
	case err != nil:
		return "The tab did not confirm that it rendered the Markdown."
	case len(left) > 0:
		return "Markdown left unrendered, as the user is editing it or it might load from the network: " + page.JoinUpTo(left, len(left), 500)
	}
	return "The Markdown is rendered."
}

// isUnconfirmed recognises a tab that may or may not have started the cell.
func isUnconfirmed(err error) bool { return errors.Is(err, lab.ErrUnknown) }

func explain(err error, cell document.Runnable) error {
	switch {
	case errors.Is(err, execute.ErrNotRun):
		return fault.New(fault.KernelBusy, "The kernel was busy until the wait ended. Call again when it is idle, or wait longer.")
	case errors.Is(err, execute.ErrMayRun):
		return fault.New(fault.Timeout, "Cell %d was sent just as another started, and will run after that one. Check the activity before running it again.", cell.Number)
	case errors.Is(err, execute.ErrAborted):
		return fault.New(fault.KernelBusy, "The kernel dropped cell %d, as one of the user's failed just before it.", cell.Number)
	case isUnconfirmed(err):
		return fault.New(fault.Timeout, "The tab did not confirm that cell %d started. Check the activity before running it again.", cell.Number)
	}
	return err
}

func (r Ran) succeeded(id string) bool {
	return slices.ContainsFunc(r.Cells, func(cell RanCell) bool { return cell.ID == id && cell.Run.Status == capture.StatusOK })
}

// Text gives each cell's output, and says which did not run.
func (r Ran) Text(to tool.Audience) string {
	text := &page.Builder{}
	r.write(text, to)
	return text.String()
}

// write gives the last cell most of the room, since that is the one that failed or has the result.
func (r Ran) write(text *page.Builder, to tool.Audience) {
	const listChars, leastChars = 1000, 300
	if len(r.Cells) == 0 && r.Stopped == "" {
		text.Line("There is no code to run: the cells are empty, not code, or not known to be stale.")
	}
	for _, note := range r.Notes {
		text.Line(note)
	}
	room, cells := max(page.Chars-text.Len(), page.Chars/4), r.Cells
	if most := room / 2 / leastChars; len(cells) > most {
		text.Linef("%s ran without error; get_activity has their output. Then:", termtext.Count(len(cells)-most, "cell"))
		cells = cells[len(cells)-most:]
	}
	for i, cell := range cells {
		chars := room / 2 / len(cells)
		if i == len(cells)-1 {
			chars = max(page.Chars-text.Len(), room/2)
		}
		text.Linef("cell %d, id=%s: %s", cell.Number, cell.ID, cell.Run.Report(to, chars))
	}
	if len(r.Shown) > 0 {
		text.Line("Pictures, in order:")
	}
	r.Shown.Write(text, to, r.Pending)
	if len(cells) > 0 {
		if note := cells[len(cells)-1].Run.Sequel(to); note != "" {
			text.Line(note)
		}
	}
	if r.Stopped != "" {
		text.Line(r.Stopped)
	}
	if len(r.NotStarted) > 0 {
		text.Line("Not started, and will not run: " + page.JoinUpTo(r.NotStarted, len(r.NotStarted), listChars))
	}
	if r.Saved != "" {
		text.Line(r.Saved)
	}
}

// Pictures returns the newest plots of the cells that ran.
func (r Ran) Pictures() []imaging.Rendered { return r.Shown.Pictures() }
