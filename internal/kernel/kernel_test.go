package kernel_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestErrorsAreExplainedAndKeepTheirCause(t *testing.T) {
	for _, c := range []struct {
		server   string
		restarts bool
		cause    error
		code     fault.Code
		says     string
	}{
		{"", false, kernelproto.ErrDisconnected, fault.KernelDead, "may be restarting"},
		{"https://hub.example", false, kernelproto.ErrDisconnected, fault.Timeout, "server was lost"},
		{"", true, inspect.ErrNotFound, fault.NotFound, "ago, which cleared its variables"},
		{"", false, inspect.ErrBusy, fault.KernelBusy, inspect.ErrBusy.Error()},
	} {
		fake := fakekernel.New(t, fakekernel.Options{Server: c.server})
		if fake.Err = c.cause; c.restarts {
			fake.Restart()
		}
		_, err := fake.Kernel.Value(t.Context(), inspect.ValueRequest{Name: "x"})
		if got := kernel.Classify(err); !errors.Is(err, c.cause) || got.Code != c.code || !strings.Contains(got.Message, c.says) {
			t.Errorf("%+v: got %v", c, got)
		}
		if note := fake.Kernel.RestartNote(); (note != "") != c.restarts {
			t.Errorf("%+v: the restart note is %q", c, note)
		}
	}
}

func TestRequestsFeedTheState(t *testing.T) {
	fake := fakekernel.New(t, fakekernel.Options{})
	for _, c := range []struct {
		err  error
		want kernelproto.State
	}{{inspect.ErrBusy, kernelproto.Busy}, {inspect.ErrInvalid, kernelproto.Busy}, {nil, kernelproto.Idle}} {
		fake.Err = c.err
		_, _ = fake.Kernel.Stack(t.Context(), inspect.StackRequest{})
		if got := fake.Kernel.State(); got != c.want {
			t.Errorf("after %v: got %s, want %s", c.err, got, c.want)
		}
	}
}

func TestLifeEndsWithARestartOrADisconnect(t *testing.T) {
	fake := fakekernel.New(t, fakekernel.Options{})
	lives := []approvals.Life{fakekernel.New(t, fakekernel.Options{}).Kernel.Life(), fake.Kernel.Life()}
	if fake.RunCell(fakekernel.Cell{Code: "x = 1"}); fake.Kernel.Life() != lives[1] {
		t.Error("a cell changed the life")
	}
	fake.Restart()
	lives = append(lives, fake.Kernel.Life())
	if err := fake.Disconnect(); err != nil {
		t.Fatal(err)
	}
	lives = append(lives, fake.Kernel.Life())
	for i, life := range lives {
		if slices.Contains(lives[:i], life) {
			t.Errorf("two lives have one name: %+v", lives)
		}
	}
}

func TestRunAndInterrupt(t *testing.T) {
	fake := fakekernel.New(t, fakekernel.Options{})
	k, ctx := fake.Kernel, t.Context()
	fake.RunCell(fakekernel.Cell{Code: "train()", PNG: []byte("\x89PNG"), Running: true})
	if err := k.RequireIdle(ctx); err == nil || kernel.Classify(err).Code != fault.KernelBusy {
		t.Errorf("in mid-cell, RequireIdle returned %v", err)
	}
	work, _ := k.Work(ctx)
	if stopped, err := k.Interrupt(ctx, work); !stopped || err != nil || work.OwnAlone || fake.Interrupts() != 1 {
		t.Errorf("interrupting %+v: %v, %v", work, stopped, err)
	}
	if run := k.History.Runs()[0]; run.Count != 1 || run.Status != capture.StatusError || len(run.ImageIDs) != 1 {
		t.Errorf("the cell is %+v", run)
	}
	fake.OnRun = func(string) fakekernel.Cell { return fakekernel.Cell{Output: "hi\n", Result: "2"} }
	outcome, err := k.Run(ctx, "1 + 1", execute.Modes{}, time.Second, func() {})
	if run := outcome.Run; err != nil || run.By != capture.ByAgent || run.Status != capture.StatusOK || run.Code+run.Output+run.Result != "1 + 1hi\n2" {
		t.Errorf("got %+v, %v", run, err)
	}
}
