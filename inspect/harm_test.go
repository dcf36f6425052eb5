package inspect_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// startRecordedKernel has a recorder listen throughout: it too must do no harm.
func startRecordedKernel(t *testing.T, env kerneltest.Env) *kerneltest.Kernel {
	t.Helper()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
	if output, err := sb.Command(kerneltest.Binary(t), "connect", kernel.ConnectionFile).CombinedOutput(); err != nil {
		t.Fatalf("connect: %v\n%s", err, output)
	}
	entry := choices.In(sb.StateDir).Of(kernel.ConnectionFile)
	t.Cleanup(func() {
		want(t, "the recorder runs to the end", recorder.StatusOf(entry).Running, true)
		want(t, "Stop's error", recorder.Stop(context.Background(), entry), nil)
	})
	return kernel
}

// askEverything makes every kind of call, and one that fails.
func askEverything(t *testing.T, l *inspection, name string) {
	t.Helper()
	l.list(t)
	l.value(t, inspect.ValueRequest{Name: name})
	l.stack(t, nil)
	_, err := l.Environment(patient(t), inspect.EnvironmentRequest{})
	want(t, "Environment's error", err, nil)
	_, err = l.History(patient(t))
	want(t, "History's error", err, nil)
	_, err = l.Value(patient(t), inspect.ValueRequest{Name: "missing"})
	wantError(t, err, inspect.ErrNotFound, "missing")
}

const snapshotCode = `
import linecache, sys
def snapshot():
    shell = get_ipython()
    own = [name for name in sys.modules if 'kerneltap' in name or name in ('boot', 'live', 'operations')]
    return list(map(repr, [
        {name: id(value) for name, value in shell.user_ns.items()}, _, Out, In, shell.execution_count,
        id(sys.last_value), id(sys.last_traceback), id(shell.last_execution_result), shell.last_execution_succeeded,
        id(shell.displayhook.exec_result), {name: linecache.cache[name] for name in shell.compile._filename_map},
        own, sys.path, len(sys.meta_path), sys.excepthook, id(sys.displayhook),
    ]))
seen = []`

func TestFirstContactInMidCellLeavesNoTrace(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		kernel.MustRun("%matplotlib inline" + snapshotCode + `
import matplotlib.pyplot as plt
class Loud:
    def __repr__(self):
        print('from repr'); print('from repr', file=sys.stderr)
        return 'loud'
loud = Loud()
def draw():
    plt.figure(); plt.plot([1, 2])
def finish():
    plt.plot([2, 1]); plt.title('whole')`)
		whole := kernel.MustRun("draw(); finish()").Displays[0]["image/png"]
		kernel.MustRun("6 * 7")
		kernel.Run("1 / 0")

		cell := kernel.Hold(`
draw()
get_ipython().set_next_input('next cell')
seen.append(snapshot())`, `
seen.append(snapshot())
finish()
print('hello', input('name? '))
_ + 1`)
		for _, l := range []*inspection{attach(t, kernel, live), attach(t, kernel, inspect.Options{})} {
			askEverything(t, l, "loud")
			want(t, "CellRunning", l.list(t).CellRunning, true)
		}
		cell.Release()
		cell.Input("Ada")
		result := cell.Wait()

		want(t, "output", result.Stdout+result.Stderr, "hello Ada\n")
		want(t, "result", result.Value, "43")
		want(t, "count", result.Count, 5)
		want(t, "figure is whole and single", len(result.Displays) == 1 && result.Displays[0]["image/png"] == whole, true)
		wantIn(t, "payloads", fmt.Sprint(result.Payloads), "next cell")
		want(t, "changed state", eval(kernel, "[pair for pair in zip(*seen) if pair[0] != pair[1]]"), "[]")
		want(t, "our statuses", ourStatuses(kernel), "busy")
		for _, m := range kernel.Messages() {
			if m.ParentUsername == kernelproto.Username && m.Type != "status" && m.Type != "stream" {
				t.Errorf("looking broadcast %+v", m)
			}
		}
	})
}

func TestBackgroundThreadKeepsItsCell(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		// Inspecting `trigger` is how the test reaches the thread without another cell.
		cell := kernel.Start(`
import threading
go = threading.Event()
class Trigger:
    def __repr__(self): go.set(); return 'pulled'
trigger = Trigger()
threading.Thread(target=lambda: (go.wait(), print('from the thread', flush=True))).start()`)
		cell.Wait()
		attach(t, kernel, inspect.Options{}).list(t)
		attach(t, kernel, live).value(t, inspect.ValueRequest{Name: "trigger"})
		kerneltest.Eventually(t, "the thread's output", func() bool {
			for _, m := range kernel.Messages() {
				if m.Type == "stream" && strings.Contains(m.Text("text"), "from the thread") {
					want(t, "its parent", m.ParentID, cell.ID)
					return true
				}
			}
			return false
		})
	})
}

