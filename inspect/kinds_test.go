package inspect_test

import (
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func startSpec(t *testing.T, spec kerneltest.Spec, args ...string) *kerneltest.Kernel {
	t.Helper()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	return sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Spec: sb.InstallSpec(t, spec), Args: args})
}

func TestXeusPython(t *testing.T) {
	t.Parallel()
	kernel := startSpec(t, kerneltest.Xeus)
	kernel.MustRun("class Loud:\n    def __repr__(self):\n        print('noise')\n        return 'loud'\nloud, rows = Loud(), list(range(500))\n41")
	kernel.Run("def fail(n): return 1 / n\nfail(0)")
	l := attach(t, kernel, inspect.Options{})

	want(t, "loud", l.value(t, inspect.ValueRequest{Name: "loud"}).Repr, "loud")
	want(t, "names", len(l.previews(t)), 4)
	want(t, "rows", l.value(t, inspect.ValueRequest{Name: "rows", Page: true, Offset: 7, Limit: 1}).Page.Total, 500)
	stack := l.stack(t, nil)
	wantIn(t, "error", stack.Error, "ZeroDivisionError")
	want(t, "file", stack.Frames[len(stack.Frames)-1].File, "In[2]")
	history, err := l.History(patient(t))
	want(t, "History's error", err, nil)
	want(t, "cells", history.Total, 2)
	var ledger struct {
		Complete bool `json:"complete"`
	}
	want(t, "the ledger's error", l.Call(patient(t), inspect.OpLedger, struct{}{}, &ledger), nil)
	want(t, "a complete ledger", ledger.Complete, true)

	after := kernel.MustRun("_, __import__('sys').last_type.__name__, 'format' in vars(get_ipython().display_formatter)")
	want(t, "the user's records", after.Value, "(41, 'ZeroDivisionError', False)")
	want(t, "count", after.Count, 3)
	want(t, "payloads", len(after.Payloads), 0)
	for _, m := range kernel.Messages() {
		if m.Type == "stream" {
			want(t, "whose print", m.ParentUsername, kernelproto.Username)
		}
	}

	held := kernel.Hold("", "")
	l.await(t, func(s kernelproto.Status) bool { return s.State == kernelproto.Busy })
	want(t, "has an age", l.list(t).AsOf.IsZero(), false)
	// Asking on control would make the kernel report itself idle.
	statuses, late := ourStatuses(kernel), attach(t, kernel, inspect.Options{Hints: func() inspect.Hints { return inspect.Hints{SpecName: "xpython", Busy: true} }})
	_, err = late.History(brief(t))
	wantError(t, err, inspect.ErrBusy, "between cells")
	want(t, "our statuses", ourStatuses(kernel), statuses)
	held.Release()
	held.Wait()

	l.await(t, func(s kernelproto.Status) bool { return s.State == kernelproto.Idle })
	want(t, "Remove's error", l.Remove(patient(t)), nil)
	want(t, "has state", eval(kernel, hasStateExpr), "False")
}

func TestXeusPythonInRawMode(t *testing.T) {
	t.Parallel()
	kernel := startSpec(t, kerneltest.Xeus, "--raw")
	kernel.MustRun("def f():\n    'Does little.'")
	l := attach(t, kernel, inspect.Options{Kind: inspect.XeusPython})
	wantIn(t, "description", l.value(t, inspect.ValueRequest{Name: "f"}).Repr, "Does little.")
	_, err := l.Variables(patient(t), inspect.ListRequest{})
	wantError(t, err, inspect.ErrUnsupported, "raw mode")
	want(t, "Remove's error", l.Remove(patient(t)), nil)
	want(t, "count", kernel.MustRun("1").Count, 2)
}

func TestDeno(t *testing.T) {
	t.Parallel()
	kernel := startSpec(t, kerneltest.Deno)
	kernel.MustRun("const x = 1")
	l := attach(t, kernel, inspect.Options{})
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "x"})
	wantError(t, err, inspect.ErrUnsupported, "describes no variables")
	_, err = l.Stack(patient(t), inspect.StackRequest{})
	wantError(t, err, inspect.ErrUnsupported, "Showing the stack is not supported in this kernel (Deno kernel)")
	want(t, "count", kernel.MustRun("x").Count, 2)
}

// ipykernel stands in for a kernel that takes no probe, but describes its names.
func TestAKernelsOwnDescription(t *testing.T) {
	t.Parallel()
	kernel := startKernel(t, kerneltest.Current(t))
	kernel.MustRun("größe = 7302")
	l := attach(t, kernel, inspect.Options{Kind: "other"})
	wantIn(t, "description", l.value(t, inspect.ValueRequest{Name: "größe"}).Repr, "String form: 7302")
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "absent"})
	wantError(t, err, inspect.ErrNotFound, "absent")
	for _, request := range []inspect.ValueRequest{{Name: "exit()"}, {Name: "größe.real"}, {Name: "größe", Stats: true}} {
		_, err = l.Value(patient(t), request)
		wantError(t, err, inspect.ErrUnsupported, "plain name")
	}
	want(t, "has state", eval(kernel, hasStateExpr), "False")
}

func TestUnknownKernelThatIsR(t *testing.T) {
	t.Parallel()
	kernel := startSpec(t, kerneltest.R)
	held := kernel.Hold("x <- 1", "")
	l := attach(t, kernel, inspect.Options{Hints: func() inspect.Hints { return inspect.Hints{SpecName: "python3", Language: "python"} }})
	_, err := l.Variables(brief(t), inspect.ListRequest{})
	wantError(t, err, inspect.ErrBusy, "runs a cell")
	held.Release()
	want(t, "cell", held.Wait().Status, "ok")
	want(t, "names", len(l.previews(t)), 1)
	want(t, "kind", l.Kind(), inspect.IRKernel)
	want(t, "count", kernel.MustRun("x").Count, 2)
}
