package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/kernel/recorder"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// Each process of the work kernel names itself as it starts, so every answer shows where it came from.
const killKernelConfig = `c.InteractiveShellApp.hide_initial_ns = False
c.InteractiveShellApp.exec_lines = [
    "import os as _os; life = f'work-{_os.getpid()}'",
    "with open('starting.pid', 'w') as _f: _f.write(str(_os.getpid()))",
    "_os.replace('starting.pid', 'work.pid')",
]
`

// killScene is a server with the notebook work.ipynb, which is recorded, and a decoy that is never harmed.
type killScene struct {
	t      *testing.T
	random *rand.Rand
	sb     *kerneltest.Sandbox
	laptop *kerneltest.Sandbox // reaches the work kernel by websocket
	calls  *killCalls

	server   *kerneltest.Server
	work     choices.Entry
	workID   string
	outlived []choices.Entry // the kernels of killed servers
	victim   *killCaller     // the mcp that gets killed
	callers  []*killCaller   // those that live through it all: the local one, then the laptop's
}

type killPlan struct{ kernelKills, kernelRestarts, serverKills, recorderKills, mcpKills int }

func TestSoakKills(t *testing.T) {
	plan := soakSize(t, killPlan{1, 1, 1, 1, 1}, killPlan{kernelKills: 45, kernelRestarts: 15, serverKills: 10, recorderKills: 60, mcpKills: 70})
	t.Parallel()
	s := &killScene{t: t, random: rand.New(rand.NewPCG(8, 200)), sb: kerneltest.NewSandbox(t), laptop: kerneltest.NewSandbox(t), calls: newKillCalls()}
	decoy := startNotebook(t, s.sb, kerneltest.Current(t), "decoy.ipynb")
	decoy.MustRun("life = 'decoy-0'")
	writeFile(t, filepath.Join(filepath.Dir(s.sb.Workspace), "ipython", "profile_default", "ipython_kernel_config.py"), killKernelConfig)
	for _, name := range []string{"work.ipynb", "decoy.ipynb"} {
		writeFile(t, filepath.Join(s.sb.Workspace, name), notebookOf("x = 1"))
	}
	s.startServer()
	s.callers = []*killCaller{s.startCaller(s.sb), s.startCaller(s.laptop)}
	s.victim = s.startCaller(s.sb)
	s.awaitRecovery()
	s.callers[0].until("decoy-0", "execute_code", args{"kernel": "decoy", "code": "life"})
	threads, descriptors := procCount(t, decoy.PID(), "task"), procCount(t, decoy.PID(), "fd")
	for _, caller := range append(s.callers, s.victim) {
		caller.keepCalling(s.calls, s.random.Uint64())
	}

	faults := slices.Concat(
		slices.Repeat([]func(){s.killKernel}, plan.kernelKills), slices.Repeat([]func(){s.restartKernel}, plan.kernelRestarts),
		slices.Repeat([]func(){s.killServer}, plan.serverKills), slices.Repeat([]func(){s.killRecorder}, plan.recorderKills),
		slices.Repeat([]func(){s.killMCP}, plan.mcpKills))
	done := 0
	for _, i := range s.random.Perm(len(faults)) {
		if deadline, bounded := t.Deadline(); bounded && time.Until(deadline) < 2*time.Minute { // a timeout would clean nothing up
			defer t.Errorf("there was time for only %d of %d faults", done, len(faults))
			break
		}
		if t.Failed() {
			t.Fatalf("stopped after %d faults", done)
		} else if done > 0 && done%10 == 0 {
			t.Log(done, "faults so far")
		}
		time.Sleep(time.Duration(s.random.IntN(400)) * time.Millisecond)
		faults[i]()
		done++
		if s.random.IntN(2) == 0 { // else the next fault lands in the middle of the recovery
			s.awaitRecovery()
		}
	}
	s.awaitRecovery()
	for _, caller := range append(s.callers, s.victim) {
		caller.stopCalling()
	}
	t.Logf("%d faults; %s", done, s.calls)

	if count := decoy.MustRun("pass").Count; count != 2 {
		t.Errorf("the decoy's second cell is In[%d]", count)
	}
	kerneltest.Eventually(t, "the decoy to have no more threads and descriptors than at first", func() bool {
		return procCount(t, decoy.PID(), "task") <= threads && procCount(t, decoy.PID(), "fd") <= descriptors
	})
	s.requireNoLeaks()
}

func (s *killScene) startServer() {
	s.server = s.sb.StartServer(s.t, kerneltest.Current(s.t), "--KernelRestarter.time_to_dead=0.5", "--KernelRestarter.restart_limit=1000",
		// These are most of a start's time.
		`--ServerApp.jpserver_extensions={"jupyterlab": False, "jupyter_lsp": False, "notebook_shim": False, "jupyter_server_terminals": False}`)
	var session struct{ Kernel struct{ ID string } }
	s.server.API("POST", "/api/sessions", args{"path": "work.ipynb", "name": "work.ipynb", "type": "notebook", "kernel": args{"name": "python3"}}, &session)
	s.workID = session.Kernel.ID
	s.work = choices.In(s.sb.StateDir).Of(filepath.Join(s.sb.RuntimeDir, "kernel-"+s.workID+".json"))
	s.awaitKernel()
	runCommand(s.t, s.sb, 0, "connect", s.workID)
	runCommand(s.t, s.laptop, 0, "connect", s.server.URL+"/lab/tree/work.ipynb?token="+s.server.Token)
}

