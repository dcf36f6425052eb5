package e2e

import (
	"encoding/json"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// laptop is a machine that sees nothing of a server but its URL. No command may print the token.
type laptop struct {
	*kerneltest.Sandbox
	t       *testing.T
	token   string
	environ []string
	stdin   string
}

func newLaptop(t *testing.T, token string) *laptop {
	return &laptop{Sandbox: kerneltest.NewSandbox(t), t: t, token: token}
}

// run returns all that the command printed.
func (l *laptop) run(status int, arguments ...string) string {
	l.t.Helper()
	c := &command{Cmd: l.Command(kerneltest.Binary(l.t), arguments...), t: l.t}
	c.Env, c.Stdin, c.Stdout, c.Stderr = append(c.Env, l.environ...), strings.NewReader(l.stdin), &c.stdout, &c.stderr
	must(l.t, c.Start())
	c.exits(status)
	printed := c.stdout.String() + c.stderr.String()
	if strings.Contains(printed, l.token) {
		l.t.Errorf("%v printed the token:\n%s", arguments, printed)
	}
	return printed
}

func (l *laptop) says(status int, arguments []string, parts ...string) {
	l.t.Helper()
	requireParts(l.t, l.run(status, arguments...), parts...)
}

func (l *laptop) holdsToken(wantFiles int) {
	l.t.Helper()
	var holders []string
	must(l.t, filepath.WalkDir(l.StateDir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), l.token) {
			holders = append(holders, path)
			if info, err := os.Stat(path); err == nil && runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
				l.t.Errorf("%s has mode %v", path, info.Mode())
			}
		}
		return nil
	}))
	if len(holders) != wantFiles {
		l.t.Errorf("the token is in %v, want %d file(s)", holders, wantFiles)
	}
}

func words(all ...string) []string { return all }

