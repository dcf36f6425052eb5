//go:build unix

package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// support is a cell of the table in docs/kernels.md, and decides what a check expects.
type support string

const (
	yes        support = "Yes"
	no         support = "No"
	lastAnswer support = "The last answer, with its age"
)

// abilities are checked in this order, on one kernel.
var abilities = []struct {
	name    string
	support [families]support
	check   func(trial, support)
}{
	{"Inspecting leaves names, count, last value and random state alone", [...]support{yes, yes, yes, yes}, checkNoHarm},
	{"Code, output and errors", [...]support{yes, yes, yes, yes}, checkActivity},
	{"Plots", [...]support{yes, yes, yes, yes}, checkPlots},
	{"List variables", [...]support{yes, yes, yes, no}, checkListing},
	{"List them in mid-cell", [...]support{yes, lastAnswer, lastAnswer, no}, checkMidCell},
	{"Inspect a variable", [...]support{yes, yes, yes, no}, checkInspecting},
	{"Rows and statistics", [...]support{yes, yes, yes, no}, checkTables},
	{"Draw a variable", [...]support{yes, yes, yes, no}, checkDrawing},
	{"Environment", [...]support{yes, yes, yes, no}, checkEnvironment},
	{"The last error's stack", [...]support{yes, no, yes, no}, checkStack},
	{"Run code, outside the count", [...]support{yes, yes, yes, yes}, checkExecuting},
	{"Its error spares your queued cells", [...]support{yes, yes, yes, yes}, checkQueue},
	{"Interrupt", [...]support{yes, yes, no, no}, checkInterrupt},
}

// ask makes a call that the kernel supports or not, and reports whether there is an answer to check.
func (x trial) ask(want support, tool string, arguments args) (reply, bool) {
	x.t.Helper()
	r := x.call(tool, arguments)
	if want == no {
		return r.fails("UNSUPPORTED"), false
	}
	return r.succeeds(), true
}

func (x trial) lookAtEverything() {
	for _, tool := range []string{"list_variables", "get_environment", "get_stack", "get_activity", "get_images", "check_state"} {
		x.call(tool, nil)
	}
	x.call("inspect_variable", args{"name": "x"})
	x.call("inspect_variable", args{"name": "df", "stats": true})
	x.call("inspect_variable", args{"name": "missing"})
}

func checkNoHarm(x trial, _ support) {
	x.kernel.MustRun(x.code.traps)
	stateAfter := func(meanwhile func()) string {
		count := x.kernel.MustRun("7").Count
		meanwhile()
		state := x.kernel.MustRun(x.code.state)
		if state.Count != count+1 || state.Stdout == "" {
			x.t.Errorf("after In[%d] came %+v", count, state)
		}
		return state.Stdout
	}
	alone := stateAfter(func() {})
	if watched := stateAfter(x.lookAtEverything); watched != alone {
		x.t.Errorf("left alone: %s\nlooked at:  %s", alone, watched)
	}
	for _, m := range x.kernel.Messages() {
		if m.ParentUsername == "kerneltap" && slices.Contains([]string{"stream", "error", "display_data", "execute_result"}, m.Type) {
			x.t.Errorf("looking published %+v", m)
		}
	}
	timeline := x.call("get_activity", args{"limit": 50}).text
	for _, run := range regexp.MustCompile(`(?m)^r[0-9a-f]{7} .*`).FindAllString(timeline, -1) {
		requireParts(x.t, run, " In[", "] by person")
	}
}

func checkActivity(x trial, _ support) {
	x.run(x.kernel, x.code.print)
	x.call("get_activity", args{"limit": 1}).has("by person, ok", x.code.print, "the sum is 42")
	x.run(x.kernel, x.code.fail)
	x.call("get_activity", args{"limit": 1}).has("by person, error", "boom")
}

func checkPlots(x trial, _ support) {
	x.run(x.kernel, x.code.plot)
	if r := x.call("get_images", nil).has("Captured 1 image(s)"); len(r.pictures) != 1 {
		x.t.Errorf("got %d pictures:\n%s", len(r.pictures), r.text)
	}
}

func checkListing(x trial, want support) {
	if r, ok := x.ask(want, "list_variables", nil); ok {
		r.has("1000 rows x 1 column").find(`\n  x: \w+ = (42)`)
	}
}

