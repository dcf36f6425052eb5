package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
	"github.com/kerneltap/kerneltap/notebook"
)

// Change is what a batch of edits did.
type Change struct {
	Path  string
	InTab bool
	// Opened is true if a browser opened the notebook while its file was being written.
	Opened bool
	Cells  []ChangedCell // in the order of the edits
	// Code is the code cells that were inserted or changed, and Stale the cells that have run and now
	// need to run again. Both are ids, in notebook order.
	Code, Stale []string
	// Unanalyzed is true if the language is not one whose cells' dependencies are known.
	Unanalyzed bool
	Faults     []rules.Fault // those that the edits brought in
	Renamed    int           // untouched cells whose derived id is now another
}

// ChangedCell is one edit.
type ChangedCell struct {
	Op     string
	ID     string
	Number int // its position afterwards; 0 if it is gone
}

func (e *Edit) change() Change {
	change := Change{Path: e.d.Path, InTab: e.d.InTab(), Faults: edit.NewFaults(e.content.data, e.before, e.after)}
	idOf := func(id string) string { return cmp.Or(e.ids[id], id) }
	touched := map[string]bool{}
	for _, step := range e.steps {
		change.Cells = append(change.Cells, ChangedCell{step.Op, idOf(step.Cell), indexOf(e.after, step.Cell) + 1})
		touched[step.Cell] = touched[step.Cell] || step.Op != "move"
	}
	affected, analyzed := e.affected(touched)
	hasRun := map[string]bool{}
	for i, cell := range e.before {
		if affected[cell.ID] {
			was := e.content.Book.Cell(i + 1)
			hasRun[cell.ID] = was.Count > 0 || len(was.Outputs) > 0
		}
	}
	for _, cell := range e.after {
		if _, edited := touched[cell.ID]; !edited && idOf(cell.ID) != cell.ID {
			change.Renamed++
		}
		if cell.Type == "code" && touched[cell.ID] {
			change.Code = append(change.Code, idOf(cell.ID))
		}
		if cell.Type == "code" && hasRun[cell.ID] {
			change.Stale = append(change.Stale, idOf(cell.ID))
		}
	}
	change.Unanalyzed = !analyzed && len(change.Code) > 0
	return change
}

// affected returns the touched cells, those that now take their inputs from other cells, and all that depend on either.
func (e *Edit) affected(touched map[string]bool) (affected map[string]bool, analyzed bool) {
	affected = maps.Clone(touched)
	if e.content.Book.Language() != "python" {
		return affected, false
	}
	before, after := inputsOf(e.before), inputsOf(e.after)
	for _, cell := range e.after { // inputs come from earlier cells, so one pass does
		inputs := after[cell.ID]
		if !slices.Equal(inputs, before[cell.ID]) || slices.ContainsFunc(inputs, func(id string) bool { return affected[id] }) {
			affected[cell.ID] = true
		}
	}
	return affected, true
}

// inputsOf returns, for each cell of a Python notebook, the sorted ids of those whose values it uses.
func inputsOf(cells []edit.Cell) map[string][]string {
	book, err := notebook.Parse(pythonNotebook(cells))
	if err != nil {
		return nil
	}
	graph, _ := book.Graph()
	inputs := map[string][]string{}
	for _, edge := range graph.Edges {
		to := cells[edge.To-1].ID
		inputs[to] = append(inputs[to], cells[edge.From-1].ID)
	}
	for _, ids := range inputs {
		slices.Sort(ids)
	}
	return inputs
}

func pythonNotebook(cells []edit.Cell) []byte {
	type stored struct {
		Type   string `json:"cell_type"`
		Source string `json:"source"`
	}
	all := make([]stored, len(cells))
	for i, cell := range cells {
		all[i] = stored{cell.Type, cell.Source}
	}
	data, _ := json.Marshal(all, jsontext.AllowInvalidUTF8(true)) // strings alone
	return fmt.Appendf(nil, `{"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": %s}`, data)
}
