package cells

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

func whole(cell, source string) args {
	return edits(args{"op": "replace", "cell": cell, "source": source})
}

func TestACredentialThatOnlyTheKernelGivesAway(t *testing.T) {
	const value, named = "Tr0ub4dor-x91", "c0rrect-H0rse"
	s, tab := withTab(t, policy.Allow, `db = login("`+value+`", 1)`, `password = "`+named+`"`)
	s.Kernel.Held = []kernel.Held{{Path: []string{"db", "password"}, Text: value}, {Path: []string{"password"}, Text: named}}
	s.Kernel.OnRun = func(string) fakekernel.Cell { return fakekernel.Cell{Output: value} }
	s.Call(live.ExecuteCode, args{"code": "show()"}).Has().Lacks(value)
	tab.Active, tab.Selection = "c1", value[2:]
	s.Call(saved.Read, book).Has(`login("[REDACTED]", 1)`).Lacks(value[2:])

	s.Call(Edit, whole("c1", `db = login("[REDACTED]", 2)`)).Fails(fault.InvalidInput, "in place of a credential")
	require(t, s.Call(Edit, edits(swap("c1", `"Tr0`, ""))).Fails(fault.Conflict).Text, s.Call(Edit, edits(swap("c1", `"Xy0`, ""))).Text)
	s.Call(Edit, edits(swap("c2", "password", "p"))).Fails(fault.InvalidInput, "would reveal")
	s.Call(Edit, edits(swap("c1", "db", "base"), swap("c1", "1)", "2)"))).Has()
	require(t, tab.Cells[0].Source, `base = login("`+value+`", 2)`)
}

func TestOnlyTheTextLastShownMayBeReplaced(t *testing.T) {
	s, tab := withTab(t, "", "x = 1  # a note")
	s.Call(saved.Read, book).Has()
	tab.Cells[0].Source = "x = 1"
	s.Call(saved.Read, book).Has()
	tab.Cells[0].Source = "x = 1  # a note"
	s.Call(Edit, whole("c1", "x = 2")).Fails(fault.Conflict, "# a note")
}

func TestARepeatWhoseEditsAreNotToBeSeen(t *testing.T) {
	s, tab := withTab(t, "", "x = 1")
	insert := insertAndRun("y = 2", 0)
	s.Call(Edit, insert).Fails(fault.ApprovalRequired)
	tab.Cells[1].ID = "reloaded"
	s.Call(Edit, insert).Fails(fault.Conflict, "have new ids")
	require(t, tab.Sources(), "|x = 1|y = 2")

	replace := args{"path": "a.ipynb", "edits": []args{swap("c1", "1", "1 + 1")}, "run": true, "timeout_seconds": 0}
	s.Call(Edit, replace).Fails(fault.ApprovalRequired)
	tab.Cells[0].Source += " # typed"
	s.Call(Edit, replace).Fails(fault.ApprovalRequired, "once, before the user was asked")
	tab.Cells[0].Source = "x = 1"
	s.Call(Edit, replace).Fails(fault.Conflict, "undone")
	s.Call(Edit, replace).Fails(fault.ApprovalRequired, "in the user's tab")
	require(t, tab.Sources()+ranCode(s), "|x = 1 + 1|y = 2")
}

func TestEditingAndRunningAFileWithoutIDs(t *testing.T) {
	s := serve(t, "", fakekernel.Options{})
	s.WriteFile("a.ipynb", strings.NewReplacer(`"id": "c1", `, "", `minor": 5`, `minor": 4`).Replace(onDisk))
	id := s.Call(saved.Read, book).Value.(saved.Cells).Cells[0].ID
	twin := args{"op": "insert", "source": "saved = 2", "after": "top"}
	call := args{"path": "a.ipynb", "run": true, "edits": []args{swap(id, "1", "2"), twin, {"op": "insert", "source": "last"}}}
	s.Call(Edit, call).Fails(fault.ApprovalRequired)
	_, err := s.Queue.Approve(s.Waiting())
	require(t, err, nil)
	ran := s.Call(Edit, call).Has("once, before the user was asked")
	require(t, ranCode(s), "saved = 2;saved = 2;last")
	for _, cell := range s.Call(saved.Read, book).Has("3 cells").Value.(saved.Cells).Cells {
		ran.Has("id=" + cell.ID + ": ")
	}
}

