package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func startNotebook(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env, name string) *kerneltest.Kernel {
	t.Helper()
	return sb.StartKernel(t, env, kerneltest.KernelOptions{Notebook: filepath.Join(sb.Workspace, name)})
}

func TestChoosingAmongKernels(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		first, second := startNotebook(t, sb, env, "a.ipynb"), startNotebook(t, sb, env, "sub/b.ipynb")
		first.MustRun("who = 'a'")
		second.MustRun("who = 'b'")
		a := startAgent(t, sb)

		a.call("list_variables", nil).fails("AMBIGUOUS_KERNEL").has(first.ID[:8]+" a.ipynb, ", second.ID[:8]+" sub/b.ipynb.")
		a.call("list_variables", args{"kernel": "a.ipynb"}).has("who: str = 'a'", " a.ipynb (python, idle) <- answered; ")
		for _, name := range []string{"b", "b.ipynb", "sub/b.ipynb", filepath.Join(sb.Workspace, "sub", "b.ipynb"), second.ID, second.ID[:6]} {
			a.call("list_variables", args{"kernel": name}).has("who: str = 'b'", " sub/b.ipynb (python, idle) <- answered]")
		}
		a.call("list_variables", args{"kernel": "c.ipynb"}).fails("NO_KERNEL").has("a.ipynb", "sub/b.ipynb")

		a.run(first, "1")
		a.call("list_variables", nil).has("who: str = 'a'")
		a.run(second, "1")
		a.call("list_variables", nil).has("who: str = 'b'")

		second.Kill()
		kerneltest.Eventually(t, "the kernel to count as dead", func() bool {
			// Until then it may be restarting, and the other notebook must not answer in its place.
			return strings.Contains(a.call("get_activity", nil).lacks("restarting)]").text, "(python, dead)]")
		})
		a.call("list_variables", nil).has("who: str = 'a'")
		// What was recovered before the kernel died is not said to be missing.
		a.call("get_activity", args{"kernel": "b"}).has("who = 'b'").lacks("may be missing")
		startAgent(t, sb).call("list_variables", nil).has("who: str = 'a'").lacks("b.ipynb")
	})
}

func TestKernelOutsideTheWorkspaceIsNeitherNamedNorDialled(t *testing.T) {
	t.Parallel()
	sb, env := kerneltest.NewSandbox(t), kerneltest.Current(t)
	elsewhere := sb.Workspace + "-private" // shares the workspace's name as a prefix
	must(t, os.Mkdir(elsewhere, 0o700))
	outside := sb.StartKernel(t, env, kerneltest.KernelOptions{Dir: elsewhere, Notebook: filepath.Join(elsewhere, "diary.ipynb")})
	startNotebook(t, sb, env, "a.ipynb")
	const countSockets = "import psutil; len(psutil.Process().net_connections())"
	before := outside.MustRun(countSockets).Value

	a := startAgent(t, sb)
	a.call("list_variables", nil).has("a.ipynb").lacks("diary", outside.ID[:8])
	a.call("list_variables", args{"kernel": outside.ID}).fails("NO_KERNEL").lacks("diary")
	a.call("list_variables", args{"kernel": outside.ConnectionFile}).fails("NO_KERNEL").lacks("diary")
	if after := outside.MustRun(countSockets).Value; after != before {
		t.Errorf("the kernel had %s sockets, and now has %s", before, after)
	}
	requireUntouched(t, outside)

	// A user's own command may name it.
	for _, name := range []string{outside.ID[:8], outside.ConnectionFile, "../work-private/diary.ipynb"} {
		requireParts(t, runCommand(t, sb, 0, "vars", "--kernel", name).stdout.String(), "Imported ", "psutil")
	}
}

func TestAKernelWhoseFileLiesElsewhere(t *testing.T) {
	t.Parallel()
	sb, other := kerneltest.NewSandbox(t), kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{FileDir: sb.StateDir})
	startAgent(t, sb).call("get_images", nil).has(kernel.ID[:8])
	// A sandbox sets KERNELTAP_SEARCH_DIR to itself.
	startAgent(t, other, "--workspace", sb.Workspace).call("get_images", nil).has("targets: []")
}

func TestTargetsComeAndGoWithAServer(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		a := startAgent(t, sb)
		server := sb.StartServer(t, env)
		a.call("list_variables", nil).has("targets: []")

		// No call comes between the kernel's start and its first plot.
		session := server.StartSession("draft.ipynb")
		session.MustRun(showSquares(1))
		a.until("Captured 1 image(s)", "get_images", nil).has("draft.ipynb")

		session.Rename("final.ipynb")
		a.until("final.ipynb (python, idle) <- answered", "list_variables", args{"kernel": "final.ipynb"})
		requireParts(t, string(a.request("resources/read", args{"uri": "kerneltap://targets"})),
			`{\"id\":\"`+session.ID+`\",\"notebook\":\"final.ipynb\",\"language\":\"python\",\"state\":\"idle\",\"newRuns\":0,\"newImages\":0}`)

		server.API("DELETE", "/api/sessions/"+session.SessionID, nil, nil)
		a.until("targets: []", "get_images", nil)
	})
}

func TestRestartIsReported(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		a := startAgent(t, sb)
		a.call("list_variables", nil)
		a.run(kernel, "old = 1\n"+showSquares(1))

		kernel.Restart()
		a.call("inspect_variable", args{"name": "old"}).fails("NOT_FOUND").has("Variable 'old' not found in kernel namespace", "The kernel restarted")
		a.call("get_images", nil).has("Captured 1 image(s)", "from before the restart")
		a.call("get_activity", nil).has("before the restart")
		a.call("list_variables", nil).has("The kernel restarted", "No user-defined variables in the kernel.")
	})
}

func TestKernelOutlivesTheServer(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		kernel := startNotebook(t, sb, env, "a.ipynb")
		cell := kernel.Hold("x = 1", "x + 1")
		closed, killed := startAgent(t, sb), startAgent(t, sb)
		closed.call("list_variables", nil).has("x: int = 1", "(python, busy)")
		killed.call("list_variables", nil).has("x: int = 1")

		closed.stop()
		if status := closed.cmd.ProcessState.ExitCode(); status != 0 {
			t.Errorf("the server exited with %d when its stdin closed", status)
		}
		must(t, killed.cmd.Process.Kill())
		<-killed.ended
		cell.Release()
		if got := cell.Wait(); got.Value != "2" || kernel.MustRun("x").Count != 2 {
			t.Errorf("the user's cell ended as %+v", got)
		}
	})
}

func TestADeadKernelCanBeDisconnectedByName(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	a := startAgent(t, sb)
	a.call("list_variables", nil).succeeds()
	a.run(kernel, "private = 7")
	kernel.Kill()
	a.call("get_activity", nil).has("private")
	runCommand(t, sb, 2, "connect", "a.ipynb")
	runCommand(t, sb, 2, "disconnect", "b.ipynb")
	requireParts(t, runCommand(t, sb, 0, "disconnect", "a.ipynb").stdout.String(), "is disconnected")
	a.call("get_activity", nil).lacks("private")
}
