package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// counting is a kernel that can prove how often the agent's code ran.
type counting struct {
	*kerneltest.Kernel
	t *testing.T
}

var bump = args{"code": "ran.append(1)"}

func startCounting(t *testing.T, sb *kerneltest.Sandbox) counting {
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	kernel.MustRun("ran = []")
	return counting{kernel, t}
}

func (k counting) ran(times string) {
	k.t.Helper()
	if got := k.MustRun("n, ran = len(ran), []\nn").Value; got != times {
		k.t.Errorf("the agent's code ran %s times, want %s", got, times)
	}
}

func (r reply) waitingID() string {
	r.t.Helper()
	return r.fails("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`")
}

func TestApprovalQueue(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	a, other := startAgent(t, sb), startAgent(t, sb)

	t.Log("no answer")
	a.call("execute_code", args{"code": " \n"}).fails("INVALID_INPUT")
	id := a.call("execute_code", bump).waitingID()
	a.call("execute_code", bump).fails("APPROVAL_REQUIRED").has(id)
	requireParts(t, runCommand(t, sb, 0, "approvals").stdout.String(), id, "An agent (test) wants to run this code in a.ipynb", "  | ran.append(1)")
	kernel.ran("0")

	t.Log("a no")
	runCommand(t, sb, 0, "deny", id)
	runCommand(t, sb, 2, "approve", id)
	a.call("execute_code", bump).fails("DENIED")
	kernel.ran("0")

	t.Log("a yes covers that code, once, even for several calls at a time")
	runCommand(t, sb, 0, "approve", a.call("execute_code", bump).waitingID())
	a.call("execute_code", args{"code": "ran.append(1) "}).fails("APPROVAL_REQUIRED")
	kernel.ran("0")
	var answers []<-chan response
	for _, client := range []*agent{a, other, a, other} {
		_, answer := client.begin("tools/call", args{"name": "execute_code", "arguments": bump})
		answers = append(answers, answer)
	}
	for _, answer := range answers {
		a.await(answer)
	}
	kernel.ran("1")

	t.Log("and only on that kernel, as it was")
	runCommand(t, sb, 0, "approve", a.call("execute_code", bump).waitingID())
	kernel.Restart()
	kernel.MustRun("ran = []")
	a.call("execute_code", bump).fails("APPROVAL_REQUIRED")
	kernel.ran("0")

	t.Log("a tool that acts does not guess the kernel")
	startNotebook(t, sb, kerneltest.Current(t), "b.ipynb")
	a.until("b.ipynb", "list_variables", nil).succeeds()
	a.call("execute_code", bump).fails("AMBIGUOUS_KERNEL")

	log, err := os.ReadFile(filepath.Join(sb.StateDir, "calls.jsonl"))
	must(t, err)
	call := `"client":"test","tool":"execute_code","kernel":"` + kernel.ID + `","notebook":"a.ipynb","decision":`
	requireParts(t, string(log), call+`"asked"`, call+`"denied"`, `"code":"ran.append(1)"`, `"seconds":`, `"tool":"list_variables"`)
	if approved := strings.Count(string(log), call+`"approved"`); approved != 1 {
		t.Errorf("the log has %d approved calls", approved)
	}
}

func TestPolicyOfFlagsAndSettings(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	userFile, workspaceFile := filepath.Join(sb.StateDir, "config.yaml"), filepath.Join(sb.Workspace, "kerneltap.yaml")
	const auto, blocks = "security: {autoApprove: ['execute_*']}", "security: {blocked: [{pattern: 'RAN.app', tools: ['execute_*']}]}"
	for _, c := range []struct{ user, workspace, flags, code string }{
		{flags: "--execute allow"},
		{flags: "--execute deny", user: auto, code: "DENIED"},
		{flags: "--execute ask", user: auto, code: "APPROVAL_REQUIRED"},
		{user: auto},
		{user: "security: {approvalRequired: []}"},
		{user: auto, workspace: "security: {approvalRequired: [execute_code]}", code: "APPROVAL_REQUIRED"},
		{user: blocks, workspace: "security: {blocked: []}", flags: "--execute allow", code: "DENIED"},
		{user: auto, workspace: blocks, code: "DENIED"},
		{user: auto, workspace: "security: {blocked: [{pattern: ran, tools: ['nb_*']}]}"},
	} {
		t.Logf("%+v", c)
		writeFile(t, userFile, c.user)
		writeFile(t, workspaceFile, c.workspace)
		a := startAgent(t, sb, append(strings.Fields(c.flags), "--config", userFile)...)
		if r := a.call("execute_code", bump); c.code == "" {
			r.succeeds()
			kernel.ran("1")
		} else {
			r.fails(c.code)
			kernel.ran("0")
		}
		a.stop()
	}

	t.Log("a user needs no approval, but is blocked all the same")
	runCommand(t, sb, 0, "exec", "ran.append(1)")
	kernel.ran("1")
	writeFile(t, workspaceFile, blocks)
	requireParts(t, runCommand(t, sb, 2, "exec", "ran.append(1)").stderr.String(), "DENIED", "security.blocked")
	kernel.ran("0")

	t.Log("any tool can be made to need a yes")
	writeFile(t, workspaceFile, "security: {approvalRequired: ['list_*', 'nb_*']}")
	a := startAgent(t, sb)
	runCommand(t, sb, 0, "approve", a.call("list_variables", nil).lacks("ran: list").waitingID())
	a.call("list_variables", nil).has("ran: list")
	a.call("nb_analyze", args{"text": cleanNotebook}).failsAsJSON("APPROVAL_REQUIRED")
}