func TestIdleKernelEndsIdleAndSeesNoMoreActivity(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		kernel.MustRun("x = 1")
		for range 2 {
			l := attach(t, kernel, live)
			askEverything(t, l, "x")
			want(t, "CellRunning", l.list(t).CellRunning, false)
		}
		want(t, "count", kernel.MustRun("pass").Count, 2)
		want(t, "our statuses", ourStatuses(kernel), "busy idle")
	})
}

func TestSleepInputAndInterrupt(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		l := attach(t, kernel, live)
		asking := kernel.Start("x = 1\nprint(input(), input())")
		asking.WaitInputRequest()
		want(t, "x", l.previews(t)["x"], "1")
		want(t, "frames", places(l.stack(t, nil)), "0 <module> In[1]:2")
		asking.Input("a")
		asking.Input("b")
		want(t, "output", asking.Wait().Stdout, "a b\n")

		sleeping := kernel.Start(`
import time
class Hang:
    def __repr__(self):
        global hanging; hanging = True
        time.sleep(600)
hang = Hang()
print('asleep', flush=True); time.sleep(600)`)
		sleeping.WaitOutput("asleep")
		answered := make(chan error, 1)
		go func() {
			_, err := l.Value(patient(t), inspect.ValueRequest{Name: "hang"})
			answered <- err
		}()
		kerneltest.Eventually(t, "the repr to hang", func() bool { return l.previews(t)["hanging"] == "True" })

		// An interrupt_request shares the control thread with the probe; a signal would prove less.
		_, err := l.client.Request(patient(t), kernelproto.Control, "interrupt_request", struct{}{})
		want(t, "interrupt's error", err, nil)
		want(t, "cell's error", sleeping.Wait().ErrorName, "KeyboardInterrupt")
		want(t, "inspections that ended before the interrupt", len(answered), 0)
		l.Close()
		wantError(t, <-answered, inspect.ErrInvalid, "closed")
	})
}

func TestCellInItsPreRunEventCountsAsBusy(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		kernel.MustRun("get_ipython().events.register('pre_run_cell', lambda info: 'slow' in info.raw_cell and input())")
		cell := kernel.Start("'slow'")
		cell.WaitInputRequest()
		attach(t, kernel, live).list(t)
		cell.Input("")
		want(t, "result", cell.Wait().Value, "'slow'")
		want(t, "our statuses", ourStatuses(kernel), "busy")
	})
}

func TestStuckWorkersAreCapped(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		kernel.MustRun(`
import threading
gate = threading.Event()
class Stuck:
    def __repr__(self):
        gate.wait()
        return 'free'
stuck = Stuck()`)
		inspections := []*inspection{attach(t, kernel, live), attach(t, kernel, idle)}
		request := inspect.ValueRequest{Name: "stuck"}
		for i := range 4 {
			inspections[i%2].list(t)
			value, err := inspections[i%2].Value(brief(t), request)
			want(t, "error", err, nil)
			wantIn(t, "notes", fmt.Sprint(value.Notes), "in time")
		}
		_, err := inspections[0].Value(patient(t), request)
		wantError(t, err, inspect.ErrBusy, "4 earlier inspections are stuck")
		want(t, "listing still works", inspections[0].previews(t)["stuck"], "<Stuck object>")

		kernel.MustRun("gate.set()")
		kerneltest.Eventually(t, "the workers to end", func() bool { return eval(kernel, threadsExpr) == "0" })
		want(t, "value", inspections[0].value(t, request).Repr, "free")
		for _, m := range kernel.Messages() {
			if m.Type == "stream" && m.Text("name") == "stderr" {
				t.Errorf("a stopped worker complained: %s", m.Text("text"))
			}
		}
	})
}

