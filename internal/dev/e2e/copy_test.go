package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func (a *agent) inCopy(code string, more ...any) reply {
	a.t.Helper()
	arguments := args{"code": code}
	for i := 0; i < len(more); i += 2 {
		arguments[more[i].(string)] = more[i+1]
	}
	return a.call("execute_in_copy", arguments)
}

// startForCopies returns a nil agent on a machine that cannot confine a copy, once it has seen the refusal.
func startForCopies(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env) (*kerneltest.Kernel, *agent) {
	t.Helper()
	kernel := startNotebook(t, sb, env, "train.ipynb")
	if !kerneltest.CanCopy() {
		startAgent(t, sb).inCopy("1").fails("UNSUPPORTED").has("execute_code")
		return kernel, nil
	}
	return kernel, startAgent(t, sb, "--execute", "allow")
}

const averaging = `def mean(values):
    total = 0
    for value in values:
        total += value
    return total / len(values)`

func TestCopy(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, testCopy)
	t.Run("newest", func(t *testing.T) {
		t.Parallel()
		testCopy(t, kerneltest.Newest(t))
	})
}

func testCopy(t *testing.T, env kerneltest.Env) {
	sb := kerneltest.NewSandbox(t)
	kernel, a := startForCopies(t, sb, env)
	if a == nil {
		return
	}
	writeFile(t, filepath.Join(sb.Workspace, "utils.py"), "def scale(x, password='hunter2hunter2'):\n    doubled = 2 * x\n    return doubled\n")
	kernel.MustRun(averaging)
	kernel.MustRun("import logging, random, sys, threading, utils\nlogging.basicConfig(stream=sys.stdout)\nlock = threading.Lock()\nlosses = []\nrandom.seed(1)")
	a.inCopy("1", "keep", true).fails("NOT_FOUND").has("none has been made")

	// The last error's frames.
	kernel.Run("mean([])")
	a.inCopy("[total for _ in 'ab'], values", "frame", 1).succeeds().has("frame #1 (In[1] line 5, in mean)", "result: ([0, 0], [])")

	// A running function's.
	const train = "def train(wait):\n    for epoch in range(3):\n        losses.append(1 / (epoch + 1))\n    with lock:\n        exec(wait)\n"
	kernel.MustRun(train)
	cell := kernel.Hold("train('''", "''')\nprint(len(losses), 'mine' in dir(), round(random.random(), 3))")
	a.inCopy("mine = epoch; losses.clear(); print('a'); display(mine); logging.warning('b'); round(random.random(), 3)", "frame", 1).succeeds().has(
		"taken in mid-cell, frame #1 (In[4] line 5, in train): ok", "    a\n    2\n    WARNING:root:b\n", "result: 0.134")
	a.inCopy("mine, epoch, losses", "keep", true).succeeds().has("In the copy made", "result: (2, 2, [])")
	a.inCopy("len(losses), 'mine' in dir()").succeeds().has("result: (3, False)")
	a.inCopy("epoch").has("NameError", "pass the number of its frame")
	a.inCopy("1", "frame", 9).fails("NOT_FOUND").has("no frame 9")
	a.inCopy("mean([])").succeeds().has("error: ZeroDivisionError", "Cell <agent>, line 1", "Cell In[1], line 5, in mean").lacks("kerneltap/")
	a.inCopy("1 +").succeeds().has("error: SyntaxError")
	a.inCopy("import asyncio\nawait asyncio.sleep(0, 'awaited')").succeeds().has("result: 'awaited'")
	a.inCopy("%time x = 6 * 7\nx").succeeds().has("Wall time", "result: 42")
	a.inCopy("len?").succeeds().has("number of items")
	a.inCopy("input()").succeeds().has("error: ")
	a.inCopy("print('first'); print('x' * 9_000_000); print('last')").succeeds().has("first", "last")
	a.inCopy("open('new.txt', 'w')").succeeds().has("PermissionError", "Use execute_code")

	// Ends.
	a.inCopy("print('before'); lock.acquire()").fails("UNSUPPORTED").has("waited for a thread or a lock", "Cell <agent>, line 1", "output:\n    before")
	a.inCopy("threading.Event().wait(0.6)").succeeds().has("result: False")
	a.inCopy("while True: pass", "timeout_seconds", 1).fails("TIMEOUT")
	a.inCopy("1", "keep", true).fails("NOT_FOUND")
	a.inCopy("import ctypes; ctypes.string_at(0)").fails("UNSUPPORTED").has("crashed", "string_at")

	// Debugging.
	a.inCopy("mean([2, 4])", "trace", true).succeeds().has("result: 3.0", `  trace, 8 steps:
    <agent>
      1 mean([2, 4])
    In[1], in mean
      2 total = 0  -> total = 0
      3 for value in values:  -> value = 2
      4 total += value  -> total = 2
      3  -> value = 4
      4  -> total = 6
      3
      5 return total / len(values)`)
	a.inCopy("mean(range(1000))", "trace", true).succeeds().has("trace, 2004 steps", "... 1944 steps left out", "total = 499500")
	a.inCopy("print('on'); mean([2, 4, 6])", "break_at", "In[1]:4 if value > 2", "trace", true).succeeds().has(
		": stopped in", "output: on", "#0 <agent> line 1", "#1 In[1] line 4, in mean: total += value", "total: int = 2", "-> value = 4")
	a.inCopy("total + value", "keep", true).succeeds().has("frame #1 (In[1] line 4, in mean)", "result: 6")
	a.inCopy("utils.scale(total)", "keep", true, "break_at", "utils.py:3").succeeds().has("doubled: int = 4").lacks("hunter2")
	a.inCopy("mean([1, 2])", "break_at", "In[1]:4 if value > 2").succeeds().has("result: 1.5", "2 times, and the condition never held")
	a.inCopy("mean([1])", "break_at", "In[1]:4 if nothing").succeeds().has("stopped", "The condition raised NameError")
	a.inCopy("1", "break_at", "tils.py:3").succeeds().has("never reached")
	a.inCopy("1", "break_at", "In[99]:1").fails("NOT_FOUND")
	a.inCopy("1", "break_at", "In[1]:4 if (").fails("INVALID_INPUT")

	requireParts(t, runCommand(t, sb, 1, "exec", "--copy", "--trace", "mean([])").stdout.String(), "raised ZeroDivisionError")
	cell.Release()
	if result := cell.Wait(); result.Stdout != "3 False 0.134\n" || result.Stderr != "" || len(result.Displays) > 0 {
		t.Errorf("the user's cell gave %+v", result)
	}
	a.call("get_activity", nil).lacks("by agent")
}

