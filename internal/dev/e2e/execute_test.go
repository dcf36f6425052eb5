package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func startActingAgent(t *testing.T, sb *kerneltest.Sandbox, probe string) *agent {
	t.Helper()
	config := filepath.Join(t.TempDir(), "config.yaml")
	writeFile(t, config, "probe: "+probe+"\n")
	return startAgent(t, sb, "--execute", "allow", "--config", config)
}

func (a *agent) execute(code string) reply {
	a.t.Helper()
	return a.call("execute_code", args{"code": code})
}

func TestExecuteLeavesThePersonsRecordsAlone(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		kernel.MustRun(`
import sys
def records():
    ip, history = get_ipython(), get_ipython().history_manager
    return repr([
        ip.execution_count, ip.compile.flags, In, Out, ip.displayhook._, history.input_hist_raw, history.output_hist_reprs,
        {k: v for k, v in globals().items() if k[0] == '_' and k.strip('_0123456789') in ('', 'i', 'ii', 'iii')},
        dict(getattr(history, 'outputs', {})), getattr(history, 'exceptions', None), id(ip.InteractiveTB.tb),
        [id(getattr(sys, 'last_' + name, None)) for name in ('type', 'value', 'traceback', 'exc')],
        {file: n for file, n in ip.compile._filename_map.items() if n < ip.execution_count},
    ])
notes = []`)
		for _, probe := range []string{"off", "idle", "live"} {
			a := startActingAgent(t, sb, probe)
			kernel.MustRun("6 * 7")
			kernel.Run("{}['the user']")
			count := kernel.MustRun("'quiet';").Count
			a.execute("notes[:] = [records()]").has("by agent, ok")

			a.execute("6 * 7").has("result: 42").lacks("In[")
			a.execute("print('out'); 'shown'").has("output: out", "result: 'shown'")
			a.execute("'hidden';").lacks("hidden")
			if r := a.execute("1 / 0").has("by agent, error", "ZeroDivisionError", "1 / 0").lacks("In["); r.isError {
				t.Error("an error in the code is not a failure of the tool")
			}
			a.execute("from __future__ import annotations\nfor _, __ in [(1, 2)]: pass\n_ + __").has("result: 3")
			a.execute("def (").has("SyntaxError").lacks("In[")
			if probe == "live" {
				a.execute("import asyncio\nawait asyncio.sleep(0)\n'awaited'").has("result: 'awaited'")
				a.execute("await asyncio.sleep(0)\n[][1]").has("IndexError")
				a.execute("%%time\n3 + 4").has("Wall time", "result: 7")
				a.execute("%nonesuch").has("by agent, error", "UsageError")
				a.execute("len?").has("Return the number of items")
				a.execute("input()").has("StdinNotImplementedError")
				a.call("get_stack", nil).has("the user")
			}
			a.execute("notes.append(records())")
			if got := kernel.MustRun("print(notes[0] == notes[1] or notes)"); got.Stdout != "True\n" || got.Count != count+1 {
				t.Errorf("probe %s: In[%d] followed In[%d], and the records are: %s", probe, got.Count, count, got.Stdout)
			}
			left := kernel.MustRun(`print(hasattr(get_ipython(), '_kerneltap'), get_ipython().kernel.shell_handlers['execute_request'].__name__)`).Stdout
			if want := map[string]string{"off": "False execute_request", "idle": "True execute_request", "live": "True handle"}[probe]; strings.TrimSpace(left) != want {
				t.Errorf("probe %s left %q in the kernel, want %q", probe, left, want)
			}
			a.stop()
		}
	})
}

