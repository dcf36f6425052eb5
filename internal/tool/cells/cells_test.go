package cells

import (
	"bytes"
	"context"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

type args = tooltest.Args

const secret = "ghp_" + "q7Rk2mVx9LpT4bNc8WdY1sHf6JgZ3aUe5Kd0"

func serve(t *testing.T, execute policy.Verdict, kernel fakekernel.Options) *tooltest.Server {
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	return tooltest.New(t, tooltest.Options{
		Tools: []*tool.Tool{Edit, Run, saved.Read, saved.Analyze, saved.Capture, saved.Card, saved.Graph, live.CheckState, live.ExecuteCode, live.GetImages}, Options: tool.Options{Execute: execute}, Kernel: kernel,
	})
}

func withTab(t *testing.T, execute policy.Verdict, sources ...string) (*tooltest.Server, *tooltest.Tab) {
	s := serve(t, execute, fakekernel.Options{})
	s.WriteFile("a.ipynb", onDisk)
	t.Cleanup(func() { requireFile(t, s, onDisk) })
	return s, s.OpenTab(sources...)
}

const onDisk = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [
 {"id": "c1", "cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [], "source": "saved = 1"}
]}`

func requireFile(t *testing.T, s *tooltest.Server, want string) {
	t.Helper()
	if got, _ := os.ReadFile(filepath.Join(s.Config.Workspace, "a.ipynb")); string(got) != want {
		t.Errorf("the file is now:\n%s", got)
	}
}

func require[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func ranCode(s *tooltest.Server) string { return strings.Join(s.Kernel.Ran(), ";") }

var (
	book     = args{"path": "a.ipynb"}
	allCells = args{"path": "a.ipynb", "select": "all"}
)

func edits(list ...args) args { return args{"path": "a.ipynb", "edits": list} }
func swap(cell, from, to string) args {
	return args{"op": "replace", "cell": cell, "old": from, "new": to}
}
func insertAndRun(source string, timeout int) args {
	return args{"path": "a.ipynb", "edits": []args{{"op": "insert", "source": source}}, "run": true, "timeout_seconds": timeout}
}

func TestReadingATab(t *testing.T) {
	s, tab := withTab(t, "", "x = 1", "key = '"+secret+"'")
	tab.Active, tab.Selection = "c1", "= 1"
	s.Call(saved.Read, book).Has("from the user's tab, with unsaved changes", "cell 1, code, In[1], id=c1, active", "Selected there:\n  = 1").Lacks(secret, "saved = 1")
	s.Call(saved.Read, args{"path": "a.ipynb", "cells": []string{"c2"}}).Has("id=c2", "The user is in cell 1").Lacks("x = 1")
	s.Call(saved.Read, args{"path": "a.ipynb", "cells": []string{"c9"}}).Fails(fault.NotFound)
	s.Call(saved.Read, args{"path": "a.ipynb", "saved": true}).Has("saved = 1").Lacks("tab")
	tab.Active, tab.Selection = "c2", secret[6:]
	s.Call(saved.Read, book).Has("Selected there").Lacks(secret[6:])

	s.Kernel.Ledger = statecheck.Kernel{Complete: true}
	s.Call(live.CheckState, nil).Has("as it is in the user's tab", "To match the notebook, run cells 1, 2")
	s.Kernel.Saved = []byte(onDisk)
	require(t, s.Call(live.CheckState, args{"saved": true}).Has("run cell 1.").Value.(live.StateCheck).Source, "file")
}

func TestCellsThatWaitTheirTurnAreNotTakenForUnrun(t *testing.T) {
	s, tab := withTab(t, "", "x = 1", "y = 2")
	tab.Running = []string{"c2"}
	s.Kernel.Ledger = statecheck.Kernel{Complete: true}
	s.Call(saved.Read, book).Has("id=c1\n", "id=c2, running or queued\n")
	s.Call(live.CheckState, nil).Has("The tab has 1 cell running or queued: check again")
}

func TestAnswersAboutTheFileSayThatTheTabIsAhead(t *testing.T) {
	s, _ := withTab(t, "", "x = 1")
	const note = "without the unsaved changes in the user's tab"
	s.Call(saved.Analyze, book).Has(`"note":"`, note)
	s.Call(saved.Graph, book).Has("defines saved", note)
	for format, lead := range map[string]string{"json": `"note":"`, "mermaid": "%% ", "dot": "// "} {
		s.Call(saved.Graph, args{"path": "a.ipynb", "format": format}).Has(lead+"This is the saved file", note)
	}
	s.Call(saved.Card, book).Has(`"note":"`, note)
	s.Call(saved.Capture, args{"path": "a.ipynb", "persist": false}).Has(note)
	s.Presence = lab.Presence{}
	s.Call(saved.Analyze, book).Has(`"ok":true`).Lacks(`"note"`)
}

