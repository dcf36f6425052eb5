//go:build unix

package e2e

import (
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func startWith(t *testing.T, sb *kerneltest.Sandbox, variables []string, arguments ...string) *command {
	t.Helper()
	c := &command{Cmd: sb.Command(kerneltest.Binary(t), arguments...), t: t}
	c.Env = append(c.Env, variables...)
	return c.start()
}

func TestReplayInAFreshEnvironmentAsEvidence(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	uv := kerneltest.OfflineUV(t, t.TempDir(), "tiny-1.0")
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf("import tiny\nprint('out')"))
	replayed := func(status int) string {
		return startWith(t, sb, uv, "replay", "--fresh-env", "--capture", "a.ipynb").exits(status).stdout.String()
	}
	card := func() string { return runCommand(t, sb, 0, "card", "a.ipynb").stdout.String() }
	requireParts(t, replayed(2), "Nothing declares")

	writeFile(t, filepath.Join(sb.Workspace, "requirements.txt"), "")
	requireParts(t, replayed(1), "a.ipynb: fails", "No module named 'tiny'")
	requireParts(t, card(), "**Replay: fails.**", "in a fresh environment", "cell 1")

	writeFile(t, filepath.Join(sb.Workspace, "requirements.txt"), "tiny")
	requireParts(t, card(), "no cell was run")
	report := replayed(0)
	requireParts(t, report, "a.ipynb: reproduces", "from requirements.txt")
	requireParts(t, card(), "**Replay: reproduces.**")
	_, id, _ := strings.Cut(report, "Stored as ")
	requireParts(t, runCommand(t, sb, 0, "verify", strings.Fields(id)[0]).stdout.String(), "is intact", `"reproduces"`)
}

func TestAFreshEnvironmentWaitsForItsApproval(t *testing.T) {
	t.Parallel()
	sb, cache := kerneltest.NewSandbox(t), t.TempDir()
	server := sb.Command(kerneltest.Binary(t), "mcp")
	server.Env = append(server.Env, kerneltest.OfflineUV(t, cache, "tiny-1.0", "tiny-2.0")...)
	a := startAgentCommand(t, server)
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf("import tiny\nprint('out')"))
	writeFile(t, filepath.Join(sb.Workspace, "requirements.txt"), "tiny==1.0")
	fresh := args{"path": "a.ipynb", "fresh_env": true, "timeout_seconds": 120}
	asked := func() string {
		return a.call("nb_replay", fresh).has("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`")
	}
	id := asked()
	requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), "requirements.txt:", "tiny==1.0", "Indexes: "+cache, "import tiny")
	runCommand(t, sb, 0, "approve", id)

	writeFile(t, filepath.Join(sb.Workspace, "requirements.txt"), "tiny==2.0")
	id = asked()
	if entries, _ := os.ReadDir(cache); len(entries) != 2 { // the wheels, and uv's settings
		t.Errorf("before an approval the cache holds %v", entries)
	}
	runCommand(t, sb, 0, "approve", id)
	a.call("nb_replay", fresh).has("reproduces", "In a fresh environment")
}

func requireNoKernels(t *testing.T, server *kerneltest.Server) {
	t.Helper()
	var left []args
	if server.API("GET", "/api/kernels", nil, &left); len(left) > 0 {
		t.Errorf("the server still has %v", left)
	}
}

// hangsAfter is a cell that makes a file and never ends.
func hangsAfter(file string) string {
	return "open('" + file + "', 'w').close()\nimport time\ntime.sleep(600)"
}

func awaitFile(t *testing.T, file string) {
	t.Helper()
	kerneltest.Eventually(t, file, func() bool { _, err := os.Stat(file); return err == nil })
}

