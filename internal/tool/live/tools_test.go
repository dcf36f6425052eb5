package live

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/tool"
)

type args = tooltest.Args

func pixels(t *testing.T) []byte {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestListVariables(t *testing.T) {
	s := tooltest.For(t, ListVariables)
	list := func(variables ...inspect.Variable) {
		s.Kernel.Listing = inspect.Listing{Variables: variables, Total: len(variables)}
	}
	key := inspect.Variable{Name: "api_key", Type: "str", Preview: "'correct horse'", Fingerprint: "print1"}
	list(key, inspect.Variable{Name: "n", Type: "int", Preview: "1", Fingerprint: "print2"}, inspect.Variable{Name: "old", Type: "int", Preview: "0"})
	s.Call(ListVariables, nil).Has("3 variable(s):", "api_key: str = '[REDACTED]' (length 13)", "n: int = 1").Lacks("horse", "print1")
	list(key, inspect.Variable{Name: "n", Type: "int", Preview: "2", Fingerprint: "print3"})
	s.Call(ListVariables, args{"changed": true}).Has("modified n: int = 2", "removed old").Lacks("api_key")
	s.Kernel.Restart()
	s.Call(ListVariables, args{"changed": true}).Has("The kernel restarted", "No variable has changed")
}

func TestChangesThatDoNotFitStayChanged(t *testing.T) {
	s := tooltest.For(t, ListVariables)
	for i := range 150 {
		s.Kernel.Listing.Variables = append(s.Kernel.Listing.Variables, inspect.Variable{Name: fmt.Sprint("v", i), Type: "str", Preview: strings.Repeat("x", 100)})
	}
	s.Kernel.Listing.Total = 150
	first := s.Call(ListVariables, args{"changed": true}).Has("first listing", "call again with changed=true")
	second := s.Call(ListVariables, args{"changed": true}).Has("added v149")
	if shown := strings.Count(first.Text+second.Text, "  added v"); shown != 150 {
		t.Errorf("%d of 150 were shown", shown)
	}
}

func TestInspectVariable(t *testing.T) {
	s := tooltest.For(t, InspectVariable)
	s.Kernel.Value = inspect.Value{Name: "users", Type: "DataFrame", Shape: []int64{9, 2}, Page: &inspect.Table{
		Header: []string{"", "name", "password"}, Rows: [][]string{{"0", "'ana'", "'correct horse'"}}, Total: 9,
	}}
	s.Call(InspectVariable, args{"name": "users", "limit": 1}).Has("shape: (9, 2)", "0 | 'ana' | '[REDACTED]'", "8 more: pass offset=1").Lacks("horse")
	s.Kernel.Err = inspect.ErrNotFound
	s.Call(InspectVariable, args{"name": "nope"}).Fails(fault.NotFound)
}

func TestGetStack(t *testing.T) {
	s := tooltest.For(t, GetStack)
	s.Call(GetStack, nil).Has("No cell is running")
	s.Kernel.Stack = inspect.Stack{Error: "KeyError: 'a'", Frames: []inspect.Frame{
		{Function: "load", File: "In[3]", Line: 2, Source: "d['a']", Locals: []inspect.Variable{{Name: "password", Type: "str", Preview: "'correct horse'"}}},
	}}
	s.Kernel.Stack.AsOf = time.Now().Add(-time.Hour)
	s.Call(GetStack, nil).Has("its answer from 1h", "Last error: KeyError", "#0 In[3] line 2, in load: d['a']", "Locals of #0").Lacks("horse", "raised in")

	stack := &s.Kernel.Stack
	stack.ErrorCount, stack.CellsSince = 3, 2
	s.Call(GetStack, nil).Has("raised in In[3], and 2 cells ran after it")
	stack.SucceededCount = 5
	stack.Causes = []inspect.Cause{{Number: 1, Relation: "cause", Error: "OSError: password='correct horse'", Frames: []inspect.Frame{
		{Number: 1, Function: "read", Locals: stack.Frames[0].Locals}, {Number: 2, OmittedLocals: 3}, {Number: 3, Note: "why"},
	}}}
	s.Call(GetStack, nil).Has("has since succeeded, as In[5]", "The last error was caused by: OSError", "Locals of #1",
		"#3 are not read: why.", "pass frame=N").Lacks("horse")
}

func TestGetEnvironment(t *testing.T) {
	s := tooltest.For(t, GetEnvironment)
	s.Kernel.Environment = inspect.Environment{Language: "python", Version: "3.12", MemoryBytes: 2e9, Packages: []inspect.Package{{Name: "numpy", Version: "2.1", Direct: true}, {Name: "six", Version: "1.17"}}}
	s.Call(GetEnvironment, nil).Has("Language: python 3.12", "Memory: 2.0 GB", "Imported packages: numpy 2.1\nThese loaded 1 more")
	s.Call(GetEnvironment, args{"filter": "num"}).Has(`Installed packages matching "num": numpy`)
}

func TestGetActivity(t *testing.T) {
	s := tooltest.For(t, GetActivity)
	for i := range 40 {
		s.Kernel.RunCell(fakekernel.Cell{Code: fmt.Sprint("step(", i+1, ")"), Output: strings.Repeat("a line\n", 100)})
	}
	s.Call(GetActivity, nil).Has("10 of 40 run(s)", "(30 earlier: pass offset=10)", "step(31)", "step(40)").Lacks("step(30)")
	s.Call(GetActivity, args{"offset": 38}).Has("2 of 40 run(s)", "step(1)", "step(2)").Lacks("earlier")
	s.Call(GetActivity, args{"offset": 50}).Has("0 of 40 run(s)")
	s.Call(GetActivity, args{"since": "In[35]", "limit": 2}).Has("2 of 5 run(s)", "step(36)", "and 3 more: pass since=").Lacks("step(38)")
	s.Call(GetActivity, args{"id": "In[7]"}).Has("step(7)").Lacks("step(8)")
	s.Call(GetActivity, args{"id": "In[70]"}).Fails(fault.NotFound)
	if all := s.Call(GetActivity, args{"limit": 40}).Has("earlier: pass offset="); len(all.Value.(Activity).Runs) != 40 {
		t.Error("a program got only the runs that fit a model's page")
	}
}

func TestGetImages(t *testing.T) {
	s := tooltest.For(t, GetImages)
	s.Call(GetImages, nil).Has("Captured 0 image(s).", "%load_ext kerneltap")
	for range 5 {
		s.Kernel.RunCell(fakekernel.Cell{Code: "plot()", PNG: pixels(t)})
	}
	first := s.Call(GetImages, nil).Has("Captured 4 image(s):", "png 2x2", "In[5]: plot()", "Still pending")
	s.Call(GetImages, nil).Has("Captured 1 image(s):", "In[1]", "Had before")
	s.Call(GetImages, nil).Has("that you have not had", `again, pass ids: ["`+first.Value.(Images).Images[3].ID+`"]`)
	again := s.Call(GetImages, args{"ids": []string{first.Value.(Images).Images[0].ID}}).Has("In[2]")
	if len(first.Pictures()) != 4 || len(again.Pictures()) != 1 {
		t.Errorf("%d pictures, then %d", len(first.Pictures()), len(again.Pictures()))
	}
	s.Kernel.Drawing = s.Kernel.Kernel.History.Images()[0]
	s.Call(GetImages, args{"variable": "fig"}).Has("Drew fig: png 2x2")
}

func TestSaveImage(t *testing.T) {
	s := tooltest.For(t, SaveImage)
	s.Call(SaveImage, args{"path": "a.png"}).Fails(fault.NotFound)
	s.Kernel.RunCell(fakekernel.Cell{Code: "plot()", PNG: pixels(t)})
	s.Call(SaveImage, args{"path": "../a.png"}).Fails(fault.PathEscape)
	path := filepath.Join(s.Config.Workspace, "plots", "a.png")
	got := s.Call(SaveImage, args{"path": path}).Has("to plots/a.png").Value
	written, _ := os.ReadFile(path)
	if want := (SavedImage{ID: s.Kernel.Kernel.History.Images()[0].ID, Path: "plots/a.png", Bytes: len(written)}); got != want || !bytes.Equal(written, pixels(t)) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestExecuteCode(t *testing.T) {
	s := tooltest.For(t, ExecuteCode)
	s.Kernel.OnRun = func(string) fakekernel.Cell {
		return fakekernel.Cell{Output: "hello\n", PNG: pixels(t), ErrorName: "KeyError"}
	}
	if reply := s.Call(ExecuteCode, args{"code": "go()"}).Has("by agent, error", "hello", "error: KeyError", "png 2x2"); len(reply.Pictures()) != 1 {
		t.Errorf("%d pictures", len(reply.Pictures()))
	}
	s.Kernel.OnRun = func(string) fakekernel.Cell { return fakekernel.Cell{Running: true} }
	s.Call(ExecuteCode, args{"code": "train()"}).Has("It is still running. get_activity with id=")
	s.Call(ExecuteCode, args{"code": "1"}).Fails(fault.KernelBusy, "will not run later")
}

func TestInterruptKernel(t *testing.T) {
	s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{InterruptKernel}})
	s.Call(InterruptKernel, nil).Has("Nothing is running")
	s.Kernel.RunCell(fakekernel.Cell{Code: "train()", Running: true})
	s.Call(InterruptKernel, nil).Fails(fault.ApprovalRequired)
	if _, err := s.Queue.Approve(s.Waiting()); err != nil {
		t.Fatal(err)
	}
	s.Call(InterruptKernel, nil).Has("Interrupted: the cell In[1] (train()) has stopped.")
	if s.Kernel.Interrupts() != 1 {
		t.Errorf("%d interrupts", s.Kernel.Interrupts())
	}
}

