//go:build unix

package e2e

import (
	"runtime"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// startJobs starts processes that end with the kernel: a plain one, and one with a child.
const startJobs = `import os, subprocess, threading, time
jobs = [subprocess.Popen(command, stdin=subprocess.PIPE) for command in (['cat'], ['sh', '-c', 'cat; exit'])]`

func requireJobsAlive(t *testing.T, kernel *kerneltest.Kernel) {
	t.Helper()
	if got := kernel.MustRun("time.sleep(0.1); {job.poll() for job in jobs}").Value; got != "{None}" {
		t.Fatalf("the jobs ended with %s", got)
	}
}

func TestInterruptSparesEarlierJobs(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		a := startActingAgent(t, sb, "live")
		kernel.MustRun(startJobs)
		stop := func(code string) {
			t.Helper()
			a.call("execute_code", args{"code": code, "timeout_seconds": 0}).has("still running")
			a.until("output: go", "get_activity", args{"limit": 1})
			a.call("interrupt_kernel", nil).has("has stopped")
			requireJobsAlive(t, kernel)
		}
		stop("print('go', flush=True); time.sleep(600)")
		// Popen.wait can reap the child and then lose its status to the KeyboardInterrupt.
		stop("time.sleep(0.05); own = subprocess.Popen(['cat'], stdin=subprocess.PIPE); print('go', flush=True); time.sleep(600)")
		if got := kernel.MustRun("own.wait(30)").Value; got != "-2" {
			t.Errorf("the run's own process ended with %s", got)
		}
		if runtime.GOOS == "linux" {
			stop("os.system('echo go; sleep 60')")
		}
		stop(`jobs.append(None)
def work(): jobs[-1] = subprocess.Popen(['cat'], stdin=subprocess.PIPE); print('go', flush=True); jobs[-1].wait()
threading.Thread(target=work, daemon=True).start(); time.sleep(600)`)

		cell := kernel.Start("for attempt in range(2):\n    try: print('go', flush=True); time.sleep(600)\n    except KeyboardInterrupt: print('saved', attempt, flush=True)")
		cell.WaitOutput("go")
		a.call("interrupt_kernel", nil).fails("TIMEOUT").has("still running", "saved 0", "Try again").lacks("only a restart")
		a.call("interrupt_kernel", nil).has("has stopped", "saved 1").lacks("saved 0")
		requireJobsAlive(t, kernel)
	})
}

func TestInterruptNamesTheMainShellsCell(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{})
	asking, acting := startAgent(t, sb), startActingAgent(t, sb, "live")
	for _, a := range []*agent{asking, acting} {
		a.call("get_activity", nil).succeeds()
	}
	// The cell is its own second client, as a console beside the notebook would be.
	main := kernel.Start(`import ipykernel, jupyter_client, time  # main
client = jupyter_client.BlockingKernelClient(connection_file=ipykernel.get_connection_file())
client.load_connection_file(); client.start_channels(iopub=False, stdin=False, hb=False)
client.control_channel.send(client.session.msg('create_subshell_request', {}))
request = client.session.msg('execute_request', {'code': 'time.sleep(600)  # beside', 'silent': False})
request['header']['subshell_id'] = client.get_control_msg()['content']['subshell_id']
client.shell_channel.send(request)
time.sleep(600)`)
	for _, a := range []*agent{asking, acting} {
		a.until("code: time.sleep(600)  # beside", "get_activity", nil)
	}
	asking.call("interrupt_kernel", nil).fails("APPROVAL_REQUIRED")
	requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), "interrupt the cell In[1] (import ipykernel")
	acting.call("interrupt_kernel", nil).has("# main) has stopped", "# beside) goes on")
	if got := main.Wait().ErrorName; got != "KeyboardInterrupt" {
		t.Errorf("the main cell ended with %q", got)
	}
	asking.until("no interrupt was sent", "interrupt_kernel", nil).fails("UNSUPPORTED").has("# beside", "subshell")
}
