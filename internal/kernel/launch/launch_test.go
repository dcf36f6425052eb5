//go:build unix

package launch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/frugal"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func enter(t *testing.T) *kerneltest.Sandbox {
	sb := kerneltest.NewSandbox(t)
	for _, entry := range sb.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	return sb
}

func evaluate(t *testing.T, k *Kernel, expression string) string {
	t.Helper()
	reply, err := k.Client.Request(t.Context(), kernelproto.Shell, "execute_request",
		wire.ExecuteRequest{Code: "import os, subprocess", UserExpressions: map[string]string{"v": expression}})
	must(t, err)
	var content struct {
		Values map[string]struct {
			Data map[string]string `json:"data"`
		} `json:"user_expressions"`
	}
	must(t, reply.Decode(&content))
	return content.Values["v"].Data["text/plain"]
}

func assertEnded(t *testing.T, pid int) {
	t.Helper()
	kerneltest.Eventually(t, "the end of a process", func() bool {
		status, err := (&ps.Process{Pid: int32(pid)}).Status()
		return err != nil || slices.Contains(status, ps.Zombie)
	})
}

func assertEmpty(t *testing.T, dir string) {
	t.Helper()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAKernelsLife(t *testing.T) {
	t.Setenv("VIRTUAL_ENV", filepath.Dir(filepath.Dir(kerneltest.Current(t).Python)))
	sb := enter(t)
	frugal.GiveWay()
	write(t, filepath.Join(sb.RuntimeDir, "kernel-01234567-kt"+machine()+"-999999999.json"), "of an owner that has gone")
	spec, err := Find(Query{})
	must(t, err)
	k, err := Start(t.Context(), spec, Options{Dir: sb.Workspace, Env: []string{"EXTRA=1"}, Private: true})
	must(t, err)
	defer k.Shutdown(t.Context())

	if got := evaluate(t, k, "os.getcwd() + os.environ['EXTRA']"); got != "'"+sb.Workspace+"1'" {
		t.Errorf("folder and variable: %s", got)
	}
	if runtime.GOOS == "linux" && evaluate(t, k, "os.sched_getscheduler(0) == os.SCHED_OTHER") != "True" {
		t.Error("the kernel inherited our scheduling policy")
	}
	if info, _ := kernelproto.ReadConnectionFile(k.ConnectionFile); info.CurvePublicKey == "" {
		t.Error("not encrypted, although the kernelspec offers it")
	}
	if found := discovery.NewFinder(discovery.RuntimeDirs()).Scan(t.Context()); len(found) > 0 {
		t.Errorf("a private kernel is listed: %+v", found)
	}
	if entry := choices.In(sb.StateDir).Of(k.ConnectionFile); entry.Choose(choices.Connected) == nil || entry.Choice() != choices.Disconnected {
		t.Error("a private kernel can be recorded")
	}

	for _, k.Spec.ByMessage = range []bool{true, false} {
		mark := filepath.Join(sb.Workspace, strconv.FormatBool(k.Spec.ByMessage))
		call, err := k.Client.Send(t.Context(), kernelproto.Shell, "execute_request", wire.ExecuteRequest{Code: fmt.Sprintf("os.mkdir(%q)\nwhile True: pass", mark)})
		must(t, err)
		kerneltest.Eventually(t, "the cell", func() bool { _, err := os.Stat(mark); return err == nil })
		must(t, k.Interrupt(t.Context()))
		if reply, err := call.Reply(t.Context()); err != nil || !strings.Contains(string(reply.Content), "KeyboardInterrupt") {
			t.Errorf("interrupted: %v, %v", reply, err)
		}
	}

	// A request on the shell channel is handled by the main thread.
	evaluate(t, k, `setattr(get_ipython().kernel, "do_shutdown", lambda restart: os.mkdir(__import__("threading").current_thread().name) or {"status": "ok"})`)
	kerneltest.Eventually(t, "the idle", func() bool { return k.Client.Status().State == kernelproto.Idle })
	first := k.process.Load()
	must(t, k.Restart(t.Context()))
	if _, err := os.Stat(filepath.Join(sb.Workspace, "MainThread")); err != nil {
		t.Errorf("an idle ipykernel was not asked to end on its shell channel: %v", err)
	}
	if state := first.state(); state == nil || !state.Success() {
		t.Errorf("asked to end, it gave %s", state)
	}
	child, err := strconv.Atoi(evaluate(t, k, "subprocess.Popen(['sleep', '600']).pid"))
	must(t, err)
	hurried, cancel := context.WithCancel(t.Context())
	cancel()
	k.Shutdown(hurried)
	assertEnded(t, k.PID())
	assertEnded(t, child)
	assertEmpty(t, sb.RuntimeDir)
}

func TestAKernelThatCannotStartSaysWhyAndLeavesNothing(t *testing.T) {
	sb := enter(t)
	for want, argv := range map[string][]string{
		"Install no-such-kernel, or choose":  {"no-such-kernel"},
		"-m pip install ipykernel":           {"sh", "-c", "echo No module named ipykernel_launcher >&2; exit 1"},
		"Its stderr ended:\nlibfoo is gone":  {"sh", "-c", "printf 'libfoo is %s' gone >&2; exit 3"},
		"did not start (no answer in 500ms)": {"sh", "-c", "trap '' TERM; yes"},
	} {
		options := Options{Dir: sb.Workspace}
		if strings.Contains(want, "500ms") {
			options.Timeout = 500 * time.Millisecond
		}
		if _, err := Start(t.Context(), Spec{Name: "k", Argv: argv}, options); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*keptOutput {
			t.Errorf("want %q in %v", want, err)
		}
	}
	assertEmpty(t, sb.RuntimeDir)
}
