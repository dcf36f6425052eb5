//go:build unix

package e2e

import (
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// overflow prints more than the sockets' buffers and the kernel's queue hold together.
const overflow = "for i in range(2000): print(i, 'x' * 8000, flush=True)\n"

// whileStopped does what Ctrl-Z and fg do to the server.
func (a *agent) whileStopped(do func()) {
	a.t.Helper()
	signal := func(s syscall.Signal) {
		if err := a.cmd.Process.Signal(s); err != nil {
			a.t.Fatal(err)
		}
	}
	signal(syscall.SIGSTOP)
	defer signal(syscall.SIGCONT)
	do()
}

func TestAStoppedServerMarksWhatItLost(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{})
		a, deaf := startAgent(t, sb), startActingAgent(t, sb, "off")
		a.call("get_activity", nil).succeeds()
		deaf.call("get_activity", nil).succeeds()
		a.run(kernel, "1")

		a.whileStopped(func() {
			deaf.whileStopped(func() { kernel.Run(overflow + "raise KeyError('late')") })
		})
		a.until("In[2] by person, error, some output may be missing", "get_activity", args{"id": "In[2]"}).lacks("running")
		a.call("get_activity", args{"limit": 1}).has("KeyError", "were lost")
		deaf.until("In[2] by person, outcome unknown, some output may be missing", "get_activity", nil)
		a.run(kernel, "3")
		deaf.until("In[3] by person, ok", "get_activity", nil).has("In[2] by person, outcome unknown")

		// Whole cells fall into this gap.
		a.whileStopped(func() {
			kernel.MustRun(overflow)
			kernel.Run("1 / 0")
			kernel.Run("[][0]")
			kernel.MustRun("x = 7")
		})
		a.until("In[7] by person, ok, recovered", "get_activity", args{"limit": 4}).
			has("In[6] by person, error").lacks("In[5] by person, ok", "running")
	})
}