func TestCopyWithLibraries(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kernel, a := startForCopies(t, kerneltest.NewSandbox(t), kerneltest.Current(t))
	if a == nil {
		return
	}
	kernel.MustRun("import joblib, pandas as pd, polars as pl\ndf = pd.DataFrame({'a': list('xyx'), 'b': [1, 2, 3]})\ndf.to_csv('t.csv')\n" +
		"big = pl.DataFrame({'a': range(100_000)})\nbig.group_by('a').len();")
	pictures := func(r reply, want int) {
		t.Helper()
		if len(r.succeeds().lacks("error").pictures) != want {
			t.Errorf("%d pictures, want %d:\n%s", len(r.pictures), want, r.text)
		}
	}
	pictures(a.inCopy("df.b.plot();"), 1) // it imports matplotlib itself
	cell := kernel.Hold("import matplotlib.pyplot as plt\nfig, ax = plt.subplots()\nax.plot([1, 2])", "ax.plot([2, 1]);")
	a.inCopy("pd.crosstab(df.a, pd.read_csv('t.csv').b)").succeeds().has("x  1  0  1")
	pictures(a.inCopy("1"), 0)
	pictures(a.inCopy("plt.plot(df.b); plt.show(); plt.hist(df.b);"), 2)
	pictures(a.inCopy("fig"), 1)
	a.inCopy("joblib.Parallel(2)(joblib.delayed(abs)(n) for n in (1, 2))").succeeds().has("error: ", "n_jobs=1")
	a.inCopy("import subprocess; subprocess.run('true')").succeeds().has("cannot start a process", "Use execute_code")
	a.inCopy("big.group_by('a').len()").fails("UNSUPPORTED").has("execute_code for Polars")
	cell.Release()
	if result := cell.Wait(); len(result.Displays) != 1 {
		t.Errorf("the user's cell showed %d figures", len(result.Displays))
	}
}

