package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
)

// savedAs writes a notebook whose cells are given as a count and a source, in turn.
func savedAs(t *testing.T, path string, countsAndSources ...any) {
	t.Helper()
	var cells []storyCell
	for i := 0; i < len(countsAndSources); i += 2 {
		cells = append(cells, storyCell{count: countsAndSources[i].(int), statements: []string{countsAndSources[i+1].(string)}})
	}
	writeFile(t, path, string(storyFile(cells)))
}

func TestCheckAfterALateAttach(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel, path := startNotebook(t, sb, env, "tax.ipynb"), filepath.Join(sb.Workspace, "tax.ipynb")
		const spy = "class Spy:\n    calls = []\n    def __getattribute__(self, name): Spy.calls.append(name)\n    def __repr__(self): Spy.calls.append('repr')\nspy = Spy()"
		// This is longer than the timeline keeps of a cell, and more cells follow than it keeps.
		long := "prices = [\n" + strings.Repeat("    80,\n", 6000) + "]"
		login := "login = ('ana', '" + fakeToken + "')"
		for _, code := range []string{spy, "rate = 0.2", long, "tax = prices[0] * rate", login} {
			kernel.MustRun(code)
		}
		savedAs(t, path, 1, spy, 2, "rate = 0.2  # of the price\n", 3, long, 4, "tax = prices[0] * rate", 5, login)
		if text := runCommand(t, sb, 0, "check").stdout.String(); !regexp.MustCompile(`^The kernel agrees with tax.ipynb \(saved \S+ ago\)\.\n$`).MatchString(text) {
			t.Errorf("after Run All: %s", text)
		}

		kernel.MustRun("for _ in range(600): get_ipython().run_cell('pass', store_history=True)")
		last := kernel.MustRun(long).Count
		savedAs(t, path, 1, spy, last, long, 4, "tax = prices[0] * rate")
		a := startAgent(t, sb)
		a.call("check_state", nil).succeeds().lacks(fakeToken, "incomplete", "prices").has(
			"- Run All will fail in cell 3, which needs rate: no saved cell defines it.\n"+
				"- rate (used by cell 3): defined by no saved cell; made by In[2], whose code was since deleted or edited.\n    rate = 0.2\n"+
				"- login: ", "login = ('ana', '")
		var answer struct {
			OK     bool
			Result statecheck.Report
		}
		runCommand(t, sb, 1, "check", "--json").decode(&answer)
		if f := answer.Result.Findings; !answer.OK || len(f) != 3 || f[1].Kind != "hidden_variable" || f[1].Names[0] != "rate" || f[1].Count != 2 || strings.Contains(f[2].Code, fakeToken) {
			t.Errorf("%+v", answer)
		}
		if after := kernel.MustRun("Spy.calls"); after.Value != "[]" || after.Count != last+1 {
			t.Errorf("the check left a trace: %+v", after)
		}

		failing := "prices.append(1)\n1 / 0\nprices.append(2)"
		kernel.MustRun("del login, rate, tax")
		count := kernel.Run(failing).Count
		savedAs(t, path, 1, spy, last, long, count, failing)
		requireParts(t, runCommand(t, sb, 1, "check").stdout.String(), "Cell 3 failed when it last ran", "run cells 2, 3, in that order")
	})
}

func TestCheckWhileListening(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel, path := startNotebook(t, sb, env, "tax.ipynb"), filepath.Join(sb.Workspace, "tax.ipynb")
		a := startActingAgent(t, sb, "live")
		a.call("check_state", nil).fails("NOT_FOUND").has("tax.ipynb has never been saved")
		writeFile(t, path, `{"nbformat": 4, "cells": [], "metadata": {"kernelspec": {"name": "ir", "language": "R"}}}`)
		a.call("check_state", nil).fails("UNSUPPORTED").has("Only Python")

		a.call("list_variables", nil).succeeds()
		a.run(kernel, "rates = [0.2]")
		a.run(kernel, "tax = 80 * rates[-1]")
		savedAs(t, path, 1, "rates = [0.2]", 2, "tax = 80 * rates[-1]")
		a.call("check_state", nil).has("The kernel agrees")

		a.execute("rates.append(0.3)\n1 / 0\nrates = None")
		a.until("agent's", "check_state", nil).has("- rates: changed in place by the agent's code.\n    rates.append(0.3)\n", "tax: stale, through rates", "run cell 1.")
		a.run(kernel, "rates = [0.2]")
		a.run(kernel, "draft = 1")
		a.call("check_state", nil).has("made by In[4], which ran after the last save", "save it and check again").lacks("deleted", "agent's")

		// In mid-cell, both for a client that was listening and for one that comes now.
		savedAs(t, path, 3, "rates = [0.25]", 2, "tax = 80 * rates[-1]", 4, "draft = 1")
		held := kernel.Hold("early = 1", "late = 2")
		for _, client := range []*agent{a, startAgent(t, sb)} {
			client.call("check_state", nil).lacks("early", "late").has(
				"Cell 1 was edited after it ran as In[3].", "tax: stale, through rates", "In[5] is still running", "run cells 1, 2, in that order")
		}
		held.Release()
		if result := held.Wait(); result.Status != "ok" {
			t.Errorf("the cell was disturbed: %+v", result)
		}

		kernel.Restart()
		a.until("Not run in this kernel: cells 1-3.", "check_state", nil).lacks("agent's", "edited")

		for i := range 40 {
			kernel.MustRun(fmt.Sprintf("stray_%d = '%s'", i, strings.Repeat("x", 1000)))
		}
		if text := a.call("check_state", nil).has("... and 32 more", "run cells 1-3").text; len(text) > 4000 {
			t.Errorf("the answer has %d bytes", len(text))
		}
	})
}

func TestCheckWithoutANotebookInTheWorkspace(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	elsewhere := t.TempDir()
	path := filepath.Join(elsewhere, "far.ipynb")
	console := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	far := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Dir: elsewhere, Notebook: path})
	a := startActingAgent(t, sb, "idle")
	a.call("check_state", args{"kernel": console.ID}).fails("NOT_FOUND").has("no known notebook")

	far.MustRun("a = 1")
	savedAs(t, path, 1, "a = 1")
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-3*time.Hour)))
	a.call("check_state", args{"kernel": far.ID}).lacks("far.ipynb")
	runCommand(t, sb, 0, "connect", far.ID)
	a.until("The kernel agrees", "check_state", args{"kernel": far.ID}).has("far.ipynb (saved 3h0m")

	// With the idle probe, a busy kernel cannot be asked, and an earlier answer will not do.
	held := far.Hold("", "")
	a.call("check_state", args{"kernel": far.ID}).fails("KERNEL_BUSY")
	held.Release()
	runCommand(t, sb, 0, "disconnect", far.ID)
}
