//go:build unix

package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// holdTheGIL sleeps inside C without letting another thread run, and without using a core.
const holdTheGIL = "import ctypes; ctypes.PyDLL(None).sleep(600)"

// callEveryReadingTool calls them all at once, and checks the promised five seconds.
func (a *agent) callEveryReadingTool() map[string]reply {
	a.t.Helper()
	started := time.Now()
	answers := map[string]<-chan response{}
	for tool, arguments := range map[string]args{
		"list_variables": nil, "inspect_variable": {"name": "x"}, "get_images": nil,
		"get_activity": nil, "get_stack": nil, "get_environment": nil,
	} {
		_, answers[tool] = a.begin("tools/call", args{"name": tool, "arguments": arguments})
	}
	replies := map[string]reply{}
	for tool, answer := range answers {
		replies[tool] = a.parse(a.await(answer))
	}
	if took := time.Since(started); took > 5*time.Second {
		a.t.Errorf("the replies took %v", took)
	}
	return replies
}

func TestReadingToolsMeetTheirDeadline(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	type scene struct {
		sb     *kerneltest.Sandbox
		kernel *kerneltest.Kernel
		early  *agent // attached before the trouble
	}
	scenes := map[string]func(*testing.T, scene){
		"busy": func(_ *testing.T, s scene) {
			s.kernel.Start("print('go', flush=True)\nwhile True: pass").WaitOutput("go")
			s.early.callEveryReadingTool()["inspect_variable"].has("Value: 1", "(python, busy")
			s.kernel.Interrupt()
		},
		"stuck in C": func(t *testing.T, s scene) {
			s.early.call("list_variables", nil)
			s.kernel.Start(holdTheGIL)
			s.early.until("KERNEL_BUSY", "inspect_variable", args{"name": "unknown"})
			replies := s.early.callEveryReadingTool()
			replies["list_variables"].has("x: int = 1", "this is its answer from")
			replies["get_stack"].fails("KERNEL_BUSY").has("native code", "(python, busy")
			startAgent(t, s.sb).callEveryReadingTool()["list_variables"].fails("KERNEL_BUSY")
			s.kernel.Kill()
		},
		"stopped": func(t *testing.T, s scene) {
			s.kernel.Signal(syscall.SIGSTOP)
			s.early.callEveryReadingTool()["get_stack"].fails("TIMEOUT")
			late := startAgent(t, s.sb)
			late.callEveryReadingTool()["list_variables"].fails("TIMEOUT")
			s.kernel.Signal(syscall.SIGCONT)
			late.until("x: int = 1", "list_variables", nil).lacks("restarted")
		},
		"restarting, then dead": func(_ *testing.T, s scene) {
			s.kernel.Kill()
			s.early.callEveryReadingTool()["list_variables"].fails("KERNEL_DEAD")
			s.early.until("(python, dead)", "get_images", nil)
			s.early.callEveryReadingTool()["get_stack"].fails("KERNEL_DEAD").has("has died")
		},
		"cancelled": func(t *testing.T, s scene) {
			s.kernel.Signal(syscall.SIGSTOP)
			defer s.kernel.Signal(syscall.SIGCONT)
			_, waiting := s.early.begin("tools/call", args{"name": "get_environment"})
			id, cancelled := s.early.begin("tools/call", args{"name": "get_stack"})
			s.early.send(args{"method": "notifications/cancelled", "params": args{"requestId": id}})
			s.early.parse(s.early.await(waiting)).fails("TIMEOUT")
			select {
			case r := <-cancelled:
				t.Errorf("a cancelled request was answered: %s", r.Result)
			default:
			}
		},
	}
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		for name, play := range scenes {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				sb := kerneltest.NewSandbox(t)
				s := scene{sb, startNotebook(t, sb, env, "a.ipynb"), startAgent(t, sb)}
				s.kernel.MustRun("x = 1")
				s.early.until("(python, ", "get_images", nil).lacks("connecting")
				play(t, s)
			})
		}
	})
}