func checkMidCell(x trial, want support) {
	cell := x.kernel.Hold(fmt.Sprintf(x.code.assign, "inside"), x.code.print)
	switch r, _ := x.ask(want, "list_variables", nil); want {
	case yes:
		r.has("busy", "inside: ")
	case lastAnswer:
		r.has("its answer from", "df: ").lacks("inside: ")
		x.call("list_variables", args{"filter": "never asked"}).fails("KERNEL_BUSY")
	default:
	}
	cell.Release()
	result := cell.Wait()
	requireParts(x.t, result.Status+" "+result.Stdout, "ok the sum is 42")
	x.run(x.kernel, "7")
}

func checkInspecting(x trial, want support) {
	if r, ok := x.ask(want, "inspect_variable", args{"name": "x"}); ok {
		r.has("Name: x\n", "42")
		x.call("inspect_variable", args{"name": "missing"}).fails("NOT_FOUND")
	}
}

func checkTables(x trial, want support) {
	if r, ok := x.ask(want, "inspect_variable", args{"name": "df", "stats": true}); ok {
		r.has("Stats:", "499.5")
		x.call("inspect_variable", args{"name": "df", "offset": 997, "limit": 2}).has("997", "998", "offset=999")
	}
}

func checkDrawing(x trial, want support) {
	x.run(x.kernel, x.code.figure)
	if r, ok := x.ask(want, "get_images", args{"variable": "fig"}); ok && len(r.pictures) != 1 {
		x.t.Errorf("got %d pictures:\n%s", len(r.pictures), r.text)
	}
	if shown := x.kernel.MustRun("7").Displays; len(shown) > 1 { // R displays its 7
		x.t.Errorf("the next cell showed %d things", len(shown))
	}
	x.call("get_images", nil).has("Captured 0 image(s)")
}

func checkEnvironment(x trial, want support) {
	if r, ok := x.ask(want, "get_environment", nil); ok {
		r.find(`(pandas|ggplot2) \d+\.\d+`)
	}
}

func checkStack(x trial, want support) {
	x.run(x.kernel, x.code.fail)
	if r, ok := x.ask(want, "get_stack", nil); ok {
		r.has("boom", "line 1")
	}
}

func checkExecuting(x trial, _ support) {
	count := x.kernel.MustRun("7").Count
	x.call("execute_code", args{"code": x.code.print}).succeeds().has("the sum is 42")
	x.call("get_activity", args{"limit": 1}).has("by agent", x.code.print)
	if next := x.kernel.MustRun("7").Count; next != count+1 {
		x.t.Errorf("In[%d] came after In[%d]", next, count)
	}
}

func (x trial) begin(code string) {
	x.t.Helper()
	x.call("execute_code", args{"code": code, "timeout_seconds": 0}).has("still running")
	x.until("output: go", "get_activity", args{"limit": 1})
}

func checkQueue(x trial, _ support) {
	release := filepath.Join(x.t.TempDir(), "release")
	x.begin(fmt.Sprintf(x.code.slowFail, release))
	queued := x.kernel.Start(fmt.Sprintf(x.code.assign, "mine"))
	x.call("list_variables", nil) // time for the user's request to arrive
	writeFile(x.t, release, "")
	if status := queued.Wait().Status; status != "ok" {
		x.t.Errorf("the queued cell was %s", status)
	}
	x.until("by agent, error", "get_activity", args{"limit": 2}).has("boom")
}

func checkInterrupt(x trial, want support) {
	var cell *kerneltest.Cell
	if want == no {
		cell = x.kernel.Hold("", "")
	} else {
		cell = x.kernel.Start(x.code.forever)
		cell.WaitOutput("go")
	}
	x.until("busy", "get_activity", args{"limit": 1})
	r, sent := x.ask(want, "interrupt_kernel", nil)
	if sent {
		r.has("has stopped")
	} else {
		cell.Release()
	}
	if status := cell.Wait().Status; (status == "ok") != (want == no) {
		x.t.Errorf("the cell was %s after:\n%s", status, r.text)
	}
	requireParts(x.t, x.kernel.MustRun(x.code.print).Stdout, "the sum is 42")
}