func TestConnectByURL(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	host := kerneltest.NewSandbox(t)
	server := host.StartServer(t, kerneltest.Current(t), "--ServerApp.base_url=/lab/x")
	const name = "my work/50% #1 é.ipynb"
	const escaped = "my%20work/50%25%20%231%20%C3%A9.ipynb"
	first, second := server.StartSession(name), server.StartSession("second.ipynb")
	first.MustRun("kept = 1")
	first.MustRun("orphan = 2")
	query := "?token=" + server.Token

	t.Run("choosing, looking and leaving", func(t *testing.T) {
		l := newLaptop(t, server.Token)
		l.says(2, words("connect", server.URL+"/lab"), "DENIED", "needs a token")
		l.says(2, words("connect", server.URL+"/lab?token=wrong"), "DENIED", "refuses the token")
		l.says(2, words("connect", server.URL+"/lab"+query), "AMBIGUOUS_KERNEL", "--kernel", name, second.ID[:8]+" second.ipynb")
		l.says(2, words("connect", server.URL+"/lab/tree/closed.ipynb"+query), "NO_KERNEL", "closed.ipynb has no running kernel")
		l.says(2, words("connect", server.URL+query, "--kernel", "third"), "NO_KERNEL", "second.ipynb")
		l.says(2, words("connect", server.URL+"/nowhere"+query), "No Jupyter API")
		l.says(2, words("connect", server.URL, "--token-file", server.Token), "INVALID_INPUT")
		l.says(2, words("vars", "--kernel", server.URL+query), "NO_KERNEL")
		l.says(2, words(server.URL+query), "unknown command")
		l.says(2, words(server.URL+`\?token\=`+server.Token, "--json"), "unknown command")
		l.holdsToken(0)

		l.says(0, words("connect", server.URL+"/lab/workspaces/auto-x/tree/"+escaped+query), name+" on "+server.URL, "not recorded", "second browser tab")
		l.says(0, words("connect", server.URL+"/notebooks/second.ipynb"), "is connected") // by the stored token
		l.holdsToken(2)
		l.says(0, words("kernels"), name+" on "+server.URL, "python", "yes (connected)")
		l.says(0, words("vars", "--kernel", "50% #1 é"), "kept: int = 1")

		// A local file of the same name is not the kernel's.
		writeFile(t, filepath.Join(l.Workspace, name), "not a notebook")
		writeFile(t, filepath.Join(host.Workspace, name), `{"nbformat": 4, "nbformat_minor": 4, "metadata": {"language_info": {"name": "python"}},
			"cells": [{"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [], "source": "kept = 1"}]}`)
		a := startAgent(t, l.Sandbox, "--execute", "allow")
		a.call("check_state", args{"kernel": first.ID}).succeeds().has("orphan", "on 127.0.0.1:").lacks("kept")
		a.call("list_variables", nil).fails("AMBIGUOUS_KERNEL")
		writeFile(t, filepath.Join(l.Workspace, "small.yaml"), "notebook: {maxBytes: 100}")
		l.says(2, words("check", "--kernel", first.ID, "--config", "small.yaml"), "TOO_LARGE")

		a.call("list_variables", args{"kernel": "second"}).succeeds() // a server holds back a first websocket in mid-cell
		cell := second.Hold("", "")
		a.until("busy", "list_variables", args{"kernel": "second"})
		a.call("interrupt_kernel", args{"kernel": "second"}).succeeds()
		if result := cell.Wait(); result.Status != "error" {
			t.Errorf("the cell was not interrupted: %+v", result)
		}

		second.Rename("renamed.ipynb")
		a.until("renamed.ipynb", "get_activity", args{"kernel": "renamed"}).succeeds()
		l.says(2, words("disconnect", server.URL), "AMBIGUOUS_KERNEL")
		l.says(0, words("disconnect", server.URL+"/lab/tree/renamed.ipynb"), "renamed.ipynb", "token is deleted")
		a.call("list_variables", args{"kernel": second.ID}).fails("NO_KERNEL")
		l.says(0, words("disconnect", name), "is disconnected")
		l.holdsToken(0)
	})

	t.Run("a kernel on this machine is reached directly", func(t *testing.T) {
		l := &laptop{Sandbox: host, t: t, token: server.Token}
		l.says(0, words("connect", server.URL+"/api/kernels/"+first.ID+query), "reached directly")
		l.holdsToken(0)
		l.says(0, words("disconnect", server.URL+"/api/kernels/"+first.ID+query), "is disconnected")
	})

	t.Run("TLS through a proxy, from the settings", func(t *testing.T) {
		l, front := newLaptop(t, server.Token), startServerFront(t, server.URL, true)
		base := front.namedURL() + "/lab/x"
		l.environ, l.stdin = front.startForwardProxy(t), server.Token+"\n"
		connect := words("connect", base, "--token-file", "-", "--kernel", first.ID[:8])
		l.says(2, connect, "cannot be verified", "--ca-file")
		l.says(2, words("connect", front.URL+"/lab/x"+query, "--ca-file", front.caFile), "cannot be verified") // it is for another name
		l.says(0, append(connect, "--ca-file", front.caFile), "is connected")
		l.says(0, words("vars"), "kept: int = 1")
		l.run(0, "disconnect", first.ID)

		servers, err := json.Marshal(args{"servers": []args{{"url": base, "token": "${MY_TOKEN}", "caFile": front.caFile}}})
		must(t, err)
		writeFile(t, filepath.Join(l.Workspace, "kerneltap.yaml"), string(servers))
		l.says(2, words("connect", name), "only your own settings can name servers", "NO_KERNEL")
		l.environ = append(l.environ, "KERNELTAP_CONFIG="+filepath.Join(l.Workspace, "kerneltap.yaml"))
		l.says(2, words("connect", base), "${MY_TOKEN}", "not set")
		l.environ = append(l.environ, "MY_TOKEN="+server.Token)
		for _, naming := range [][]string{{name}, {frontHost, "--kernel", name}, {base + "/doc/tree/" + escaped}} {
			l.says(0, append(words("connect"), naming...), name+" on "+base)
			l.run(0, "disconnect", first.ID)
		}
	})

	t.Run("where the token may not go", func(t *testing.T) {
		l, front := newLaptop(t, server.Token), startServerFront(t, server.URL, false)
		page := "/lab/x/lab/tree/" + escaped
		l.environ = append(front.startForwardProxy(t), "JUPYTER_TOKEN="+server.Token, "JUPYTERHUB_API_TOKEN="+server.Token)
		l.says(2, words("connect", front.namedURL()+page), "needs a token")
		if _, sent := front.tokens.Load("token " + server.Token); sent {
			t.Error("a token from the environment went to a server that it was not meant for")
		}
		l.says(0, words("connect", front.namedURL()+page+query), "unencrypted")
		if printed := l.run(0, "connect", front.URL+page); strings.Contains(printed, "unencrypted") {
			t.Errorf("a warning for loopback:\n%s", printed)
		}

		elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
		defer elsewhere.Close()
		front.answerWith(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+"/"+server.Token+r.URL.EscapedPath(), http.StatusTemporaryRedirect)
		})
		l.says(2, words("connect", front.URL+page), "redirects to "+elsewhere.URL)
		l.says(2, words("vars"), "redirects to "+elsewhere.URL)
	})

	t.Run("a server that hangs, and then is gone", func(t *testing.T) {
		l, front := newLaptop(t, server.Token), startServerFront(t, server.URL, false)
		l.run(0, "connect", front.URL+"/lab/x/api/kernels/"+first.ID+query)
		front.answerWith(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		l.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{}).MustRun("near = 1")
		a := startAgent(t, l.Sandbox)
		a.call("list_variables", nil).succeeds().has("near: int = 1", name)
		l.says(0, words("kernels"), "unreachable", "did not answer in time")

		// A proxy's 404 is not the kernel's end.
		front.answerWith(http.NotFound)
		l.says(0, words("kernels"), "unreachable")
		l.holdsToken(1)

		front.CloseClientConnections()
		front.Close()
		a.until("stopped or out of reach", "list_variables", args{"kernel": first.ID}).fails("TIMEOUT").has("unreachable")
		a.call("get_images", args{"kernel": first.ID}).succeeds().has("out of date", "stopped or out of reach")
		l.says(0, words("disconnect", front.URL+"/lab/x/lab"), "token is deleted")
		l.holdsToken(0)
	})

	t.Run("recorded until the kernel is gone", func(t *testing.T) {
		l := newLaptop(t, server.Token)
		tab := server.OpenTab("recorded.ipynb")
		l.says(0, words("connect", server.URL+"/lab/tree/recorded.ipynb"+query, "--record"), "being recorded")
		defer l.Command(kerneltest.Binary(t), "disconnect", tab.ID).Run() //nolint:errcheck // Ends the recorder if the test fails.
		tab.MustRun(`from IPython.display import SVG; SVG('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')`)
		kerneltest.Eventually(t, "the recorded image", func() bool { return strings.Contains(l.run(0, "images"), "1 image") })
		startAgent(t, l.Sandbox).call("execute_code", args{"code": "1"}).fails("APPROVAL_REQUIRED")
		l.says(0, words("approvals"), "recorded.ipynb on 127.0.0.1:")
		l.holdsToken(1)
		server.API("DELETE", "/api/kernels/"+tab.ID, nil, nil)
		l.says(0, words("kernels"), "No kernel is running")
		l.holdsToken(0)
	})
}
