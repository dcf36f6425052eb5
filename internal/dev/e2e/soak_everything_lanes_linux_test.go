package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const startsAChild = "import os, subprocess\npid = subprocess.Popen(['sleep', '3600']).pid\nprint(open(f'/proc/{pid}/stat').read().strip(), file=open(os.environ['NOTES'] + '/child', 'a'), flush=True)"

func flooding(lines int) string {
	return fmt.Sprintf("for i in range(%d): print('line', i, 'of the flood', flush=i %% 500 == 0)", lines)
}

func marking(word string) string {
	return fmt.Sprintf("print(%q, file=open('marks', 'a'), flush=True)", word)
}

// noting writes a word in the first line of the cell in whose second line the user types.
func noting(book, word string) args {
	return args{"path": book, "edits": []args{{"op": "replace", "cell": "notes", "old": "END", "new": word + " END"}}}
}

func running(book string, cells ...string) args {
	return args{"path": book, "cells": cells, "timeout_seconds": 30}
}

// note edits while something else goes on, and holds the reply to its word.
func (e *everything) note(book string, meanwhile func()) {
	word := e.newWord(perhaps)
	finish := e.start(e.old, "edit_cells", noting(book, word), "CONFLICT")
	meanwhile()
	switch outcome, _ := finish(); outcome {
	case "ok":
		e.expect(word, once)
	case "CONFLICT":
		e.expect(word, never)
	}
}

func (e *everything) workInTheTab(random *rand.Rand) {
	e.note("tab.ipynb", func() {
		keys := strconv.Itoa(random.IntN(1e6))
		e.page.Type(keys, 15*time.Millisecond)
		e.typed += keys
	})
	if source := cellOf(e.page, "notes").Source; !strings.HasSuffix(source, "END\n# "+e.typed) {
		e.t.Fatalf("the user typed %s, and the cell has:\n%s", e.typed, source)
	}
	switch kind := random.IntN(30); {
	case kind < 9:
		e.askInTheTab([]string{"Run", "Deny", ""}[kind%3])
	case kind < 11:
		e.call("run_cells", running("tab.ipynb", "flood"), "CONFLICT")
	case kind < 13:
		e.page.Command("kerneltap:keep-all", nil)
		e.page.Command("docmanager:save", nil)
	case kind < 14:
		e.page.Eval(`return panel.sessionContext.restartKernel()`, nil, nil)
		e.page.WaitForKernel()
		e.count("restarts by the user")
	}
}

// askInTheTab has the user press a button of a question, or none.
func (e *everything) askInTheTab(button string) {
	word, seconds := e.newWord(never), 40
	if button == "" {
		seconds = 2
	}
	arguments := args{"kernel": "tab.ipynb", "code": marking(word) + "\n'spoiled' in dir()", "timeout_seconds": seconds}
	_, answer := e.old.begin("tools/call", args{"name": "execute_code", "arguments": arguments})
	for shown := false; button != "" && !shown && len(answer) == 0; time.Sleep(200 * time.Millisecond) { // a tab that is too slow is not asked
		if e.page.Eval(`return document.querySelector('.kt-question, .kt-pointer') !== null`, nil, &shown); shown {
			e.page.Answer(button)
			e.count("pressed " + button)
			e.expect(word, map[string]wordTimes{"Run": perhaps, "Deny": never}[button])
		}
	}
	switch outcome, r := e.finisher(e.old, answer, "execute_code", arguments, "DENIED", "APPROVAL_REQUIRED")(); {
	case outcome == "APPROVAL_REQUIRED":
		_ = startCommand(e.t, e.sb, "deny", r.waitingID()).Wait() // the user's Deny may have come late
	case strings.Contains(r.text, "result: "):
		if r.has("result: False"); button == "Run" {
			e.expect(word, once)
		}
	}
	e.page.WaitForNo(".kt-question, .kt-pointer")
}

func (e *everything) useOwnKernel(random *rand.Rand) {
	const book = "own.ipynb"
	if outcome, _ := e.call("open_notebook", args{"path": book, "kernel_name": "own"}); outcome != "ok" {
		return
	}
	kind := random.IntN(10)
	finish := e.start(e.old, "run_cells", running(book, "child", "flood"), map[bool]string{true: "KERNEL_DEAD"}[kind == 0])
	e.note(book, func() { // in the file, while outputs are written to it
		if kind == 0 {
			sleepUpTo(random, time.Second)
			e.killNoted("own")
		}
	})
	if _, r := finish(); kind != 0 && strings.Contains(r.text, "line 19999") && strings.Contains(r.text, "outputs are saved") {
		requireParts(e.t, savedOutputs(e.t, e.file(book))[2], "line 19999")
	}
	if kind < 3 {
		if outcome, _ := e.call("restart_kernel", args{"kernel": book, "shutdown": kind == 2}); outcome == "ok" {
			kerneltest.Eventually(e.t, "the old kernel's children to end", func() bool { return len(notedIn(e.old.notes, "child")) == 0 })
		}
	}
}

