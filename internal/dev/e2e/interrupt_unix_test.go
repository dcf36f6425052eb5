//go:build unix

package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestInterruptAsksUnlessTheAgentRunsAlone(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		kernel.MustRun("import asyncio, time")
		config := filepath.Join(t.TempDir(), "config.yaml")
		writeFile(t, config, "security: {autoApprove: [execute_code]}\n")
		a := startAgent(t, sb, "--config", config)
		begin := func(code string) {
			t.Helper()
			a.call("execute_code", args{"code": "print('go', flush=True)\n" + code, "timeout_seconds": 0}).has("still running")
			a.until("output: go", "get_activity", args{"limit": 1})
		}

		a.until("Nothing is running", "interrupt_kernel", nil).succeeds()
		for _, code := range []string{"time.sleep(600)", "await asyncio.sleep(600)"} {
			begin(code)
			a.call("interrupt_kernel", nil).has("has stopped")

			begin(code)
			queued := kernel.Start("mine = 1")
			awaitQueued(t, kernel)
			a.call("interrupt_kernel", nil).fails("APPROVAL_REQUIRED")
			requireParts(t, runCommand(t, sb, 0, "interrupt").stdout.String(), "has stopped")
			if got := queued.Wait().Status; got != "ok" {
				t.Errorf("the cell behind %q was %s", code, got)
			}
		}

		held := kernel.Hold("pass", "")
		a.call("interrupt_kernel", nil).fails("APPROVAL_REQUIRED")
		requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), "the cell In[4] (pass)")
		held.Release()
		if got := held.Wait().Status; got != "ok" {
			t.Errorf("without consent, the user's cell was %s", got)
		}
	})
}

// awaitQueued waits until a cell that was sent behind an agent's run has reached the kernel.
func awaitQueued(t *testing.T, kernel *kerneltest.Kernel) {
	t.Helper()
	client := kernelproto.Attach(kernel.ConnectionFile, kernelproto.Options{})
	defer client.Close()
	inspector := inspect.New(client, inspect.Options{Kind: inspect.IPyKernel})
	defer inspector.Close()
	kerneltest.Eventually(t, "the cell to be queued", func() bool {
		var work struct {
			Running    bool `json:"cellRunning"`
			AgentAlone bool `json:"agentAlone"`
		}
		return inspector.Call(t.Context(), "work", struct{}{}, &work) == nil && work.Running && !work.AgentAlone
	})
}

func TestInterruptSaysWhatHappened(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		kernel.MustRun("import asyncio, os, time")
		start := func(code string) *kerneltest.Cell {
			cell := kernel.Start(code)
			cell.WaitOutput("go")
			return cell
		}
		var a *agent
		for _, probe := range []string{"off", "live"} {
			cell := start("print('go', flush=True); time.sleep(600)")
			a = startActingAgent(t, sb, probe)
			a.call("interrupt_kernel", nil).has("has stopped")
			if got := cell.Wait().ErrorName; got != "KeyboardInterrupt" {
				t.Errorf("probe %s: the cell ended with %q", probe, got)
			}
			a.until("Nothing is running", "interrupt_kernel", nil)
		}

		stubborn := start("while not os.path.exists('stop'):\n    try: print('go', flush=True); time.sleep(0.5)\n    except KeyboardInterrupt: pass")
		a.call("interrupt_kernel", nil).fails("TIMEOUT").has("still running")
		last := ""
		for _, m := range kernel.Messages() {
			if m.Type == "status" {
				last = m.Text("execution_state")
			}
		}
		if last != "busy" {
			t.Errorf("a server was left to believe that the kernel is %s", last)
		}
		writeFile(t, filepath.Join(sb.Workspace, "stop"), "")
		stubborn.Wait()
	})
}

// A silent cell leaves the activity following the recording, which lags behind the kernel.
func TestInterruptOfARecordedCellShowsItsEnd(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	runCommand(t, sb, 0, "connect", kernel.ConnectionFile)
	kernel.Start("import time; print('go', flush=True); time.sleep(600)").WaitOutput("go")
	a := startActingAgent(t, sb, "live")
	a.until("running for", "get_activity", nil)

	recorder := int(pkgRecorders(kernel)[0])
	must(t, syscall.Kill(recorder, syscall.SIGSTOP))
	defer func() { must(t, syscall.Kill(recorder, syscall.SIGCONT)) }()
	text := runCommand(t, sb, 0, "interrupt").stdout.String()
	if !strings.Contains(text, "has stopped") || strings.Contains(text, "running for") {
		t.Errorf("the reply is not of a cell that has ended:\n%s", text)
	}
}
