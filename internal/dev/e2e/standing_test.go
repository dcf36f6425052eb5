package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestAStandingApprovalAndChangedSettings(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	a := startAgent(t, sb)
	grant := func() string {
		id := a.call("execute_code", bump).waitingID()
		requireParts(t, runCommand(t, sb, 0, "approve", id, "--always").stdout.String(), "until that kernel restarts")
		a.call("execute_code", args{"code": "ran.append(2)"}).succeeds()
		kernel.ran("1")
		requireParts(t, runCommand(t, sb, 0, "approvals", "--json").stdout.String(), `"standing":[{"id":"`+id)
		return id
	}
	ended := func() {
		t.Helper()
		requireParts(t, runCommand(t, sb, 0, "approvals", "--json").stdout.String(), `"approvals":[]`, `"standing":[]`)
	}

	t.Log("it outlives the server, but not its withdrawal")
	id := grant()
	a.stop()
	a = startAgent(t, sb)
	a.call("execute_code", bump).succeeds()
	kernel.ran("1")
	runCommand(t, sb, 0, "deny", id)
	ended()

	t.Log("nor a restart")
	grant()
	kernel.Restart()
	kernel.MustRun("ran, restarted = [], True")
	ended()
	a.until("restarted: bool", "list_variables", nil)

	t.Log("nor a disconnect")
	grant()
	runCommand(t, sb, 0, "disconnect", kernel.ID)
	runCommand(t, sb, 0, "connect", kernel.ID)
	defer runCommand(t, sb, 0, "disconnect", kernel.ID)
	ended()
	a.call("execute_code", bump).waitingID()

	t.Log("a workspace's file tightens at once, and loosens nothing by breaking")
	for _, text := range []string{"security: {blocked: [ran.app]}\nnotebook: {enabled: false}", "security: {blocked: ["} {
		writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), text)
		a.call("execute_code", bump).fails("DENIED")
		if list := string(a.request("tools/list", args{})); strings.Contains(list, `"name":"nb_read"`) {
			t.Error("nb_read is still listed")
		}
	}
	kernel.ran("0")
	writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), "") // or the last disconnect would fail
}

func TestAStandingApprovalEndsWithARestartBehindAClosedWebsocket(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	server := kerneltest.NewSandbox(t).StartServer(t, kerneltest.Current(t))
	session := server.StartSession("far.ipynb") // over ZeroMQ, so ours is the only websocket
	l := newLaptop(t, server.Token)
	l.run(0, "connect", server.URL+"/lab/tree/far.ipynb?token="+server.Token)
	a := startAgent(t, l.Sandbox)
	awaitClosed := func() {
		kerneltest.Eventually(t, "the websocket to close", func() bool {
			var model kernelModel
			server.API("GET", "/api/kernels/"+session.ID, nil, &model)
			return model.Connections == 0
		})
	}
	mark := args{"code": "marked = True"}
	grant := func() {
		l.run(0, "approve", a.call("execute_code", args{"code": "1"}).waitingID(), "--always")
		a.call("execute_code", args{"code": "2"}).succeeds()
		awaitClosed()
	}

	t.Log("closing the websocket does not end it")
	grant()
	a.call("execute_code", mark).succeeds()
	awaitClosed()

	t.Log("a restart does")
	session.Restart()
	a.call("execute_code", mark).waitingID()
	l.says(0, words("approvals", "--json"), `"standing":[]`)

	t.Log("also when a cell keeps the new kernel silent until the code would run")
	grant()
	session.Restart()
	cell := session.Hold("", "")
	if r := a.call("execute_code", args{"code": "marked = True", "timeout_seconds": 1}); !r.isError || strings.Contains(r.text, "KERNEL_BUSY") {
		t.Errorf("the code was let through to wait for the kernel: %s", r.text)
	}
	cell.Release()
	cell.Wait()
	a.until("APPROVAL_REQUIRED", "execute_code", mark)
	session.MustRun("assert 'marked' not in globals()")
}