func TestAWholeCellIsReplacedOnlyOnceItWasSeen(t *testing.T) {
	s, tab := withTab(t, "", "x = 1", "y = x", "z = 3", "print(y)")
	replace := edits(args{"op": "replace", "cell": "c1", "source": "x = 2"})
	s.Call(saved.Read, book).Has()
	tab.Cells[0].Source = "x = 1  # typed"
	s.Call(Edit, replace).Fails(fault.Conflict, "id=c1\n  x = 1  # typed")
	require(t, tab.Cells[0].Source, "x = 1  # typed")
	s.Call(Edit, replace).Has("in the user's tab", "replaced cell 1, id=c1", "Stale until run again: c1, c2, c4")
	s.Call(Edit, edits(args{"op": "delete", "cell": "c1"})).Has("deleted id=c1", "again: c2, c4")
	require(t, tab.Sources(), "|y = x|z = 3|print(y)")

	s.Session = s.NewSession()
	s.Call(Edit, edits(swap("c2", "x", "z"), args{"op": "delete", "cell": "c3"})).Fails(fault.Conflict, "z = 3")
	require(t, tab.Sources(), "|y = x|z = 3|print(y)")
}

func TestACellThatWasCutWasNotSeen(t *testing.T) {
	s, _ := withTab(t, "", strings.Repeat("x = 1\n", 4000))
	s.Call(saved.Read, book).Has("characters cut")
	for range 2 {
		s.Call(Edit, edits(args{"op": "delete", "cell": "c1"})).Fails(fault.Conflict, "too long to show")
	}
}

func TestAKeyTypedDuringAnEditIsKept(t *testing.T) {
	s, tab := withTab(t, "", "x = 1 #")
	keys := 2
	tab.Before = func(method string) error {
		if keys--; method != "Apply" {
			keys++
		} else if keys >= 0 {
			tab.Cells[0].Source += "k"
		}
		return nil
	}
	s.Call(Edit, edits(swap("c1", "1", "2"))).Has()
	require(t, tab.Sources(), "|x = 2 #kk")
	keys = 100
	s.Call(Edit, edits(swap("c1", "2", "3"))).Fails(fault.Conflict, "keeps changing")
	require(t, tab.Sources(), "|x = 2 #kkkkkk")
}

func TestEditingAFile(t *testing.T) {
	s := serve(t, policy.Allow, fakekernel.Options{})
	s.WriteFile("a.ipynb", onDisk)
	s.Presence = lab.Presence{Browser: true, Problem: "Install the extension."}
	s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(fault.Conflict, "Install the extension.")
	s.Call(Run, allCells).Fails(fault.Conflict)
	s.Call(saved.Read, book).Has("This is the saved file", "saved = 1")
	requireFile(t, s, onDisk)

	s.Presence = lab.Presence{}
	s.Call(Edit, args{"path": "a.ipynb", "edits": []args{swap("c1", "1", "2")}, "run": true}).Has("kerneltap undo", "cell 1, id=c1: ", "outputs are not in it")
	require(t, ranCode(s), "saved = 2")
	s.Call(saved.Read, book).Has("saved = 2")
	s.Call(Edit, args{"path": "../a.ipynb", "edits": []args{swap("c1", "1", "2")}}).Fails(fault.PathEscape)
}

