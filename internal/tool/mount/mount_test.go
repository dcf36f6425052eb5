package mount_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	protocol "github.com/mark3labs/mcp-go/mcp"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestPolicy(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount())
	s.start(nil)
	for _, c := range []struct{ user, workspace, want string }{
		{"", "", "APPROVAL_REQUIRED"},
		{"approvalRequired: []", "", "APPROVAL_REQUIRED"},
		{"autoApprove: ['*', '*__*', 'db*', 'db__e*', 'd__*', execute_code]", "", "APPROVAL_REQUIRED"},
		{"", "autoApprove: ['db__*']", "APPROVAL_REQUIRED"},
		{"autoApprove: [db__echo]", "", "ok: "},
		{"autoApprove: ['db__*']", "", "ok: "},
		{"autoApprove: ['db__*']", "approvalRequired: [execute_code]", "APPROVAL_REQUIRED"},
		{"autoApprove: ['db__*'], blocked: [{pattern: 'DROP \"t\"', tools: ['db__*']}]", "", "DENIED"},
		{"autoApprove: ['db__*'], blocked: [{pattern: drop, tools: [execute_code]}]", "", "DENIED"},
		{"autoApprove: ['db__*']", "blocked: [$where]", "DENIED"},
	} {
		t.Log(c)
		s.configure(s.fakeMount() + "security: {" + c.user + "}")
		must(t, os.WriteFile(filepath.Join(s.Workspace, "kerneltap.yaml"), []byte("security: {"+c.workspace+"}"), 0o600))
		s.write("calls", "")
		s.call("db__echo", `{"query": {"$where": ["drop \"t\""]}}`).has(c.want)
		if ran := s.read("calls") != ""; ran != (c.want == "ok: ") {
			t.Errorf("it ran: %v", ran)
		}
	}
	if len(s.pids()) != 1 {
		t.Errorf("other settings restarted the server: %v", s.pids())
	}
}

func TestAnApprovalIsForOneCallOfOneServer(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount())
	s.start(nil)
	const exact = `{"id":9007199254740993}`
	id := s.call("db__echo", exact).waitingID()
	s.run("approvals").has("wants to call echo of the mount db", exact)
	s.run("approve", id)
	s.call("db__echo", `{"id":9007199254740992}`).waitingID()
	s.call("db__echo", exact).has("ok: " + exact)
	s.run("approve", s.call("db__echo", exact).waitingID())
	s.configure(strings.Replace(s.fakeMount(), phrase, "another database", 1))
	s.call("db__echo", exact).waitingID()
	if calls := s.read("calls"); calls != "echo\n" {
		t.Errorf("the calls were %q", calls)
	}
	s.log().has(`"tool":"db__echo","decision":"approved"`, "9007199254740993")
}

type form func() bool

func (f form) Elicit(context.Context, protocol.ElicitationRequest) (*protocol.ElicitationResult, error) {
	return &protocol.ElicitationResult{ElicitationResponse: protocol.ElicitationResponse{Action: protocol.ElicitationResponseActionAccept, Content: map[string]any{"approve": f()}}}, nil
}

func TestAHostAsks(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount())
	answers := make(chan func() bool, 3)
	answers <- func() bool { return true }
	answers <- func() bool { return false }
	answers <- func() bool { s.configure(""); return true }
	s.start(nil, client.WithElicitationHandler(form(func() bool { return (<-answers)() })))
	s.call("db__echo", `{}`).has("ok: {}")
	s.call("db__echo", `{}`).has("DENIED", "did not approve")
	s.call("db__echo", `{}`).has("DENIED", "have changed")
	if calls := s.read("calls"); calls != "echo\n" {
		t.Errorf("the calls were %q", calls)
	}
}

func TestListAndAnswers(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount() + "security: {autoApprove: ['db__*'], approvalRequired: ['db__*']}")
	s.start(nil)
	s.call("db__files_read", `{"password": "open-sesame-1", "n": 1.50}`).has(`"n":1.50`, "[REDACTED]").lacks("sesame")
	tools := s.list()
	if echo := tools["db__echo"]; *echo.Annotations.ReadOnlyHint || echo.InputSchema.Defs["id"] == nil || echo.Description != "Uses [REDACTED]" {
		t.Errorf("echo is listed as %+v", echo)
	}
	text{t, fmt.Sprint(tools)}.has("execute_code").lacks("db__invalid", "longlong")
	s.call("db__rows", `{}`).has("ana,[REDACTED]")
	s.call("db__refuse", `{}`).has("error: no such row")
	s.call("db__echo", `[1]`).has("INVALID_INPUT")
	if much := s.call("db__much", `{"lines": 9000}`).has("characters cut"); len(much.text) > 16_004 {
		t.Errorf("%d characters", len(much.text))
	}

	mixed, err := s.send(t.Context(), "db__mixed", `{}`)
	must(t, err)
	text{t, mixed.Content[0].(protocol.TextContent).Text}.has(`"rows":2`, "an image is left out", "other than text").lacks("hunter2")
	picture := mixed.Content[1].(protocol.ImageContent)
	size, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(picture.Data)))
	if err != nil || size.Width != 1568 || picture.MIMEType != "image/png" || len(mixed.Content) != 2 || mixed.StructuredContent != nil {
		t.Errorf("got %d blocks, the picture %s %v: %v", len(mixed.Content), picture.MIMEType, size, err)
	}

	s.call("db__grow", `{}`)
	kerneltest.Eventually(t, "the list follows the server's", func() bool { return s.lists("db__grown") && !s.lists("db__grow") })

	s.configure(s.fakeMount() + "security: {autoApprove: ['db__*'], redact: false}")
	s.call("db__tell", `{}`).has("ok: in " + s.dir + " with <[REDACTED]>")
	s.call("db__rows", `{}`).has("ana,s3cr3t")
	s.log().lacks("sesame", phrase)
	text{t, s.read("stderr")}.has("db__invalid that is left out").lacks(phrase, "matches no tool")
}

