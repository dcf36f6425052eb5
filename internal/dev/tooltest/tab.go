package tooltest

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// Tab is a fake JupyterLab tab that has a.ipynb open. Set its fields between calls.
type Tab struct {
	Cells             []edit.Cell
	Active, Selection string
	Running           []string
	// Before is called as each request arrives, with the method's name. It stands for what the user does just then.
	Before func(method string) error
	// Answers gives the user's answers, and Questions has what they were asked.
	Answers   chan lab.Answer
	Questions chan lab.Question
	Withdrawn chan string // the ids of the questions that were taken back

	KernelID string
}

// OpenTab opens a.ipynb with these code cells, whose ids are c1, c2 and so on.
func (s *Server) OpenTab(sources ...string) *Tab {
	tab := &Tab{KernelID: s.Kernel.Kernel.ID, Answers: make(chan lab.Answer, 9), Questions: make(chan lab.Question, 9), Withdrawn: make(chan string, 9)}
	for i, source := range sources {
		tab.Cells = append(tab.Cells, edit.Cell{ID: fmt.Sprint("c", i+1), Type: "code", Source: source})
	}
	s.Presence = lab.Presence{Tab: tab, Browser: true}
	return tab
}

type tabs struct{ s *Server }

func (t tabs) Local(_ context.Context, path string) (lab.Presence, error) {
	if filepath.Base(path) != "a.ipynb" {
		return lab.Presence{}, nil
	}
	if t.s.AfterFind != nil {
		defer t.s.AfterFind()
	}
	return t.s.Presence, nil
}

func (t tabs) Remote(context.Context, string) (lab.Presence, error) { return t.s.Presence, nil }
func (tabs) Close()                                                 {}

func (tabs) Hosts(string) []lab.Host                       { return nil }
func (tabs) HostOf(context.Context, string) *server.Client { return nil }

// StartKernel starts none.
func (t *Tab) StartKernel(context.Context, string) error { return t.arrive("StartKernel") }

// Restart restarts none.
func (t *Tab) Restart(context.Context, string) error { return t.arrive("Restart") }

func (t *Tab) arrive(method string) error {
	if t.Before == nil {
		return nil
	}
	return t.Before(method)
}

func (t *Tab) index(id string) int {
	return slices.IndexFunc(t.Cells, func(cell edit.Cell) bool { return cell.ID == id })
}

// Sources returns the cells' text, each after a bar.
func (t *Tab) Sources() (all string) {
	for _, cell := range t.Cells {
		all += "|" + cell.Source
	}
	return all
}

// Read gives the cells, of which those with an id like c1 have run.
func (t *Tab) Read(context.Context, lab.ReadOptions) (lab.Snapshot, error) {
	err := t.arrive("Read")
	var cells []Args
	for _, cell := range t.Cells {
		stored := Args{"id": cell.ID, "cell_type": cell.Type, "source": cell.Source, "metadata": Args{}}
		if count, err := strconv.Atoi(cell.ID[1:]); err == nil && len(cell.ID) < 5 {
			stored["execution_count"] = count
		}
		cells = append(cells, stored)
	}
	book := Args{"nbformat": 4, "nbformat_minor": 5, "metadata": Args{"language_info": Args{"name": "python"}}, "cells": cells}
	return lab.Snapshot{Notebook: []byte(tool.JSON(book)), Active: t.Active, Selection: t.Selection, Running: t.Running, Dirty: true, KernelID: t.KernelID}, err
}

// Apply makes all of the steps, or none.
func (t *Tab) Apply(_ context.Context, _ string, steps []lab.Step) error {
	if err := t.arrive("Apply"); err != nil {
		return err
	}
	next := &Tab{Cells: slices.Clone(t.Cells)}
	for _, step := range steps {
		cell := edit.Cell{ID: step.Cell, Type: step.Type, Source: step.Source}
		at := next.index(step.Cell)
		if step.Op != "insert" {
			if at < 0 || step.Op != "move" && next.Cells[at].Source != step.Expect {
				return lab.ErrChanged
			}
			if cell.Type = cmp.Or(step.Type, next.Cells[at].Type); step.Op == "move" {
				cell = next.Cells[at]
			}
			next.Cells = slices.Delete(next.Cells, at, at+1)
		}
		if step.Op == "insert" || step.Op == "move" {
			if at = next.index(step.After) + 1; step.After == "" {
				at = len(next.Cells)
			}
		}
		if step.Op != "delete" {
			next.Cells = slices.Insert(next.Cells, at, cell)
		}
	}
	t.Cells = next.Cells
	return nil
}

// Run only checks the cell: the fake kernel runs it.
func (t *Tab) Run(_ context.Context, cell, expect string) (string, error) {
	if err := t.arrive("Run"); err != nil {
		return "", err
	}
	if at := t.index(cell); at < 0 || t.Cells[at].Source != expect {
		return "", lab.ErrChanged
	}
	return "request", nil
}

// Render leaves the active cell.
func (t *Tab) Render(_ context.Context, cells []string) (left []string, err error) {
	if slices.Contains(cells, t.Active) {
		left = []string{t.Active}
	}
	return left, t.arrive("Render")
}

// Ask waits for the next of Answers.
func (t *Tab) Ask(ctx context.Context, question lab.Question) (answer lab.Answer, err error) {
	t.Questions <- question
	select {
	case answer = <-t.Answers:
		return answer, t.arrive("Answer")
	case <-ctx.Done():
		t.Withdrawn <- question.ID
		return answer, ctx.Err()
	}
}