func TestScratchAndTrace(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "tax.ipynb")
		const data = "prices, rate = [2, 4], 0.2\ndef reset():\n    global rate\n    rate = 0"
		kernel.MustRun(averaging)
		kernel.MustRun(data)
		savedAs(t, filepath.Join(sb.Workspace, "tax.ipynb"), 1, averaging, 2, data)
		a := startAgent(t, sb, "--execute", "allow")
		scratch := func(code string) reply { return a.call("execute_code", args{"code": code, "scratch": true}).succeeds() }

		scratch("import os\nrate = 3\ndel reset\ndef twice(x): return rate * x\n[twice(p) for p in prices]").has("result: [6, 12]")
		scratch("%%time\nprices = 1")
		scratch("import asyncio\nlate = await asyncio.sleep(0, 5)\n1 / (late - 5)").has("ZeroDivisionError", "line 3")
		requireParts(t, runCommand(t, sb, 0, "exec", "--scratch", "--trace", "api_key = 'hunter2' * 3; m = mean(prices)").stdout.String(),
			"api_key = '[REDACTED]'", "m = 3.0", "4 total += value  -> total = 2")
		a.call("check_state", nil).succeeds().has("The kernel agrees")
		a.call("list_variables", nil).succeeds().has("rate: float = 0.2", "prices: list = [2, 4]", "reset").lacks("twice", "late", "api_key", "os")

		// What scratch cannot take back is still reported.
		scratch("same = prices\nsame.append(6)\nreset()")
		a.call("check_state", nil).succeeds().has("prices: changed in place by", "rate: set by").lacks("same:")
		scratch("%%capture printed\nprint(1)").has("still in the kernel: printed")

		traced := a.call("execute_code", args{"code": "kept = 1\nmean([])", "trace": true}).succeeds()
		traced.has("1 kept = 1  -> kept = 1", "5 return total / len(values)  -> raised ZeroDivisionError")
		if after := kernel.MustRun("kept, __import__('sys').gettrace()"); after.Value != "(1, None)" || after.Count != 3 || strings.Contains(traced.text, "IPython") {
			t.Errorf("after the trace: %+v\n%s", after, traced.text)
		}
	})
}

// Without the live hook there is no copy, and the guard comes and goes with each run.
func TestScratchWithoutTheHook(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	check := func(t *testing.T, sb *kerneltest.Sandbox, options kerneltest.KernelOptions, probes ...string) {
		kernel := sb.StartKernel(t, kerneltest.Current(t), options)
		kernel.MustRun(averaging + "\nx = 1")
		for _, probe := range probes {
			a := startActingAgent(t, sb, probe)
			a.call("execute_code", args{"code": "x = mean([4])", "scratch": true, "trace": true}).succeeds().has("-> total = 4", "-> x = 4.0")
			a.inCopy("x").fails("UNSUPPORTED").has("execute_code")
		}
		if x := kernel.MustRun("x").Value; x != "1" {
			t.Errorf("x is %s", x)
		}
	}
	t.Run("ipykernel", func(t *testing.T) { check(t, kerneltest.NewSandbox(t), kerneltest.KernelOptions{}, "idle", "off") })
	t.Run("xeus-python", func(t *testing.T) {
		sb := kerneltest.NewSandbox(t)
		check(t, sb, kerneltest.KernelOptions{Spec: sb.InstallSpec(t, kerneltest.Xeus)}, "live")
	})
}
