package inspect_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const allPatches = "['_publish_status', 'debug_request', 'execute_request']"

func patches(kernel *kerneltest.Kernel) string { return eval(kernel, "sorted("+patchedExpr+")") }

// wantOnlyBetweenCells checks an Inspector that has no hook against a kernel that it can see is busy.
func wantOnlyBetweenCells(t *testing.T, kernel *kerneltest.Kernel, l *inspection) {
	t.Helper()
	kernel.MustRun("x = 1")
	want(t, "x", l.previews(t)["x"], "1")
	cell := kernel.Hold("x = 2", "")
	before := ourStatuses(kernel)
	l.await(t, func(s kernelproto.Status) bool { return s.State == kernelproto.Busy })

	old := l.list(t)
	want(t, "has an age", old.AsOf.IsZero(), false)
	want(t, "old x", previewsOf(old.Variables)["x"], "1")
	_, err := l.Value(patient(t), inspect.ValueRequest{Name: "x"})
	wantError(t, err, inspect.ErrBusy, "between cells")

	cell.Release()
	cell.Wait()
	want(t, "patches", patches(kernel), "[]")
	want(t, "statuses after queued requests", ourStatuses(kernel), before)
	fresh := l.list(t)
	want(t, "is fresh", fresh.AsOf.IsZero(), true)
	want(t, "new x", previewsOf(fresh.Variables)["x"], "2")
}

func TestIdleMode(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun("6 * 7")
		cell := kernel.Hold("", "1 / 0")
		l := attach(t, kernel, inspect.Options{Mode: inspect.Idle})
		_, err := l.Variables(brief(t), inspect.ListRequest{})
		wantError(t, err, inspect.ErrBusy, "between cells")
		cell.Release()
		cell.Wait()

		askEverything(t, l, "In")
		want(t, "state", eval(kernel, "_, len(In), repr(__import__('sys').last_value)"), "42 4 ZeroDivisionError('division by zero')")
		wantOnlyBetweenCells(t, kernel, l)
		want(t, "Remove's error", l.Remove(patient(t)), nil)
		want(t, "has state", eval(kernel, hasStateExpr), "False")
	})
}

func TestFallsBackWhereItCannotHook(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun(`_k = get_ipython().kernel
_k.control_handlers = __import__('types').MappingProxyType(_k.control_handlers)`)
		l := attach(t, kernel, live)
		l.subscribe(t, kernel)
		cell := kernel.Hold("", "")
		l.await(t, func(s kernelproto.Status) bool { return s.State == kernelproto.Busy })
		_, err := l.Variables(patient(t), inspect.ListRequest{})
		wantError(t, err, inspect.ErrBusy, "between cells")
		kerneltest.Eventually(t, "a true status", func() bool { return ourStatuses(kernel) == "busy idle busy" })
		cell.Release()
		cell.Wait()
		wantOnlyBetweenCells(t, kernel, l)
	})
}

func TestSendsNothingItShouldNot(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		for part, options := range map[string]inspect.Options{"turned off": {Mode: inspect.Off}, "(ir)": {Kind: "ir"}} {
			l := attach(t, kernel, options)
			_, err := l.History(patient(t))
			wantError(t, err, inspect.ErrUnsupported, part)
			want(t, "Remove's error", l.Remove(patient(t)), nil)
		}
		_, err := attach(t, kernel, inspect.Options{Mode: "lively"}).History(patient(t))
		wantError(t, err, inspect.ErrInvalid, "lively")
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		_, err = attach(t, kernel, live).History(cancelled)
		want(t, "cancelled", errors.Is(err, context.Canceled), true)
		kernel.MustRun("get_ipython().kernel.implementation = 'other'")
		want(t, "our statuses", ourStatuses(kernel), "")

		_, err = attach(t, kernel, inspect.Options{}).History(patient(t))
		wantError(t, err, inspect.ErrUnsupported, "(other)")
		kernel.MustRun("pass")
		for _, m := range kernel.Messages() {
			if m.ParentUsername == kernelproto.Username {
				want(t, "request", m.ParentType, "kernel_info_request")
			}
		}
	})
}

func TestRemove(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		first, second := attach(t, kernel, live), attach(t, kernel, live)
		wantGone := func() {
			t.Helper()
			want(t, "patches", patches(kernel), "[]")
			want(t, "has state", eval(kernel, hasStateExpr), "False")
		}
		want(t, "Remove's error", first.Remove(patient(t)), nil)
		wantGone()

		first.list(t)
		want(t, "patches", patches(kernel), allPatches)
		before := ourStatuses(kernel)
		cell := kernel.Hold("x = 1", "")
		want(t, "Remove's error", second.Remove(patient(t)), nil)
		cell.Release()
		cell.Wait()
		wantGone()
		want(t, "our statuses", ourStatuses(kernel), before)

		// The first Inspector still believes that the probe is there.
		cell = kernel.Hold("x = 2", "")
		want(t, "x", first.previews(t)["x"], "2")
		cell.Release()
		cell.Wait()
		want(t, "our statuses", ourStatuses(kernel), before+" busy idle busy")
		want(t, "patches", patches(kernel), allPatches)

		want(t, "Remove's error", attach(t, kernel, idle).Remove(patient(t)), nil)
		wantGone()
	})
}

func TestVersionsShareAKernel(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		kernel.MustRun("x = 1")
		l := attach(t, kernel, live)
		l.list(t)
		for n := range 5 {
			reply, err := l.client.Request(patient(t), kernelproto.Control, "debug_request", map[string]any{
				"command": "kerneltap",
				"kerneltap": map[string]any{
					"version": fmt.Sprint(n),
					"sources": map[string]string{"operations": fmt.Sprintf("answer = lambda *_: 'version %d'", n)},
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			wantIn(t, "reply", string(reply.Content), fmt.Sprint("version ", n))
		}
		want(t, "kept", eval(kernel, "*get_ipython()._kerneltap['versions']"), "2 3 4")
		want(t, "x", l.previews(t)["x"], "1")
	})
}

func TestRestartAndDeath(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := startKernel(t, env)
		l := attach(t, kernel, live)
		kernel.MustRun("old = 1")
		l.list(t)
		kernel.Restart()
		cell := kernel.Hold("new = 2", "")
		l.await(t, func(s kernelproto.Status) bool { return s.Connection > 1 })
		want(t, "variables", fmt.Sprint(l.previews(t)), "map[new:2]")
		cell.Release()
		cell.Wait()

		kernel.Kill()
		l.await(t, func(s kernelproto.Status) bool {
			return s.State == kernelproto.Restarting || s.State == kernelproto.Dead
		})
		_, err := l.Variables(brief(t), inspect.ListRequest{})
		wantError(t, err, kernelproto.ErrDisconnected, "")
	})
}
