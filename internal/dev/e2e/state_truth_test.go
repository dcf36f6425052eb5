package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/notebook"
)

var (
	stories       = flag.Int("stories", 150, "how many generated notebooks to play in IPython")
	kernelStories = flag.Int("kernel-stories", 2, "how many to play on a kernel that is restarted for each Run All")
)

type storyRun struct {
	Output, Error string
	Line          int
}

type shellAnswer struct {
	Runs    []storyRun
	Missing [][]string
	Types   map[string]string
}

// startStoryShell returns a function that asks testdata/state_shell.py.
func startStoryShell(t *testing.T) func(request args) shellAnswer {
	script, err := filepath.Abs("testdata/state_shell.py")
	must(t, err)
	cmd := kerneltest.NewSandbox(t).Command(kerneltest.Current(t).Python, script)
	cmd.Stderr = t.Output()
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	})
	answers := json.NewDecoder(stdout)
	return func(request args) (answer shellAnswer) {
		must(t, json.NewEncoder(stdin).Encode(request))
		must(t, answers.Decode(&answer))
		return answer
	}
}

// ending is what a notebook's run leaves.
type ending struct {
	values  string
	outputs []string
	failure string // the first error, with its cell
}

// finish runs some cells, or all, and stops at an error as Run All does.
func finish(cells []storyCell, only []int, all bool, run func(code string) storyRun) (end ending) {
	for i, cell := range cells {
		if all || slices.Contains(only, i+1) {
			result := run(cell.code())
			if result.Error != "" {
				return ending{failure: fmt.Sprintf("cell %d: %s", i+1, result.Error)}
			}
			cell.output = result.Output
		}
		end.outputs = append(end.outputs, cell.output)
	}
	end.values = run(storyValues).Output
	return end
}

// judge holds a report against what following it did, and against a fresh Run All. It returns the kind of case.
func judge(t *testing.T, s fmt.Stringer, report statecheck.Report, mended, fresh ending, checkOutputs bool) string {
	t.Helper()
	fail := func(format string, arguments ...any) {
		t.Helper()
		t.Errorf("%s\n%s\n%+v", fmt.Sprintf(format, arguments...), s, report)
	}
	breaks := slices.ContainsFunc(report.Findings, func(f statecheck.Finding) bool { return f.Kind == "run_all_fails" })
	switch {
	case breaks && fresh.failure == "":
		fail("Run All was said to fail, and did not")
	case breaks:
		return "Run All fails, as said"
	case fresh.failure != "":
		return "Run All fails, unsaid" // only a sure failure is called one
	case report.Restart:
		return "only a restart"
	case mended.failure != "":
		fail("the listed cells failed: %s", mended.failure)
	case checkOutputs && !slices.Equal(mended.outputs, fresh.outputs):
		fail("outputs are %q, and after Run All %q", mended.outputs, fresh.outputs)
	}
	for line := range strings.Lines(fresh.values) {
		if !slices.Contains(slices.Collect(strings.Lines(mended.values)), line) {
			fail("Run All gives %q, and the listed cells:\n%s", line, mended.values)
			break
		}
	}
	for line := range strings.Lines(mended.values) {
		name := line[:2]
		if !strings.Contains("\n"+fresh.values, "\n"+name+" ") && !slices.ContainsFunc(report.Findings, func(f statecheck.Finding) bool { return slices.Contains(f.Names, name) }) {
			fail("%s is left over, and was not reported", name)
		}
	}
	if len(report.Rerun) == 0 {
		return "nothing to run"
	}
	if len(report.Findings) == 0 {
		fail("cells are listed without a reason")
	}
	return "mended by the list"
}

// checkNameRules holds the audit against every NameError of a fresh run.
func checkNameRules(t *testing.T, s *story, book *notebook.Notebook, ask func(args) shellAnswer, tally map[string]int) {
	t.Helper()
	var statements [][]string
	for _, cell := range s.cells {
		statements = append(statements, cell.statements)
	}
	missing, predicted := ask(args{"fresh": true, "lend": statements}).Missing, ""
	for _, issue := range book.Analyze(notebook.Options{}).Issues {
		if !isAboutNames(issue) {
			continue
		}
		predicted += issue.Detail + "\n"
		for _, at := range issue.Locations {
			if issue.Severity == notebook.SeverityError && len(missing[at.Cell-1]) == 0 {
				t.Errorf("no NameError in cell %d: %s\n%s", at.Cell, issue.Detail, s)
			}
		}
	}
	for i, names := range missing {
		for _, name := range names {
			if tally["NameErrors"]++; !strings.Contains(predicted, "`"+name+"`") {
				t.Errorf("the NameError for %s in cell %d was not predicted:\n%s%s", name, i+1, predicted, s)
			}
		}
	}
}