// A listing is started by the control thread itself, which must not wait for one that is slow.
func TestRunawayListingIsStoppedAndDelaysNoInterrupt(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		l := attach(t, kernel, live)
		l.list(t)
		kernel.MustRun(`
import threading, time
spinning, released = threading.Event(), threading.Event()
def spin(*_):
    spinning.set()
    while not released.is_set(): pass
    return {'rows': [('late', 'int', '1', '')], 'total': 1}
(operations,) = get_ipython()._kerneltap['versions'].values()
operations.list_variables = spin`)
		_, err := l.Variables(brief(t), inspect.ListRequest{Filter: "never answered"})
		want(t, "the listing failed", err != nil, true)
		kerneltest.Eventually(t, "the listing to be stopped", func() bool {
			return eval(kernel, "spinning.is_set()") == "True" && eval(kernel, threadsExpr) == "0"
		})

		kernel.MustRun("spinning.clear()")
		cell := kernel.Start("spinning.wait(); print('asleep', flush=True); time.sleep(600)")
		answered := make(chan string, 1)
		go func() {
			listing, err := l.Variables(patient(t), inspect.ListRequest{})
			answered <- fmt.Sprint(listing.Variables, err)
		}()
		cell.WaitOutput("asleep")
		_, err = l.client.Request(patient(t), kernelproto.Control, "interrupt_request", struct{}{})
		want(t, "interrupt's error", err, nil)
		want(t, "cell's error", cell.Wait().ErrorName, "KeyboardInterrupt")
		want(t, "listings that ended before the interrupt", len(answered), 0)
		kernel.MustRun("released.set()")
		want(t, "late answer", <-answered, "[{late int 1 1 }] <nil>")
	})
}

func TestEnteringAcrossCellBoundaries(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startRecordedKernel(t, env)
		l := attach(t, kernel, live)
		for round := range 8 {
			var cells []*kerneltest.Cell
			for n := range round {
				cells = append(cells, kernel.Start(fmt.Sprintf("print(%d); sum(range(10**5)) * 0 + %d", n, n)))
			}
			l.list(t)
			for n, cell := range cells {
				result := cell.Wait()
				want(t, "output and result", result.Stdout+result.Value, fmt.Sprint(n, "\n", n))
			}
			kerneltest.Eventually(t, "the last status to be idle", func() bool {
				messages := kernel.Messages()
				return len(messages) > 0 && messages[len(messages)-1].Text("execution_state") == "idle"
			})
			want(t, "Remove's error", l.Remove(patient(t)), nil)
		}
		want(t, "patches", patches(kernel), "[]")
	})
}

func TestGeventLeavesTheControlChannelFree(t *testing.T) {
	t.Parallel()
	kernel := startKernel(t, kerneltest.Lazy(t))
	kernel.MustRun(`
from gevent import monkey; monkey.patch_all()
def spin():
    while True: pass
class Loop:
    def __repr__(self):
        global state; state = 'looping'
        try: spin()
        finally: state = 'stopped'
loop = Loop()`)
	l := attach(t, kernel, live)
	l.list(t)
	value, err := l.Value(brief(t), inspect.ValueRequest{Name: "loop"})
	want(t, "error", err, nil)
	wantIn(t, "notes", fmt.Sprint(value.Notes), "in time")
	kerneltest.Eventually(t, "the loop to be stopped", func() bool { return l.previews(t)["state"] == "'stopped'" })

	cell := kernel.Start("def wait(n):\n    print('waiting', flush=True)\n    while state: pass\nwait(1)")
	kerneltest.Eventually(t, "the cell's frames", func() bool { return strings.Contains(places(l.stack(t, nil)), "1 wait In[2]:3") })
	_, err = l.client.Request(patient(t), kernelproto.Control, "interrupt_request", struct{}{})
	want(t, "interrupt's error", err, nil)
	want(t, "cell's error", cell.Wait().ErrorName, "KeyboardInterrupt")
}

func TestMappedFileInMidCellAndAfter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lists a process's mapped files")
	}
	t.Parallel()
	kernel := startKernel(t, kerneltest.Current(t))
	l := attach(t, kernel, live)
	kernel.MustRun(`
import pyarrow as pa, pyarrow.feather as feather
def write(rows): feather.write_feather(pa.table({'y': range(rows)}), 'data', compression='uncompressed')
write(5000)
v = feather.read_table('data', memory_map=True)['y']`)
	rows := inspect.ValueRequest{Name: "v", Offset: 4999}
	want(t, "rows", fmt.Sprint(l.value(t, rows).Page), "&{[ value] [[4999 4999]] 4999 5000}")

	cell := kernel.Hold("pass", "write(1)")
	wantIn(t, "notes in mid-cell", fmt.Sprint(l.value(t, rows).Notes), "between cells")
	cell.Release()
	cell.Wait()
	want(t, "preview", l.previews(t)["v"], "5000 int64 values")
	wantIn(t, "notes", fmt.Sprint(l.value(t, rows).Notes), "has shrunk")
}