// awaitKernel returns the work kernel's process, once it has a live one.
func (s *killScene) awaitKernel() (pid int) {
	kerneltest.Eventually(s.t, "the work kernel to start", func() bool {
		text, _ := os.ReadFile(filepath.Join(s.sb.Workspace, "work.pid"))
		pid, _ = strconv.Atoi(string(text))
		return pid > 0 && !s.calls.hasEnded(killLife(pid), time.Now())
	})
	return pid
}

func (s *killScene) endKernel(end func(pid int)) {
	pid := s.awaitKernel()
	end(pid)
	procAwaitEnd(s.t, pid)
	s.calls.noteEnd(killLife(pid))
}

func (s *killScene) killKernel() {
	s.endKernel(func(pid int) { must(s.t, syscall.Kill(pid, syscall.SIGKILL)) })
}

func (s *killScene) restartKernel() {
	s.endKernel(func(int) { s.server.API("POST", "/api/kernels/"+s.workID+"/restart", nil, nil) })
}

func (s *killScene) killServer() {
	s.endKernel(func(int) { s.server.Kill() })
	s.outlived = append(s.outlived, s.work)
	runCommand(s.t, s.laptop, 0, "disconnect", s.workID)
	s.startServer()
}

func (s *killScene) killRecorder() {
	status := recorder.StatusOf(s.work)
	if status.PID <= 0 {
		s.t.Fatalf("the recorder has ended by itself: %+v", status)
	}
	must(s.t, syscall.Kill(status.PID, syscall.SIGKILL))
	procAwaitEnd(s.t, status.PID)
	s.awaitKernel()
	requireParts(s.t, runCommand(s.t, s.sb, 0, "connect", s.workID).stdout.String(), "are being recorded")
}

func (s *killScene) killMCP() {
	s.victim.kill()
	s.victim = s.startCaller(s.sb)
	s.victim.keepCalling(s.calls, s.random.Uint64())
}

// awaitRecovery has every client reach the present process, and then tell its runs from the earlier ones.
func (s *killScene) awaitRecovery() {
	life := killLife(s.awaitKernel())
	for _, caller := range append(s.callers, s.victim) {
		caller.until(life, "inspect_variable", args{"kernel": "work", "name": "life"})
		activity := caller.call("get_activity", args{"kernel": "work", "limit": 50}).succeeds()
		for _, run := range killRunHeading.Split(activity.text, -1)[1:] {
			if from := killMarker.FindString(run); from != "" && (from == life) == strings.Contains(run, "before the restart") {
				s.t.Fatalf("the kernel is %s, but a run of %s is marked wrongly:\n%s", life, from, activity.text)
			}
		}
	}
}

// requireNoLeaks compares each mcp that saw every fault with a new one.
func (s *killScene) requireNoLeaks() {
	for _, entry := range s.outlived {
		must(s.t, os.Remove(entry.ConnectionFile)) // or a dead kernel stays a target for ten minutes
	}
	s.victim.stop()
	for i, sb := range []*kerneltest.Sandbox{s.sb, s.laptop} {
		old, fresh := s.callers[i], s.startCaller(sb)
		var before, after int
		kerneltest.Eventually(s.t, "an old mcp to hold no more descriptors than a new one", func() bool {
			fresh.call("list_variables", args{"kernel": "work"})
			old.call("list_variables", args{"kernel": "work"})
			before, after = procCount(s.t, fresh.cmd.Process.Pid, "fd"), procCount(s.t, old.cmd.Process.Pid, "fd")
			return after <= before
		})
		want, got := fresh.quitAndCountGoroutines(), old.quitAndCountGoroutines()
		s.t.Logf("an old mcp has %d descriptors and %d goroutines, a new one %d and %d", after, got, before, want)
		const passing = 4 // a look at the server may be under way
		if got > want+passing {
			s.t.Errorf("goroutines have leaked:\n%s", &old.stderr)
		}
	}
	s.server.API("DELETE", "/api/kernels/"+s.workID, nil, nil)
	kerneltest.Eventually(s.t, "every recorder to end", func() bool {
		return len(pkgRecorders(&kerneltest.Kernel{ConnectionFile: s.sb.RuntimeDir})) == 0
	})
}

func killLife(pid int) string { return fmt.Sprint("work-", pid) }

// procCount counts a process's threads ("task") or descriptors ("fd").
func procCount(t *testing.T, pid int, what string) int {
	t.Helper()
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/%s", pid, what))
	must(t, err)
	return len(entries)
}

// procAwaitEnd takes a zombie for ended once its last thread has gone, and its sockets with that.
func procAwaitEnd(t *testing.T, pid int) {
	t.Helper()
	kerneltest.Eventually(t, fmt.Sprint("process ", pid, " to end"), func() bool {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		return err != nil || strings.Contains(string(status), "State:\tZ") && strings.Contains(string(status), "Threads:\t1\n")
	})
}
