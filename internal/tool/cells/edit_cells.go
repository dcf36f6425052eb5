// Package cells holds the tools that open a notebook, change and run its cells and restart its kernel, each in a file of its name.
package cells

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// Edit changes cells: in the tab that has the notebook open, or else in its file.
var Edit = tool.Define(tool.Definition[editArguments, Edited]{
	Spec: tool.Spec{
		Name: "edit_cells", Title: "Edit cells", Effect: tool.Writes, Notebook: true, Waits: true, Stateful: true,
		Description: "Change a notebook's cells, live in the user's tab or else in the file; all edits or none. The user can undo them. Cell ids are from nb_read.",
	},
	Plan: planEdit,
})

type editArguments struct {
	Path    string         `json:"path" required:"yes" help:"The notebook"`
	Edits   []edit.Request `json:"edits" required:"yes" help:"Applied in order"`
	Run     bool           `json:"run" help:"Then run the inserted and changed code cells"`
	Timeout *float64       `json:"timeout_seconds" max:"600" help:"As for run_cells"`
}

// Edited is what Edit returns.
type Edited struct {
	document.Change
	Repeated bool // an earlier call made the edits, and awaited approval to run them
	Ran      *Ran
}

func planEdit(ctx context.Context, c *tool.Call, arguments editArguments) (plan tool.Plan[Edited], err error) {
	ctx, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
	defer cancel()
	d, err := c.Document(ctx, arguments.Path, false)
	if err != nil {
		return plan, err
	}
	var checkpoint tool.Checkpoint
	if arguments.Run {
		checkpoint = c.Checkpoint(d.Key(), tool.JSON(arguments.Edits))
		var earlier progress
		if data, found := checkpoint.Load(); found && json.Unmarshal([]byte(data), &earlier) == nil {
			done, err := resume(ctx, d, checkpoint, earlier)
			plan.Harmless = true
			plan.Run = func(ctx context.Context) (Edited, error) { return runEdited(ctx, c, arguments, done, checkpoint) }
			return plan, err
		}
	}
	batch, err := d.PlanEdit(ctx, arguments.Edits, c.Shown())
	if err != nil {
		return plan, err
	}
	plan.Intent = tool.Intent{Action: "edit cells", Writes: batch.Sources(), Scope: d.Key(), Wait: tool.Wait(arguments.Timeout)}
	plan.Code, plan.Cells = batch.Describe()
	if d.InOtherEditor() {
		plan.Code = "# Another editor has this file open. Save first: unsaved work there would conflict.\n\n" + plan.Code
		plan.MustAsk, plan.Once = true, true
	}
	plan.Run = func(ctx context.Context) (Edited, error) {
		applying, cancel := context.WithTimeout(ctx, tool.ReadTimeout)
		defer cancel()
		change, err := batch.Apply(applying, c.Client())
		done := Edited{Change: change}
		if err != nil || !arguments.Run || len(change.Code) == 0 {
			return done, err
		}
		if c.WouldAsk(Run) {
			if err := checkpoint.Save(tool.JSON(progress{change, batch.Before(change.Code)})); err != nil {
				return done, fault.New(fault.StoreError, "%s\nThe edits stay, but nothing was run, as the state directory cannot be written: %v. Do not send them again.", done.Text(c.Audience), err)
			}
		}
		return runEdited(ctx, c, arguments, done, checkpoint)
	}
	return plan, nil
}

// progress is a call that has made its edits, and awaits approval to run them.
type progress struct {
	Change document.Change
	Before map[string]string // the fingerprints of the cells that it replaced
}

// resume returns the edits that an earlier call made. If no sign of them is left, they may have been undone
// or only have new ids, so the agent must look before they are made again.
func resume(ctx context.Context, d *document.Document, checkpoint tool.Checkpoint, earlier progress) (Edited, error) {
	content, err := d.ReadToAct(ctx, lab.ReadOptions{})
	if err == nil {
		now := content.Fingerprints()
		if !slices.ContainsFunc(earlier.Change.Code, func(id string) bool { return now[id] != "" && now[id] != earlier.Before[id] }) {
			checkpoint.Clear()
			return Edited{}, fault.New(fault.Conflict, "An earlier call made these edits, but they have since been undone, or their cells have new ids. "+
				"Nothing was changed or run. Read the notebook first: sending this call again makes the edits anew.")
		}
	}
	return Edited{Change: earlier.Change, Repeated: true}, nil // the run reports a notebook that is out of reach
}

// The pipeline's words are for a call that has done nothing at all.
var onlyNotRun = strings.NewReplacer("othing was done", "othing was run")

func runEdited(ctx context.Context, c *tool.Call, arguments editArguments, done Edited, checkpoint tool.Checkpoint) (Edited, error) {
	ids := make([]any, len(done.Code))
	for i, id := range done.Code {
		ids[i] = id
	}
	ran, err := tool.Then[Ran](c, Run, map[string]any{"path": arguments.Path, "cells": ids, "timeout_seconds": tool.Wait(arguments.Timeout).Seconds()})
	if _, asked := errors.AsType[*tool.Question](err); asked {
		return done, err
	}
	if err == nil {
		checkpoint.Clear()
		done.Ran = &ran
		return done, nil
	}
	failure := fault.Of(err, fault.Unsupported)
	next := "The edits stay: do not send them again."
	if failure.Code == fault.ApprovalRequired || ctx.Err() != nil {
		next = "The edits stay, and repeating this call does not make them again."
	} else {
		checkpoint.Clear()
	}
	return done, fault.New(failure.Code, "%s\n%s %s", done.Text(c.Audience), next, onlyNotRun.Replace(failure.Message))
}

// Text says what changed, gives the new ids, and names what is stale.
func (e Edited) Text(to tool.Audience) string {
	const listChars = 1500
	text := &page.Builder{}
	place := "in the file; `kerneltap undo` takes it back"
	if e.InTab {
		place = "in the user's tab, unsaved"
	}
	if e.Repeated {
		place += " (once, before the user was asked)"
	}
	text.Linef("Edited %s %s:", termtext.Line(e.Path, 300), place)
	past := map[string]string{"replace": "replaced", "insert": "inserted", "delete": "deleted", "move": "moved"}
	for _, cell := range e.Cells {
		if cell.Number == 0 {
			text.Linef("  %s id=%s", past[cell.Op], cell.ID)
		} else {
			text.Linef("  %s cell %d, id=%s", past[cell.Op], cell.Number, cell.ID)
		}
	}
	if e.Opened && !e.Repeated {
		text.Line("A browser opened it just then, and may show the old text: read it again.")
	}
	if e.Renamed > 0 {
		text.Linef("This file stores no ids, so %s got a new one: read it again for those.", termtext.Count(e.Renamed, "other cell"))
	}
	writeFaults(text, e.Faults)
	stale := e.Stale
	if e.Ran != nil {
		stale = slices.DeleteFunc(slices.Clone(stale), e.Ran.succeeded)
	}
	if len(stale) > 0 {
		text.Line("Stale until run again: " + page.JoinUpTo(stale, len(stale), listChars))
	}
	if e.Unanalyzed {
		text.Line("Cells that depend on these are stale too; only in Python can they be named.")
	}
	if e.Ran != nil {
		e.Ran.write(text, to)
	}
	return text.String()
}

// Pictures returns the plots of the cells that ran.
func (e Edited) Pictures() []imaging.Rendered {
	if e.Ran == nil {
		return nil
	}
	return e.Ran.Pictures()
}
