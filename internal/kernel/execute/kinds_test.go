package execute

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
)

// dialect is the same few programs in one kernel's language.
type dialect struct {
	spec kerneltest.Spec
	// waitFor takes a path, and waits until it exists.
	waitFor, print, fail, unparsable, plot, ask string
	lastValue                                   string // empty where there is none
	expires                                     bool   // whether code that lands behind a cell is dropped
}

var dialects = map[string]dialect{
	"R": {
		spec: kerneltest.R, waitFor: "while (!file.exists(%q)) Sys.sleep(0.01)\n", print: `cat("é \"\\ '\n")`,
		fail: `stop("boom")`, unparsable: "x <- })", plot: "plot(1:3)", ask: "readline()", lastValue: ".Last.value", expires: true,
	},
	"xeus-python": {
		spec: kerneltest.Xeus, waitFor: "while not __import__('os').path.exists(%q): __import__('time').sleep(0.01)\n", print: `print("é \"\\ '")`,
		fail: `raise ValueError("boom")`, unparsable: "x = })", ask: "input()", lastValue: "_", expires: true,
		plot: "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
	},
	"Deno": {
		spec: kerneltest.Deno, waitFor: "for (;;) { try { Deno.statSync(%q); break } catch {} }\n", print: `console.log("é \"\\ '")`,
		fail: `throw new Error("boom")`, unparsable: "x = })",
		plot: "await Deno.jupyter.display({'image/png': '" + onePixel + "'}, {raw: true})",
	},
}

const onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

func startOther(t *testing.T, spec kerneltest.Spec) *kerneltest.Kernel {
	t.Helper()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	return sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, spec)})
}

func mustRun(t *testing.T, runner *Runner, code string) capture.Run {
	t.Helper()
	outcome, err := runner.Run(t.Context(), code, Modes{}, time.Minute, func() {})
	if run := outcome.Run; err != nil || run.ID == "" || run.By != capture.ByAgent || strings.TrimSpace(run.Code) != strings.TrimSpace(code) {
		t.Fatalf("%s: %+v, %v", code, outcome, err)
	}
	return outcome.Run
}

// begin returns once the code has started, and gives its run when it has ended.
func begin(t *testing.T, runner *Runner, code string) <-chan capture.Run {
	t.Helper()
	started, ended := make(chan struct{}), make(chan capture.Run, 1)
	go func() {
		outcome, _ := runner.Run(t.Context(), code, Modes{}, time.Minute, func() { close(started) })
		ended <- outcome.Run
	}()
	select {
	case <-started:
	case run := <-ended:
		t.Fatalf("%s did not start: %+v", code, run)
	}
	return ended
}

func shown(result kerneltest.Result) string { return fmt.Sprint(result.Value, result.Displays) }

func TestAgentCodeInEveryKind(t *testing.T) {
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			kernel := startOther(t, d.spec)
			runner, detach := attach(kernel, "")
			defer detach()
			bystander, detachBystander := attach(kernel, "")
			defer detachBystander()
			if err := bystander.waitIdle(t.Context()); err != nil {
				t.Fatal(err)
			}
			count := kernel.MustRun("4100 + 1").Count

			if run := mustRun(t, runner, d.print+"\n7300 + 2"); run.Status != capture.StatusOK ||
				!strings.Contains(run.Output, "é \"\\ '\n") || !strings.Contains(run.Output+run.Result, "7302") {
				t.Errorf("output and value: %+v", run)
			}
			if run := mustRun(t, runner, d.plot); len(run.ImageIDs) != 1 {
				t.Errorf("plot: %+v", run)
			}
			for _, code := range []string{d.unparsable, d.ask} {
				if code == "" {
					continue
				}
				if run := mustRun(t, runner, code); run.Status != capture.StatusError || run.Error == nil {
					t.Errorf("%s: %+v", code, run)
				}
			}
			mustRun(t, runner, wire.SilentMark+"1") // which must not hide it

			gate := filepath.Join(t.TempDir(), "gate")
			failing := begin(t, runner, fmt.Sprintf(d.waitFor, gate)+d.fail)
			queued := kernel.Start(d.lastValue + "\n")
			time.Sleep(200 * time.Millisecond) // nothing shows that a request has reached the queue
			if err := os.WriteFile(gate, nil, 0o600); err != nil {
				t.Fatal(err)
			}
			if run := <-failing; run.Status != capture.StatusError || run.Error == nil || !strings.Contains(run.Error.Value, "boom") {
				t.Errorf("error: %+v", run)
			}
			result := queued.Wait()
			if result.Status != "ok" || result.Count != count+1 || len(result.Payloads) > 0 || d.lastValue != "" && !strings.Contains(shown(result), "4101") {
				t.Errorf("the queued cell after In[%d]: %+v", count, result)
			}

			kernel.MustRun("9999")
			for _, r := range []*Runner{runner, bystander} {
				kerneltest.Eventually(t, "the last cell", func() bool {
					return slices.ContainsFunc(r.history.Runs(), func(run capture.Run) bool { return run.Code == "9999" })
				})
				var statuses []string
				for _, run := range r.history.Runs() {
					if run.By == capture.ByAgent {
						statuses = append(statuses, run.Status)
					}
				}
				if got, want := len(statuses), 5+min(len(d.ask), 1); got != want || statuses[got-1] != capture.StatusError {
					t.Errorf("want %d runs by the agent, the last one failed: %+v", want, r.history.Runs())
				}
			}
			if d.expires {
				wantLateCodeDropped(t, kernel, runner)
			}
		})
	}
}