func TestATabThatUsesAnotherNotebooksDisconnectedKernel(t *testing.T) {
	s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{Edit, Run, saved.Read}, Kernels: 2})
	s.WriteFile("a.ipynb", onDisk)
	tab := s.OpenTab("x = 1")
	tab.KernelID = s.Other.Kernel.ID
	require(t, s.Other.Disconnect(), nil)
	s.Call(saved.Read, book).Has("saved = 1").Lacks("x = 1")
	s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(fault.Denied)
	s.Call(Run, allCells).Fails(fault.Denied)
	requireFile(t, s, onDisk)
	tab.KernelID = s.Kernel.Kernel.ID
	s.Call(Edit, edits(swap("c1", "1", "2"))).Has("in the user's tab")
}

func TestADisconnectedRemoteNotebookIsNotTheLocalFile(t *testing.T) {
	s := serve(t, policy.Allow, fakekernel.Options{Server: "https://hub.example.org/user/ana", Notebook: "a.ipynb"})
	s.WriteFile("a.ipynb", onDisk)
	s.OpenTab("x = 1")
	s.Call(saved.Read, book).Has("x = 1")
	s.Presence = lab.Presence{}
	require(t, s.Kernel.Disconnect(), nil)
	insert := []args{{"op": "insert", "source": "y = 2"}}
	s.Call(Edit, edits(insert...)).Fails(fault.Denied, "./a.ipynb")
	requireFile(t, s, onDisk)
	s.Call(Edit, args{"path": "./a.ipynb", "edits": insert}).Has("in the file")
}

func TestMarkdownIsRendered(t *testing.T) {
	s, tab := withTab(t, "", "# One", "# Two")
	tab.Cells[0].Type, tab.Cells[1].Type, tab.Active = "markdown", "markdown", "c2"
	s.Call(Run, args{"path": "a.ipynb", "cells": []string{"c1"}}).Has("Markdown is rendered")
	s.Call(Run, allCells).Has("left unrendered", ": c2")
	require(t, ranCode(s), "")
}

func TestStaleCellsOfAnotherLanguage(t *testing.T) {
	s := serve(t, policy.Allow, fakekernel.Options{Language: "r"})
	s.WriteFile("a.ipynb", strings.Replace(onDisk, `"metadata": {}`, `"metadata": {"language_info": {"name": "R"}}`, 1))
	s.Call(Run, args{"path": "a.ipynb", "select": "stale"}).Fails(fault.Unsupported, "only in Python", "select all")
}

func TestAFileThatIsOpenedAsItIsWritten(t *testing.T) {
	s := serve(t, "", fakekernel.Options{})
	s.WriteFile("a.ipynb", onDisk)
	s.Call(Edit, edits(swap("c1", "1", "2"))).Has("in the file").Lacks("browser")
	s.AfterFind = func() { s.OpenTab("saved = 2") }
	s.Call(Edit, edits(swap("c1", "2", "3"))).Has("in the file", "may show the old text")
}

func TestOnlySilenceMeansAllOrNone(t *testing.T) {
	s, tab := withTab(t, "", "x = 1")
	for code, want := range map[fault.Code]string{fault.Timeout: "All of them were made, or none", fault.Unsupported: "part way"} {
		tab.Before = func(method string) error {
			if method != "Apply" {
				return nil
			}
			return server.NewError(lab.ErrUnknown, &fault.Error{Code: code, Message: "It failed part way."})
		}
		s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(code, want)
	}
}
