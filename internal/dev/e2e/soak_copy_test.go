package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func runFile(t *testing.T, kernel *kerneltest.Kernel, name string) {
	t.Helper()
	code, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	kernel.MustRun(string(code))
}

// TestSoakCopies makes copies at random moments of a cell, and then has the cell do the same work unobserved.
func TestSoakCopies(t *testing.T) {
	copies := soakSize(t, 20, 2000)
	for _, python := range kerneltest.Size([]string{"current"}, []string{"3.9", "3.11", "3.14"}) {
		t.Run(python, func(t *testing.T) {
			t.Parallel()
			if python == "current" {
				soakCopies(t, kerneltest.Current(t), copies)
			} else {
				soakCopies(t, kerneltest.Soak(t, python), copies)
			}
		})
	}
}

func soakCopies(t *testing.T, env kerneltest.Env, copies int) {
	sb := kerneltest.NewSandbox(t)
	kernel, a := startForCopies(t, sb, env)
	if a == nil {
		return
	}
	runFile(t, kernel, "copy_workload.py")
	const names = "sorted(name for name in dir() if name[0] != '_')"
	kernel.MustRun("work('first', lambda n: n == 1); signals.clear()") // libraries start programs on first use
	before := kernel.MustRun(names).Value
	cell := kernel.Start("work('observed', lambda n: os.path.exists('stop'))")
	cell.WaitOutput("round 20")

	// The question does the cell's kinds of work, and tries to spoil its results.
	const question = "history.append(numbers(generator)); logger.handlers[1].emit(logging.makeLogRecord({'msg': 'logged'})); file.write('x'); len(history) > 20"
	moments, unanswered := rand.New(rand.NewPCG(1, 2)), 0
	for range copies {
		time.Sleep(time.Duration(moments.Int64N(int64(20 * time.Millisecond))))
		if r := a.inCopy(question, "frame", 1); !strings.Contains(r.text, "output: logged\n  result: True") {
			unanswered++
			t.Log(r.text)
		}
	}
	writeFile(t, filepath.Join(sb.Workspace, "stop"), "")
	observed := cell.Wait()

	var rounds int
	_, err := fmt.Sscanf(observed.Value, "(%d,", &rounds)
	if err != nil {
		t.Fatalf("the cell gave %+v", observed)
	}
	t.Logf("%d of %d copies answered, during %d rounds", copies-unanswered, copies, rounds)
	if allowed := max(copies/200, 1); unanswered > allowed {
		t.Errorf("%d copies did not answer, and at most %d may fail to", unanswered, allowed)
	}
	if after := kernel.MustRun(names).Value; after != before {
		t.Errorf("the names were %s, and are %s", before, after)
	}

	// In a kernel of its own, which no client of ours has met.
	control := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})
	runFile(t, control, "copy_workload.py")
	control.MustRun("work('first', lambda n: n == 1); signals.clear()")
	cell = control.Start(fmt.Sprintf("work('unobserved', lambda n: n == %d)", rounds))
	for round := 100; round < rounds; round += 100 { // each wait has a time limit
		cell.WaitOutput(fmt.Sprintf("round %d:", round))
	}
	if unobserved := cell.Wait(); observed.Value != unobserved.Value || observed.Stdout != unobserved.Stdout || observed.Stderr != unobserved.Stderr {
		t.Errorf("observed: %s %.500q\nunobserved: %s %.500q", observed.Value, observed.Stderr, unobserved.Value, unobserved.Stderr)
	}
}