func TestAnotherEditorsFileAsksFirst(t *testing.T) {
	s := serve(t, policy.Allow, fakekernel.Options{NoServer: true})
	s.WriteFile("a.ipynb", onDisk)
	s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(fault.ApprovalRequired)
	requireFile(t, s, onDisk)
	request, _ := s.Queue.Approve(s.Waiting())
	if question := request.Question(); !strings.Contains(question, "unsaved work there would conflict") || !strings.Contains(question, "- saved = 1\n+ saved = 2") {
		t.Errorf("asked: %s", question)
	}
	s.Call(Edit, edits(swap("c1", "1", "2"))).Has("in the file")
}

func TestARemoteNotebookIsNeverALocalFile(t *testing.T) {
	s := serve(t, policy.Allow, fakekernel.Options{Server: "https://hub.example.org/user/ana", Notebook: "a.ipynb"})
	s.WriteFile("a.ipynb", onDisk)
	s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(fault.Conflict, "only through its tab")
	s.Call(saved.Read, book).Has("saved = 1")
	tab := s.OpenTab("x = 1")
	s.Call(Edit, edits(swap("c1", "1", "2"))).Has()
	require(t, tab.Sources(), "|x = 2")
	requireFile(t, s, onDisk)
}

func TestADisconnectedNotebook(t *testing.T) {
	s, tab := withTab(t, policy.Allow, "x = 1")
	tab.Before = func(method string) error {
		t.Errorf("the tab got %s", method)
		return nil
	}
	require(t, s.Kernel.Disconnect(), nil)
	s.Call(Edit, edits(swap("c1", "1", "2"))).Fails(fault.Denied)
	s.Call(Run, allCells).Fails(fault.Denied)
	s.Call(saved.Read, book).Has("saved = 1")
	s.Call(live.GetImages, book).Has("saved outputs")
}

func TestPolicyOnEdits(t *testing.T) {
	s, tab := withTab(t, policy.Allow, "db('DROP x')", "wipe()")
	s.Config.Security.Blocked = []settings.Blocked{{Pattern: "drop table", Tools: []string{"execute_code"}}, {Pattern: "wipe", Tools: []string{"execute_*"}}}
	s.Call(Edit, edits(swap("c1", "x", "TABLE"))).Fails(fault.Denied, "security.blocked")
	s.Call(Run, allCells).Fails(fault.Denied, "security.blocked")
	s.Call(Edit, edits(swap("c2", "wipe", "keep"))).Has()
	require(t, tab.Sources()+ranCode(s), "|db('DROP x')|keep()")

	s, tab = withTab(t, policy.Deny, "x = 1")
	tab.Answers <- lab.AllowOnce
	s.Call(Edit, insertAndRun("y = 2", 30)).Fails(fault.Denied, "inserted cell 2", "The edits stay", "--execute deny")
	require(t, len(tab.Questions), 1)
	require(t, tab.Sources()+ranCode(s), "|x = 1|y = 2")
}

func TestRunningStopsAtTheFirstErrorOrTheDeadline(t *testing.T) {
	s, _ := withTab(t, policy.Allow, "a", " ", "fail", "b", "train", "c")
	s.Kernel.OnRun = func(code string) fakekernel.Cell {
		return map[string]fakekernel.Cell{"a": {Output: "key " + secret}, "fail": {ErrorName: "KeyError"}, "train": {Running: true}}[code]
	}
	s.Call(Run, book).Fails(fault.InvalidInput)
	s.Call(Run, args{"path": "a.ipynb", "cells": []string{"c1", "c9"}}).Fails(fault.NotFound)
	s.Call(Run, allCells).Has("cell 1, id=c1: ", "In[1] by agent, ok", "KeyError", "will not run: c4, c5, c6").Lacks(secret)
	s.Call(Run, args{"path": "a.ipynb", "cells": []string{"c5", "c6"}}).Has("It is still running", "will not run: c6")
	s.Call(Run, args{"path": "a.ipynb", "cells": []string{"c6"}}).Fails(fault.KernelBusy, "will not run: c6")
	require(t, ranCode(s), "a;fail;train")
}