func TestReplayOnAServer(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	server := sb.StartServer(t, kerneltest.Current(t))
	token := []string{"JUPYTER_TOKEN=" + server.Token}
	writeFile(t, filepath.Join(sb.Workspace, "study", "data.txt"), "out")
	writeFile(t, filepath.Join(sb.Workspace, "study", "a.ipynb"), notebookOf("print(open('data.txt').read())"))
	requireParts(t, runCommand(t, sb, 2, "replay", "--server", server.URL, "study").stderr.String(), "--token-file")
	requireParts(t, startWith(t, sb, token, "replay", "--server", server.URL, "--kernel-name=nope", "study").exits(2).stdout.String(), "it has: python3")
	requireParts(t, startWith(t, sb, token, "replay", "--server", server.URL, "study").exits(0).stdout.String(), "reproduces", "No file was uploaded")
	requireNoKernels(t, server)

	for _, name := range []string{"1", "2", "3"} {
		writeFile(t, filepath.Join(sb.Workspace, "slow", name+".ipynb"), notebookOf(hangsAfter(name)))
	}
	if signal.Ignored(syscall.SIGHUP) { // as under nohup; a child inherits that unless the signal is caught
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	stopped := startWith(t, sb, token, "replay", "--server", server.URL, "--jobs=2", "slow")
	awaitFile(t, filepath.Join(sb.Workspace, "slow", "1"))
	awaitFile(t, filepath.Join(sb.Workspace, "slow", "2"))
	var running []args
	if server.API("GET", "/api/kernels", nil, &running); len(running) != 2 {
		t.Errorf("--jobs=2 runs %v", running)
	}
	startAgent(t, sb).call("list_variables", nil).has("targets: []")
	must(t, stopped.Process.Signal(syscall.SIGHUP))
	stopped.exits(2)
	requireNoKernels(t, server)
}

func TestReplayTellsADeadKernelFromALostServer(t *testing.T) {
	t.Parallel()
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	server := sb.StartServer(t, kerneltest.Current(t))
	relay, token := kerneltest.NewRelay(t, server.URL), []string{"JUPYTER_TOKEN=" + server.Token}
	writeFile(t, filepath.Join(sb.Workspace, "dies.ipynb"), notebookOf("import os\nos._exit(1)"))
	requireParts(t, startWith(t, sb, token, "replay", "--server", relay.URL, "dies.ipynb").exits(1).stdout.String(), "The kernel died.")
	requireNoKernels(t, server)

	writeFile(t, filepath.Join(sb.Workspace, "slow.ipynb"), notebookOf(hangsAfter("began")))
	cut := startWith(t, sb, token, "replay", "--server", relay.URL, "slow.ipynb")
	awaitFile(t, filepath.Join(sb.Workspace, "began"))
	relay.Cut()
	requireParts(t, cut.exits(2).stdout.String(), "not replayed", "was lost")
	requireParts(t, cut.stderr.String(), "may still be running")
}

func TestReplayOnHubsAndGateways(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T, *kerneltest.Sandbox) *kerneltest.Server{
		"hub": func(t *testing.T, sb *kerneltest.Sandbox) *kerneltest.Server { return sb.StartHub(t).Server },
		"enterprise": func(t *testing.T, sb *kerneltest.Sandbox) *kerneltest.Server {
			return sb.StartEnterpriseGateway(t, "--EnterpriseGatewayApp.list_kernels=True")
		},
		"kernel gateway": func(t *testing.T, sb *kerneltest.Sandbox) *kerneltest.Server {
			return sb.StartKernelGateway(t, "--JupyterWebsocketPersonality.list_kernels=True")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sb := kerneltest.NewSandbox(t)
			server := start(t, sb)
			writeFile(t, filepath.Join(sb.Workspace, "token"), server.Token)
			writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), notebookOf("print('out')"))
			writeFile(t, filepath.Join(sb.Workspace, "b.ipynb"), notebookOf("print('out')", "def f(n): return 1 / n\nf(0)"))
			replayed := func(user string, status int) string {
				url := strings.TrimSuffix(server.URL, "/user/ana") // a Hub's own address leads to the token's owner
				return startWith(t, sb, []string{"KERNEL_USERNAME=" + user}, "replay", "--server", url, "--token-file=token", "a.ipynb", "b.ipynb").exits(status).stdout.String()
			}
			requireParts(t, replayed("ana", 1), "a.ipynb: reproduces", "b.ipynb: fails", "cell 2: failed", "n (int) 0")
			if name == "enterprise" {
				requireParts(t, replayed("root", 2), "is not authorized")
			}
			requireNoKernels(t, server)
		})
	}
}