func TestExecuteBesideThePerson(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		kernel.MustRun("import os, time\nran = []")
		nothingRan := func(when string) {
			t.Helper()
			if got := kernel.MustRun("ran").Value; got != "[]" {
				t.Fatalf("%s, dropped code ran: %s", when, got)
			}
		}
		briefly := args{"code": "ran.append(1)", "timeout_seconds": 0.2}

		var a *agent
		for _, probe := range []string{"idle", "live"} {
			held := kernel.Hold("", "")
			a = startActingAgent(t, sb, probe)
			a.call("execute_code", briefly).fails("KERNEL_BUSY").has("did not run")
			held.Release()
			held.Wait()
			nothingRan("after a late attach in " + probe)
		}

		held := kernel.Hold("", "")
		id, _ := a.begin("tools/call", args{"name": "execute_code", "arguments": args{"code": "ran.append(2)"}})
		a.call("execute_code", briefly).fails("KERNEL_BUSY")
		a.send(args{"method": "notifications/cancelled", "params": args{"requestId": id}})
		a.call("list_variables", nil)
		held.Release()
		a.execute("ran").has("result: []")

		// Run All: the code waits for the whole queue, and outlives a failure in it.
		held = kernel.Hold("order = []", "")
		for range 5 {
			kernel.Start("order.append('cell')")
		}
		kernel.Start("1 / 0")
		_, answer := a.begin("tools/call", args{"name": "execute_code", "arguments": args{"code": "len(order)"}})
		held.Release()
		a.parse(a.await(answer)).has("result: 5")

		// A callback blocks the kernel while it looks idle, so the request is sent, and must expire there.
		kernel.MustRun("import asyncio\nblocked = []\ndef block():\n    blocked.append(1)\n    while not os.path.exists('open'): time.sleep(0.01)\nasyncio.get_running_loop().call_later(0.2, block);")
		a.until("[1]", "inspect_variable", args{"name": "blocked"})
		a.call("execute_code", briefly).fails("KERNEL_BUSY")
		writeFile(t, filepath.Join(sb.Workspace, "open"), "")
		nothingRan("behind unseen work")

		const waitForFile = "print('go', flush=True)\nwhile not os.path.exists('%s'): time.sleep(0.01)\n%s"
		a.call("execute_code", args{"code": fmt.Sprintf(waitForFile, "fail", "1 / 0"), "timeout_seconds": 0.3}).has("still running")
		mine := kernel.Start("mine = 1")
		writeFile(t, filepath.Join(sb.Workspace, "fail"), "")
		if got := mine.Wait().Status; got != "ok" {
			t.Errorf("the agent's error left the user's cell %s", got)
		}

		run := a.call("execute_code", args{"code": fmt.Sprintf(waitForFile, "end", "print('e' + 'nd')"), "timeout_seconds": 1}).
			has("output: go", "still running").find(`id=(\w+)`)
		writeFile(t, filepath.Join(sb.Workspace, "end"), "")
		a.until(run+" by agent, ok", "get_activity", args{"id": run}).has("go\n    end")

		// The kernel drops the idle of one run.
		a.execute("k = get_ipython().kernel\nstock = k._publish_status\nk._publish_status = lambda *a: setattr(k, '_publish_status', stock)\n'no idle'").has("by agent, ok", "'no idle'")
		a.execute("1 + 1").has("result: 2")

		a.execute(" \n").fails("INVALID_INPUT")
		a.call("execute_code", args{"code": "1", "timeout_seconds": 601}).fails("INVALID_INPUT")
		kernel.Restart()
		a.until("result: 4", "execute_code", args{"code": "2 + 2"})
		a.execute("exit()").fails("KERNEL_DEAD").has("kernel ended")
	})
}

func TestExecuteOutput(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	a, other := startActingAgent(t, sb, "live"), startActingAgent(t, sb, "live")
	a.run(kernel, "import PIL.Image")
	other.run(kernel, "import threading; gate = threading.Event()")

	cell := kernel.Start("threading.Thread(target=lambda: (gate.wait(), print('from a thread', flush=True))).start()")
	cell.Wait()
	a.execute("threading.Timer(1, gate.set).start()")
	kerneltest.Eventually(t, "the thread's output in its own cell", func() bool {
		return slices.ContainsFunc(kernel.Messages(), func(m kerneltest.Message) bool {
			return m.ParentID == cell.ID && strings.Contains(m.Text("text"), "from a thread")
		})
	})

	r := a.execute("for n in range(1, 6): display(PIL.Image.new('RGB', (n, n)))").has("Still pending")
	if len(r.pictures) != 4 || r.pictures[3].Bounds().Dx() != 5 {
		t.Errorf("want the newest 4 images, got %d:\n%s", len(r.pictures), r.text)
	}
	a.call("get_images", nil).has("Captured 1 image(s)", "1x1")
	a.execute("print('z' * 10**7)").has("characters cut")
	a.execute("api_key = 'hunter2' * 3\napi_key").has("result").lacks("hunter2")
	run := a.execute("'seen ' + 'by all'").find(`\n(\w+) by agent`)
	other.until(run+" by agent, ok", "get_activity", args{"limit": 1}).has("code: 'seen ' + 'by all'").lacks("In[")

	requireParts(t, runCommand(t, sb, 0, "exec", "print(6 * 7)").stdout.String(), "output: 42")
	requireParts(t, runCommand(t, sb, 1, "exec", "1 / 0").stdout.String(), "ZeroDivisionError")
	requireParts(t, runCommand(t, sb, 2, "exec", "--timeout", "601", "1").stderr.String(), "timeout", "from 0 to 600")
	piped := sb.Command(kerneltest.Binary(t), "exec", "--json", "-")
	piped.Stdin = strings.NewReader("x = 20\nx + 1")
	printed, err := piped.Output()
	must(t, err)
	requireParts(t, string(printed), `"ok":true`, `"result":"21"`, `"by":"agent"`)
	requireParts(t, runCommand(t, sb, 0, "exec", "--timeout", "0", "import time; time.sleep(600)").stdout.String(), "still running")
	requireParts(t, runCommand(t, sb, 0, "interrupt").stdout.String(), "has stopped")

	a.execute("import os; print('bye', flush=True); os._exit(1)").fails("KERNEL_DEAD").has("kernel ended")
}