func TestInterruptingTheWholeGroupAsksEvenForTheAgentsOwnRun(t *testing.T) {
	for _, group := range []bool{false, true} {
		work := execute.Work{Running: true, Run: capture.Run{ID: "r", By: capture.ByAgent}, OwnAlone: true, ReachesGroup: group}
		if intent := intentToInterrupt(work); intent.Harmless == group {
			t.Errorf("reaches the group: %v, got %+v", group, intent)
		}
	}
}

func TestCheckState(t *testing.T) {
	s := tooltest.For(t, CheckState)
	s.Call(CheckState, nil).Fails(fault.NotFound)
	s.Kernel.Saved = []byte(`{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "code", "source": "x = 1", "outputs": []}]}`)
	s.Kernel.Ledger = statecheck.Kernel{Complete: true, Variables: map[string]string{"x": "int"}, Runs: []statecheck.Run{{Code: "x = 1", Count: 1, Status: "ok"}}}
	s.Call(CheckState, nil).Has("The kernel agrees with a.ipynb")
	s.Kernel.Ledger.Variables["y"], s.Kernel.Ledger.Runs = "int", append(s.Kernel.Ledger.Runs, statecheck.Run{Code: "y = 2", Count: 2, Status: "ok"})
	s.Call(CheckState, nil).Has("disagree", "y = 2")
}