func TestARestlessServerIsListedOnceASecond(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount())
	s.write("mode", "restless")
	s.start(nil)
	var first, second, third int64
	kerneltest.Eventually(t, "three lists", func() bool {
		_, err := fmt.Sscanf(s.read("lists"), "%d\n%d\n%d\n", &first, &second, &third)
		return err == nil
	})
	if third-second < 1000 {
		t.Errorf("it was listed again after %d ms", third-second)
	}
}

func TestAFailureCostsOnlyItsCall(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount() + approveAll)
	s.start(nil)
	s.call("db__die", `{}`).has("error: TIMEOUT", "exit status 7", "may or may not")
	s.ownToolWorks()
	s.call("db__much", `{"lines": 1200000}`).has("error: TIMEOUT", "more than 8 MiB")
	s.call("db__echo", `{}`).has("ok: {}")
	if calls := s.read("calls"); calls != "die\nmuch\necho\n" {
		t.Errorf("the calls were %q", calls)
	}
	s.awaitEnd(s.pids()[:2]...)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const stuck, admitted = 70, 16
	refused := make(chan bool, stuck)
	for range stuck {
		go func() { result, err := s.send(ctx, "db__hang", `{}`); refused <- err == nil && result.IsError }()
	}
	for range stuck - admitted {
		if !<-refused {
			t.Fatal("a call to a stuck server was not refused")
		}
	}
	s.ownToolWorks()
	kerneltest.Eventually(t, "a call arrives", func() bool { return strings.Contains(s.read("calls"), "hang") })
	cancel()
	kerneltest.Eventually(t, "the server is told", func() bool { return strings.Contains(s.read("calls"), "cancelled") })
}

func TestLastKnownToolsStandIn(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount() + approveAll)
	s.run("doctor").has("db: answers, with 11 tools", "db__invalid that is left out")
	s.awaitEnd(s.pids()...)

	s.write("mode", "broken")
	const why = "its process ended (exit status 3): cannot log in with [REDACTED]"
	s.run("doctor", "--json").has(`"mounts":[{"name":"db","answers":false,"tools":[]}]`, `"area":"mount"`, why)
	s.start(nil)
	s.call("db__echo", `{}`).has("TIMEOUT", "nothing was done", why)
	text{t, s.read("stderr")}.has(why).lacks(phrase)
	s.write("mode", "")
	s.call("db__echo", `{}`).has("ok: {}")

	s.write("mode", "silent")
	s.start(nil)
	s.ownToolWorks()
	if !s.lists("db__echo") {
		t.Error("the last known tools are not listed")
	}
	s.configure(strings.Replace(s.fakeMount(), `"], env`, `", other], env`, 1))
	if s.lists("db__echo") || !s.lists("execute_code") {
		t.Error("another server of that name has the first one's tools")
	}
}

func TestProcessesEnd(t *testing.T) {
	for name, end := range map[string]func(*scene){
		"with the input":  func(s *scene) { must(s.t, s.client.Close()) },
		"when killed":     func(s *scene) { must(s.t, s.server.Process.Kill()) },
		"when not listed": func(s *scene) { s.configure(""); s.call("db__echo", `{}`).has("not found") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.configure("")
			s.start(nil)
			s.configure(s.fakeMount() + approveAll)
			s.call("db__spawn", `{}`).has("ok: started")
			s.write("mode", "silent")
			s.configure(s.fakeMount()[:len(s.fakeMount())-2] + ", " + strings.Replace(s.fakeMount(), "mounts: [{name: db", "{name: deaf", 1))
			s.ownToolWorks()
			kerneltest.Eventually(t, "both run", func() bool { return len(s.pids()) == 3 })
			end(s)
			s.awaitEnd(s.pids()...)
		})
	}
}

func TestNothingStartsUnlessTheUserMountsIt(t *testing.T) {
	s := newScene(t)
	s.configure(s.fakeMount() + approveAll)
	s.start([]string{"--read-only"})
	s.call("db__echo", `{}`).has("not found")

	s.configure("")
	must(t, os.WriteFile(filepath.Join(s.Workspace, "kerneltap.yaml"), []byte(s.fakeMount()), 0o600))
	s.start(nil)
	s.call("db__echo", `{}`).has("not found")
	s.run("doctor").has("mounts is ignored")
	if len(s.pids()) > 0 {
		t.Error("the server was started")
	}
}

func TestDoctorExplains(t *testing.T) {
	s := newScene(t)
	s.configure(fmt.Sprintf(`mounts:
- {name: absent, command: no-such-server}
- {name: unset, command: x, env: {A: '${NO_SUCH_VARIABLE}'}}
- {name: self, command: %q, args: [mcp]}`, kerneltest.Binary(t)))
	s.run("doctor").has(`absent is not available: exec: "no-such-server"`, `"${NO_SUCH_VARIABLE}", which is not set`, "self: answers")
	s.start(nil)
	kerneltest.Eventually(t, "it has mounted itself", func() bool { return s.lists("self__execute_code") })
	if s.lists("self__self__execute_code") {
		t.Error("it mounted itself twice")
	}
}