func TestAWorkspaceFileLoosensNothing(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	kernel.MustRun("note = '" + fakeToken + "'")
	userFile := filepath.Join(sb.StateDir, "config.yaml")
	writeFile(t, userFile, "probe: idle\nnotebook: {maxBytes: 100000, persist: false}\nsecurity: {blocked: [{pattern: wipe}]}")
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), cleanNotebook)
	writeFile(t, filepath.Join(sb.Workspace, "big.ipynb"), cleanNotebook+strings.Repeat(" ", 100_000))
	writeFile(t, filepath.Join(sb.Workspace, "kerneltap.yaml"), `workspaceRoot: /
probe: live
notebook: {maxBytes: 999999999, persist: true, root: ../stolen}
security:
  approvalRequired: []
  autoApprove: ['*']
  blocked: []
  redact: false
servers: [{url: 'https://hub.example.org', token: '${HOME}'}]
`)
	a := startAgent(t, sb, "--config", userFile)
	a.call("execute_code", bump).fails("APPROVAL_REQUIRED")
	a.call("execute_code", args{"code": "ran.append('WIPE')"}).fails("DENIED")
	kernel.ran("0")
	a.call("list_variables", nil).has("note: str").lacks(fakeToken)
	a.call("nb_analyze", args{"path": "../a.ipynb"}).failsAsJSON("PATH_ESCAPE")
	a.call("nb_analyze", args{"path": "big.ipynb"}).failsAsJSON("TOO_LARGE")
	a.call("nb_capture", args{"path": "a.ipynb"}).lacks("recordPath")
	a.call("nb_capture", args{"path": "a.ipynb", "persist": true}).has(`"recordPath":".notebook-capture/`)
	cell := kernel.Hold("", "")
	a.call("get_stack", nil).fails("KERNEL_BUSY")
	cell.Release()

	warnings := runCommand(t, sb, 0, "kernels", "--config", userFile).stderr.String()
	for _, key := range []string{"workspaceRoot", "probe", "maxBytes", "persist", "root", "autoApprove", "redact", "servers"} {
		requireParts(t, warnings, key+" is ignored")
	}
}

func TestReadOnly(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	writeFile(t, filepath.Join(sb.Workspace, "a.ipynb"), cleanNotebook)
	a := startAgent(t, sb, "--read-only", "--execute", "allow")
	list := string(a.request("tools/list", args{}))
	for _, tool := range []string{"execute_code", "interrupt_kernel", "save_image"} {
		_, answer := a.begin("tools/call", args{"name": tool})
		if r := <-answer; r.Error == nil || strings.Contains(list, `"name":"`+tool) {
			t.Errorf("%s is on offer: %s", tool, r.Result)
		}
	}
	a.call("nb_capture", args{"path": "a.ipynb", "persist": true}).has("read-only").lacks("recordPath")
	if entries, _ := os.ReadDir(sb.Workspace); len(entries) != 1 {
		t.Errorf("the workspace now has %v", entries)
	}
}

// No honest client sends these, so they are written by hand.
func TestAnswersThatDoNotCount(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	a := startAgent(t, sb)
	yes := args{"approval": args{"action": "accept", "content": args{"approve": true}}}
	modern := func(arguments args, ticket string, answers args) json.RawMessage {
		return a.request("tools/call", args{
			"name": "execute_code", "arguments": arguments, "requestState": ticket, "inputResponses": answers,
			"_meta": args{
				"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
				"io.modelcontextprotocol/clientCapabilities": args{"elicitation": args{}},
			},
		})
	}
	ask := func() string {
		var question struct{ RequestState string }
		must(t, json.Unmarshal(modern(bump, "", nil), &question))
		return question.RequestState
	}

	a.parse(a.request("tools/call", args{"name": "execute_code", "arguments": bump, "inputResponses": yes})).fails("DENIED")
	a.parse(modern(bump, "", yes)).fails("DENIED")
	a.parse(modern(bump, "made up", yes)).fails("DENIED")
	a.parse(modern(bump, ask(), nil)).waitingID() // a host that failed to ask
	a.parse(modern(args{"code": "ran.append(2)"}, ask(), yes)).fails("DENIED").has("has changed")
	kernel.ran("0")

	t.Log("a host that shows no forms gets the queue")
	a.parse(a.request("tools/call", args{"name": "execute_code", "arguments": bump, "_meta": args{
		"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
		"io.modelcontextprotocol/clientCapabilities": args{"elicitation": args{"url": args{}}},
	}})).waitingID()

	t.Log("a question does not use up the news")
	a.run(kernel.Kernel, "old = 1")
	kernel.MustRun("news = 1")
	kerneltest.Eventually(t, "the new run", func() bool {
		return strings.Contains(string(a.request("resources/read", args{"uri": "kerneltap://targets"})), `newRuns\":1`)
	})
	a.parse(modern(bump, ask(), nil)).fails("APPROVAL_REQUIRED").has("new run")

	ticket := ask()
	a.parse(modern(bump, ticket, yes)).succeeds()
	a.parse(modern(bump, ticket, yes)).fails("DENIED")
	kernel.ran("1")
}

func TestElicitationWithTheOfficialSDK(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startCounting(t, sb)
	server, url, token := startHTTPServer(t, sb)
	if out, err := sdkScript(t, sb, "sdk_consent.py", url, token).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s%s", err, out, &server.stderr)
	}
	kernel.ran("4") // one approval for each transport and era

	// In the newest revision a question is a call of its own: five on each transport. Each cancel goes to the queue.
	log, err := os.ReadFile(filepath.Join(sb.StateDir, "calls.jsonl"))
	must(t, err)
	for decision, want := range map[string]int{"asked": 14, "denied": 12, "approved": 4} {
		if got := strings.Count(string(log), `"decision":"`+decision); got != want {
			t.Errorf("the log has %d calls that were %s, want %d", got, decision, want)
		}
	}
}