func TestManyCellsFitOneReply(t *testing.T) {
	s, _ := withTab(t, policy.Allow, append(slices.Repeat([]string{"loud()"}, 80), "last()")...)
	s.Kernel.OnRun = func(code string) fakekernel.Cell {
		return fakekernel.Cell{Output: strings.Repeat("a line\n", 3000) + code}
	}
	s.Call(Run, allCells).Has("cells ran without error", "cell 81, id=c81", "last()").Lacks("ask for less")
}

func TestOnlyStaleCellsRun(t *testing.T) {
	s, _ := withTab(t, policy.Allow, "x = 2", "z = 3", "y = x")
	s.Kernel.Ledger = statecheck.Kernel{Complete: true, Variables: map[string]string{"x": "int", "y": "int", "z": "int"}}
	for i, code := range []string{"x = 1", "z = 3", "y = x"} {
		s.Kernel.Ledger.Runs = append(s.Kernel.Ledger.Runs, statecheck.Run{Code: code, Count: i + 1, Status: "ok"})
	}
	s.Call(Run, args{"path": "a.ipynb", "select": "stale"}).Has()
	require(t, ranCode(s), "x = 2;y = x")
}

func TestEachWayToADenialRunsNothing(t *testing.T) {
	change := func(on string) func(*tooltest.Server, *tooltest.Tab, string) {
		return func(_ *tooltest.Server, tab *tooltest.Tab, method string) {
			if method == on {
				tab.Cells[0].Source = "wipe()"
			}
		}
	}
	for name, c := range map[string]struct {
		answer    lab.Answer
		meanwhile func(s *tooltest.Server, tab *tooltest.Tab, method string)
		want      fault.Code
	}{
		"a denial":                   {lab.Denied, change("never"), fault.Denied},
		"a change before the answer": {lab.AllowOnce, change("Answer"), fault.Denied},
		"a change after it":          {lab.AllowOnce, change("Run"), fault.Conflict},
		"a restart": {lab.AllowAlways, func(s *tooltest.Server, _ *tooltest.Tab, method string) {
			if method == "Answer" {
				s.Kernel.Restart()
			}
		}, fault.Denied},
	} {
		t.Run(name, func(t *testing.T) {
			s, tab := withTab(t, "", "x = 1")
			tab.Before = func(method string) error { c.meanwhile(s, tab, method); return nil }
			tab.Answers <- c.answer
			s.Call(Run, allCells).Fails(c.want)
			require(t, ranCode(s), "")
		})
	}
}

func TestTheFirstAnswerWins(t *testing.T) {
	s, tab := withTab(t, "", "x = 1", "y = 2")
	s.Caller.CanAsk = true
	s.Caller.Ask = func(ctx context.Context, question *tool.Question) *tool.Reply {
		<-ctx.Done()
		return &tool.Reply{Ticket: question.Ticket, Answer: tool.Unanswered}
	}
	tab.Answers <- lab.AllowOnce
	s.Call(Run, allCells).Has()
	if question := <-tab.Questions; !strings.Contains(question.Code, "x = 1") || !strings.Contains(question.Code, "y = 2") || !slices.Equal(question.Cells, []string{"c1", "c2"}) {
		t.Errorf("asked %+v", question)
	}

	s.Caller.Ask = func(_ context.Context, question *tool.Question) *tool.Reply {
		return &tool.Reply{Ticket: question.Ticket, Answer: tool.Refused}
	}
	s.Call(live.ExecuteCode, args{"code": "z"}).Fails(fault.Denied)
	require(t, <-tab.Withdrawn, (<-tab.Questions).ID)

	t.Log("a host that answers by repeating the call comes too late")
	s.Caller.Ask = nil
	asked := s.Call(Run, allCells).Question
	tab.Answers <- lab.Denied
	kerneltest.Eventually(t, "the tab's answer", func() bool { return len(s.Queue.Waiting()) == 0 })
	s.Caller.Reply = &tool.Reply{Ticket: asked.Ticket, Answer: tool.AllowOnce}
	s.Call(Run, allCells).Fails(fault.Denied)
	require(t, ranCode(s), "x = 1;y = 2")
}