func (e *everything) replay(random *rand.Rand) {
	kind := random.IntN(5)
	if kind == 0 {
		notes := e.t.TempDir()
		c := &command{Cmd: e.sb.Command(kerneltest.Binary(e.t), "replay", "proof.ipynb"), t: e.t}
		c.Env = append(c.Env, e.environ(notes)...)
		c.start()
		sleepUpTo(random, 3*time.Second)
		e.endWithAll(c.Process.Pid, notes, func() { _, _ = c.Process.Kill(), c.Wait() })
		e.count("killed replay command")
		return
	}
	finish := e.start(e.old, "nb_replay", args{"path": "proof.ipynb", "timeout_seconds": 40}, map[bool]string{true: "KERNEL_DEAD"}[kind == 1])
	if kind == 1 {
		sleepUpTo(random, 3*time.Second)
		e.killNoted("replayed")
	}
	if outcome, r := finish(); strings.Contains(r.text, "still going") {
		e.call("nb_replay", args{"id": r.find(`id\W+(\w{8})`), "stop": true})
	} else if outcome == "ok" && kind != 1 {
		r.has("reproduces")
	}
	kerneltest.Eventually(e.t, "the replay's kernel to end", func() bool { return len(notedIn(e.old.notes, "replayed")) == 0 })
}

// useCopy tries to leave a name in the tab's kernel and a word in a file, while the user may restart that kernel.
func (e *everything) useCopy(random *rand.Rand) {
	code := "import os\nspoiled = 1\n" + []string{flooding(20_000), marking(e.newWord(never)), "os.abort()", "import time; time.sleep(60)"}[random.IntN(4)]
	e.call("execute_in_copy", args{"kernel": "tab.ipynb", "code": code, "timeout_seconds": 3}, "UNSUPPORTED", "KERNEL_DEAD")
	for _, tool := range []string{"list_variables", "get_activity"} {
		e.call(tool, args{"kernel": "tab.ipynb"}, "KERNEL_DEAD")
	}
}

func (e *everything) useMount(random *rand.Rand) {
	word := e.newWord(perhaps)
	finish := e.start(e.old, "marks__allowed", args{"word": word})
	if random.IntN(4) == 0 {
		sleepUpTo(random, time.Second)
		e.killNoted("mount")
	}
	if outcome, _ := finish(); outcome == "ok" {
		e.expect(word, once)
	}
}

// killAnAgent kills an mcp that is at work everywhere, or one that has only asked.
func (e *everything) killAnAgent(random *rand.Rand) {
	var a *notedAgent
	if random.IntN(3) == 0 {
		a = e.startAgent("asks.yaml")
		e.askInVain(a, random)
	} else {
		a = e.startAgent("allows.yaml")
		begin := func(tool string, arguments args) { a.begin("tools/call", args{"name": tool, "arguments": arguments}) }
		open := args{"path": "victim.ipynb", "kernel_name": "own"}
		if random.IntN(3) == 0 {
			begin("open_notebook", open)
		} else if outcome, _ := e.start(a, "open_notebook", open)(); outcome == "ok" {
			begin("run_cells", running("victim.ipynb", "child", "flood"))
		}
		begin("nb_replay", args{"path": "proof.ipynb"})
		begin("marks__allowed", args{"word": e.newWord(perhaps)})
		begin("execute_in_copy", args{"kernel": "tab.ipynb", "code": "spoiled = 1; import time; time.sleep(3600)"})
		for _, book := range []string{"tab.ipynb", "victim.ipynb"} {
			sleepUpTo(random, time.Second)
			begin("edit_cells", noting(book, e.newWord(perhaps)))
		}
		sleepUpTo(random, 50*time.Millisecond)
	}
	e.endWithAll(a.cmd.Process.Pid, a.notes, func() {
		must(e.t, a.cmd.Process.Signal(syscall.SIGKILL))
		<-a.ended
	})
	e.count("killed mcp")
}

// askInVain asks for each kind of run. The user denies it, or does not answer, and the agent tries again.
func (e *everything) askInVain(a *notedAgent, random *rand.Rand) {
	word := e.newWord(never)
	e.writeReplayed("refused.ipynb", marking(word))
	for _, c := range []struct {
		tool      string
		arguments args
	}{{"nb_replay", args{"path": "refused.ipynb"}}, {"open_notebook", args{"path": word + ".ipynb", "kernel_name": "own"}}, {"marks__asks", args{"word": word}}} {
		if outcome, r := e.start(a, c.tool, c.arguments, "APPROVAL_REQUIRED", "DENIED")(); outcome == "APPROVAL_REQUIRED" && random.IntN(2) == 0 {
			runCommand(e.t, e.sb, 0, "deny", r.find("`kerneltap approve (\\w+)`"))
		}
		if outcome, r := e.start(a, c.tool, c.arguments, "APPROVAL_REQUIRED", "DENIED")(); outcome == "ok" {
			e.t.Errorf("%s needed no approval:\n%s", c.tool, r.text)
		}
	}
	if noted, _ := os.ReadDir(a.notes); len(noted) > 1 {
		e.t.Errorf("more than the mount was started: %v", noted)
	}
}