// wantLateCodeDropped sends code as if a cell had started unseen just before.
func wantLateCodeDropped(t *testing.T, kernel *kerneltest.Kernel, runner *Runner) {
	t.Helper()
	if err := runner.ensureGuard(t.Context()); err != nil {
		t.Fatal(err)
	}
	held := kernel.Hold("", "")
	content, expires := runner.guard.wrap("late = 1", Modes{})
	sent, err := runner.send(t.Context(), content)
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(time.Until(expires))
	held.Release()
	<-sent.done
	if sent.reply.Guard == nil || kernel.Run("late").Status != "error" {
		t.Errorf("late code ran: %+v", sent.reply)
	}
}

func TestAgentCodeInR(t *testing.T) {
	kernel := startOther(t, kerneltest.R)
	runner, detach := attach(kernel, inspect.IRKernel)
	defer detach()
	process := discovery.Kernel{Kind: kinds.IRKernel, PID: kernel.PID(), Running: true}
	kernel.MustRun("local <- parse <- eval <- list <- function(...) stop('masked'); 4101")
	if _, err := runner.Run(t.Context(), "'\x00'", Modes{}, time.Minute, func() {}); !hasCode(err, fault.InvalidInput) {
		t.Errorf("a NUL: %v", err)
	}

	if outcome, err := runner.Run(t.Context(), "q()", Modes{}, time.Minute, func() {}); err != nil || outcome.KernelEnded || outcome.Run.Error == nil {
		t.Errorf("quitting: %+v, %v", outcome, err)
	}
	if run := mustRun(t, runner, "ggplot2::ggplot(cars, ggplot2::aes(speed, dist)) + ggplot2::geom_point()"); len(run.ImageIDs) != 1 {
		t.Errorf("a ggplot: %+v", run)
	}

	sleeping := begin(t, runner, "cat('before\\n')\nSys.sleep(600)")
	queued := kernel.Start(".Last.value")
	kerneltest.Eventually(t, "the output", func() bool {
		return slices.ContainsFunc(runner.history.Runs(), func(run capture.Run) bool { return run.Output == "before\n" })
	})
	work := mustWork(t, runner)
	if _, err := runner.Interrupt(t.Context(), discovery.Kernel{}, work); !hasCode(err, fault.Unsupported) {
		t.Errorf("without its process: %v", err)
	}
	if stopped, err := runner.Interrupt(t.Context(), process, work); !stopped || err != nil {
		t.Fatalf("stopped: %v, %v", stopped, err)
	}
	if run := <-sleeping; run.Status != capture.StatusError || run.Error == nil || run.Error.Name != "Interrupted" {
		t.Errorf("the agent's run: %+v", run)
	}
	if result := queued.Wait(); result.Status != "ok" || result.Count != 2 || !strings.Contains(shown(result), "4101") {
		t.Errorf("the queued cell: %+v", result)
	}

	// A late client that knows nothing of the kernel, as over a websocket.
	held := kernel.Hold("", "")
	late, detachLate := attach(kernel, "")
	defer detachLate()
	late.InterruptByServer = func(context.Context) error { kernel.Signal(os.Interrupt); return nil }
	if stopped, err := late.Interrupt(t.Context(), discovery.Kernel{}, mustWork(t, late)); !stopped || err != nil || held.Wait().Status == "ok" {
		t.Errorf("by its server: %v, %v", stopped, err)
	}
}

func TestFragileKernelsAreNeverInterrupted(t *testing.T) {
	for _, name := range []string{"xeus-python", "Deno"} {
		t.Run(name, func(t *testing.T) {
			kernel := startOther(t, dialects[name].spec)
			held := kernel.Hold("", "")
			for _, mode := range []inspect.Mode{inspect.Live, inspect.Idle, inspect.Off} {
				runner, detach := attachWith(kernel, inspect.Options{Mode: mode})
				runner.InterruptByServer = func(context.Context) error { return errors.New("the server was asked") }
				if _, err := runner.Interrupt(t.Context(), discovery.Kernel{SpecName: "python3"}, mustWork(t, runner)); !hasCode(err, fault.Unsupported) {
					t.Errorf("%s: %v", mode, err)
				}
				detach()
			}
			held.Release()
			if result := held.Wait(); result.Status != "ok" {
				t.Errorf("the cell: %+v", result)
			}
		})
	}
}

func TestXeusPythonWithInspectingOff(t *testing.T) {
	kernel := startOther(t, kerneltest.Xeus)
	runner, detach := attachWith(kernel, inspect.Options{Mode: inspect.Off})
	defer detach()
	if outcome, err := runner.Run(t.Context(), "len?", Modes{}, time.Minute, func() {}); err != nil || !strings.Contains(outcome.Help, "number of items") {
		t.Errorf("help: %+v, %v", outcome, err)
	}
	if result := kernel.MustRun("hasattr(get_ipython(), '_kerneltap')"); result.Value != "False" || len(result.Payloads) > 0 {
		t.Errorf("left behind with looking off: %+v", result)
	}
}

func mustWork(t *testing.T, runner *Runner) Work {
	t.Helper()
	kerneltest.Eventually(t, "a connection", func() bool { return runner.client.Status().Connection > 0 })
	work, err := runner.Work(t.Context())
	if err != nil || !work.Running {
		t.Fatalf("work: %+v, %v", work, err)
	}
	return work
}

func hasCode(err error, code fault.Code) bool {
	failure, ok := errors.AsType[*fault.Error](err)
	return ok && failure.Code == code
}