func TestRepeatingACallThatWaitedEditsOnce(t *testing.T) {
	s, tab := withTab(t, "", "x = 1")
	call := insertAndRun("y = 2", 0)
	s.Call(Edit, call).Fails(fault.ApprovalRequired, "inserted cell 2", "Nothing was run", "in the notebook's tab")
	s.Session = s.NewSession()
	s.Call(Edit, call).Fails(fault.ApprovalRequired, "once, before the user was asked")
	require(t, len(s.Queue.Waiting()), 1)
	tab.Answers <- lab.AllowOnce
	kerneltest.Eventually(t, "the tab's answer", func() bool { return len(s.Queue.Waiting()) == 0 })
	s.Call(Edit, call).Has("by agent, ok")
	require(t, tab.Sources()+ranCode(s), "|x = 1|y = 2y = 2")

	t.Log("once it has run, the same call is a new one")
	tab.Answers <- lab.Denied
	s.Call(Edit, insertAndRun("y = 2", 30)).Fails(fault.Denied, "The edits stay")
	require(t, tab.Sources()+ranCode(s), "|x = 1|y = 2|y = 2y = 2")
}

func TestAHostIsAskedAboutTheEditAndThenTheRun(t *testing.T) {
	s := serve(t, "", fakekernel.Options{})
	s.WriteFile("a.ipynb", onDisk)
	s.Config.Security.ApprovalRequired, s.Caller.CanAsk = []string{"edit_cells"}, true
	for _, want := range []string{"wants to edit cells in a.ipynb:", "wants to run this cell in a.ipynb"} {
		question := s.Call(Edit, insertAndRun("y = 2", 30)).Question
		if question == nil || !strings.Contains(question.Text, want) {
			t.Fatalf("asked %+v, want %q", question, want)
		}
		s.Caller.Reply = &tool.Reply{Ticket: question.Ticket, Answer: tool.AllowOnce}
	}
	s.Call(Edit, insertAndRun("y = 2", 30)).Has("by agent, ok")
	s.Caller.Reply = nil
	s.Call(saved.Read, book).Has("2 cells")
}

func TestPicturesInOutputs(t *testing.T) {
	var pixels bytes.Buffer
	require(t, png.Encode(&pixels, image.NewGray(image.Rect(0, 0, 2, 2))), nil)
	plot := args{"cell_type": "code", "source": "plot()", "execution_count": 4, "outputs": []args{{"output_type": "display_data", "data": args{"image/png": pixels.Bytes()}}}}
	s := serve(t, "", fakekernel.Options{})
	s.Kernel.Saved = []byte(tool.JSON(args{"nbformat": 4, "metadata": args{}, "cells": slices.Repeat([]args{plot}, 6)}))
	s.WriteFile("other.ipynb", string(s.Kernel.Saved))
	require(t, len(s.Call(live.GetImages, nil).Has("4 image(s) from the saved outputs of a.ipynb", "not captured", "2 more in cells 1, 2").Pictures()), 4)
	s.Call(live.GetImages, nil).Has("Captured 0")
	require(t, len(s.Call(live.GetImages, args{"path": "other.ipynb", "cell": 2}).Has("png 2x2", "In[4]: cell 2").Pictures()), 1)
	s.Call(live.GetImages, args{"path": "other.ipynb", "cell": 7}).Fails(fault.NotFound)
	s.Call(live.GetImages, args{"cell": 1}).Fails(fault.InvalidInput)
	s.Config.Notebook.Enabled = false
	s.Call(live.GetImages, args{"path": "other.ipynb"}).Fails(fault.Denied)
}
