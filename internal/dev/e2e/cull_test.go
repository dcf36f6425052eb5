package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// Jupyter Server 2.14 believes any "idle" status, whoever caused it.
func TestLookingDoesNotGetABusyKernelCulled(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		server := cullStartServer(t, sb, env)
		kernel := server.StartSession("long.ipynb")
		cullAwaitFollowing(t, server, kernel.Kernel)
		cell := kernel.Hold("progress = 41", "progress + 1")
		cullWriteFile(t, sb, "cull", nil)

		requireSurvival := func(after string) {
			t.Helper()
			cullRequireSurvival(t, server, kernel.ID, after)
		}
		requireSurvival("no look")

		first := startAgent(t, sb)
		cullLook(first)
		requireSurvival("first contact in mid-cell")

		second := startAgent(t, sb)
		cullLook(second)
		requireSurvival("a second process looked")

		second.stop()
		cullLook(first)
		requireSurvival("the second process left")

		cell.Release()
		if got := cell.Wait(); got.Status != "ok" || got.Value != "42" {
			t.Errorf("the user's cell ended as %+v", got)
		}
		// Nor does a kerneltap that is still attached keep an idle kernel alive.
		cullWaitUntilGone(t, server, kernel.ID)
	})
}

func cullStartServer(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env) *kerneltest.Server {
	t.Helper()
	culler, err := os.ReadFile(filepath.Join("testdata", "gated_culler.py"))
	if err != nil {
		t.Fatal(err)
	}
	cullWriteFile(t, sb, "gated_culler.py", culler)
	return sb.StartServer(t, env,
		"--ServerApp.kernel_manager_class=gated_culler.GatedCuller",
		"--MappingKernelManager.cull_idle_timeout=2",
		"--MappingKernelManager.cull_interval=1")
}

// The server's own subscription may start late, and miss a cell's "busy".
func cullAwaitFollowing(t *testing.T, server *kerneltest.Server, kernel *kerneltest.Kernel) {
	t.Helper()
	kerneltest.Eventually(t, "the server to follow the kernel", func() bool {
		kernel.MustRun("pass")
		return cullKernelState(server, kernel.ID) == "idle"
	})
}

func cullRequireSurvival(t *testing.T, server *kerneltest.Server, id, after string) {
	t.Helper()
	// This kernel's last activity is later than any that we caused. So
	// by the time it is culled, ours would have been too.
	var witness struct{ ID string }
	server.API("POST", "/api/kernels", nil, &witness)
	cullWaitUntilGone(t, server, witness.ID)
	if state := cullKernelState(server, id); state != "busy" {
		t.Fatalf("after %s, the server has the busy kernel as %s", after, state)
	}
}

func cullWriteFile(t *testing.T, sb *kerneltest.Sandbox, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(sb.Workspace, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func cullKernelState(server *kerneltest.Server, id string) string {
	var kernels []struct {
		ID    string
		State string `json:"execution_state"`
	}
	server.API("GET", "/api/kernels", nil, &kernels)
	for _, kernel := range kernels {
		if kernel.ID == id {
			return kernel.State
		}
	}
	return "gone"
}

func cullWaitUntilGone(t *testing.T, server *kerneltest.Server, id string) {
	t.Helper()
	kerneltest.Eventually(t, "an idle kernel to be culled", func() bool { return cullKernelState(server, id) == "gone" })
}

// cullLook calls each tool that sends the kernel a message.
func cullLook(a *agent) {
	a.t.Helper()
	const notebook = "long.ipynb"
	a.call("list_variables", args{"kernel": notebook}).has("progress: int = 41")
	a.call("inspect_variable", args{"kernel": notebook, "name": "progress"}).has("Value: 41")
	a.call("get_stack", args{"kernel": notebook}).has("sleep")
	a.call("get_activity", args{"kernel": notebook}).has("progress = 41")
	a.call("get_environment", args{"kernel": notebook}).has("ipykernel")
}
