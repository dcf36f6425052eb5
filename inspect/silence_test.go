//go:build unix

package inspect_test

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// holdGIL starts a cell that blocks in a C call without releasing the GIL, and then waits for input.
// It returns once the call has begun, with the function that ends it.
func holdGIL(t *testing.T, kernel *kerneltest.Kernel) (*kerneltest.Cell, func()) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	cell := kernel.Start(fmt.Sprintf(`import ctypes as _c
_c.PyDLL(None).system(b'cat "%s" >/dev/null')
input()`, path))
	pipe, err := os.OpenFile(path, os.O_WRONLY, 0) // returns when cat has opened the other end
	if err != nil {
		t.Fatal(err)
	}
	end := func() { _ = pipe.Close() }
	t.Cleanup(end)
	return cell, end
}

func TestStuckInNativeCode(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		for _, c := range []struct {
			name     string
			options  inspect.Options
			exits    bool
			statuses string
		}{
			{"a process that exits", live, true, "busy"},
			{"unknown kind", inspect.Options{}, false, "busy idle busy"},
		} {
			t.Run(c.name, func(t *testing.T) {
				kernel := startKernel(t, env)
				cell, end := holdGIL(t, kernel)
				l := attach(t, kernel, c.options)
				_, err := l.Variables(brief(t), inspect.ListRequest{})
				wantError(t, err, inspect.ErrBusy, "native code")
				if c.exits {
					l.exit()
				}
				end()
				cell.WaitInputRequest()
				kerneltest.Eventually(t, "a true status", func() bool { return ourStatuses(kernel) == c.statuses })
				attach(t, kernel, live).list(t)
				want(t, "our statuses", ourStatuses(kernel), c.statuses)
				cell.Input("")
				want(t, "cell", cell.Wait().Status, "ok")
				kernel.MustRun("pass") // which comes after anything of ours that waited on shell
				want(t, "our statuses in the end", ourStatuses(kernel), c.statuses)
			})
		}
	})
}

func TestAQueueIsNotTakenForNativeCode(t *testing.T) {
	t.Parallel()
	kernel := startKernel(t, kerneltest.Current(t))
	kernel.MustRun("import time\nclass Slow:\n    def __repr__(self): return str(time.sleep(0.2))\nslow = Slow()")
	l := attach(t, kernel, live)
	l.list(t)
	const calls = 200 // ten seconds of work
	ctx, answered := patient(t), make(chan error, calls)
	for range calls {
		go func() {
			_, err := l.Value(ctx, inspect.ValueRequest{Name: "slow"})
			answered <- err
		}()
	}
	want(t, "error", <-answered, nil)
	_, err := l.History(brief(t))
	wantError(t, err, inspect.ErrBusy, "other calls")
}

func TestEarlierAnswerStandsIn(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun("x = 1")
		l := attach(t, kernel, live)
		l.list(t)
		wantOld := func() {
			t.Helper()
			old, err := l.Variables(brief(t), inspect.ListRequest{})
			want(t, "error", err, nil)
			want(t, "has an age", old.AsOf.IsZero(), false)
			want(t, "x", previewsOf(old.Variables)["x"], "1")
		}

		kernel.Signal(syscall.SIGSTOP)
		defer kernel.Signal(syscall.SIGCONT)
		wantOld()
		_, err := l.History(brief(t))
		wantError(t, err, inspect.ErrTimeout, "heartbeat")
		kernel.Signal(syscall.SIGCONT)
		want(t, "is fresh", l.list(t).AsOf.IsZero(), true)

		_, end := holdGIL(t, kernel)
		wantOld()
		end()
		want(t, "is fresh", l.list(t).AsOf.IsZero(), true)
	})
}