// meddleOften takes back most changes that the audit objects to, or Run All would fail in every other story.
func (s *story) meddleOften(t *testing.T, withAgent bool) {
	for range 1 + s.IntN(6) {
		before := slices.Clone(s.cells)
		s.meddle(withAgent)
		book, err := notebook.Parse(storyFile(s.cells))
		must(t, err)
		if s.IntN(6) > 0 && slices.ContainsFunc(book.Analyze(notebook.Options{}).Issues, isAboutNames) {
			s.cells = before
		}
	}
}

func isAboutNames(issue notebook.Issue) bool {
	return issue.Code == "undefined_name" || issue.Code == "used_before_defined"
}

func TestStateAgainstIPython(t *testing.T) {
	t.Parallel()
	ask := startStoryShell(t)
	run := func(code string) storyRun { return ask(args{"cells": []string{code}}).Runs[0] }
	tally := map[string]int{}
	for seed := range uint64(*stories) {
		s, clock := newStory(seed), time.Unix(1e9, 0)
		kernel := statecheck.Kernel{Complete: true, Supplied: []string{"In", "Out"}}
		s.run = func(code string, count int, byAgent bool) string {
			result, status := run(code), "ok"
			if clock = clock.Add(time.Second); result.Error != "" {
				status = "error"
			}
			kernel.Runs = append(kernel.Runs, statecheck.Run{Code: code, Count: count, Status: status, FailedLine: result.Line, ByAgent: byAgent, Earliest: clock, Latest: clock})
			return result.Output
		}
		check := func(cells []storyCell, saved time.Time) (*notebook.Notebook, statecheck.Report) {
			book, err := notebook.Parse(storyFile(cells))
			must(t, err)
			kernel.Variables = ask(args{}).Types
			report, err := statecheck.Check(storyFile(cells), kernel, saved.Add(time.Millisecond))
			must(t, err)
			return book, report
		}

		ask(args{"fresh": true})
		s.runAll()
		if _, report := check(s.cells, clock); !slices.ContainsFunc(kernel.Runs, func(r statecheck.Run) bool { return r.Status != "ok" }) {
			if tally["clean runs"]++; len(report.Findings)+len(report.Notes)+len(report.Rerun) > 0 || report.Restart {
				t.Errorf("seed %d: a false alarm after Run All: %+v\n%s", seed, report, s)
			}
		}
		s.meddleOften(t, true)
		saved, savedAt, unsaved := slices.Clone(s.cells), clock, s.IntN(4) == 0
		if unsaved {
			s.meddle(true)
			s.cells = saved
		}
		book, report := check(saved, savedAt)
		mended := finish(saved, report.Rerun, false, run)
		ask(args{"fresh": true})
		tally[judge(t, s, report, mended, finish(saved, nil, true, run), !unsaved)]++
		checkNameRules(t, s, book, ask, tally)
		if len(report.Rerun) > 0 {
			tally["cells listed"], tally["cells in those notebooks"] = tally["cells listed"]+len(report.Rerun), tally["cells in those notebooks"]+len(saved)
		}
	}
	t.Log(tally)
	if tally["mended by the list"] < *stories/4 || tally["only a restart"] > *stories/20 || tally["Run All fails, unsaid"] > *stories/30 || tally["NameErrors"] == 0 {
		t.Errorf("the outcomes are not in their usual shares: %v", tally)
	}
}

func TestStateAgainstAKernel(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		path := filepath.Join(sb.Workspace, "story.ipynb")
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Notebook: path})
		run := func(code string) storyRun {
			result := kernel.Run(code)
			for result.Status == "aborted" { // as is all that comes just after an error
				result = kernel.Run(code)
			}
			return storyRun{Output: result.Stdout, Error: result.ErrorName}
		}
		tally := map[string]int{}
		for seed := range uint64(*kernelStories) {
			if seed > 0 {
				kernel.Restart()
			}
			s := newStory(1_000_002 + seed)
			s.run = func(code string, _ int, _ bool) string { return run(code).Output }
			s.runAll()
			s.meddleOften(t, false)
			must(t, os.WriteFile(path, storyFile(s.cells), 0o600))
			var answer struct{ Result statecheck.Report }
			late := startCommand(t, sb, "check", "--json")
			_ = late.Wait()
			late.decode(&answer)

			mended := finish(s.cells, answer.Result.Rerun, false, run)
			kernel.Restart()
			tally[judge(t, s, answer.Result, mended, finish(s.cells, nil, true, run), true)]++
		}
		if t.Log(tally); tally["mended by the list"] == 0 {
			t.Error("no list of cells was put to the test")
		}
	})
}
