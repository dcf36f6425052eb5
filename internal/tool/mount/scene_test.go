package mount_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const phrase = "plain words only"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scene is the binary, a user's settings, and the folder of a fake server.
type scene struct {
	*kerneltest.Sandbox
	t      *testing.T
	dir    string
	client *client.Client
	server *exec.Cmd
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return &scene{Sandbox: kerneltest.NewSandbox(t), t: t, dir: dir}
}

func (s *scene) write(name, text string) {
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600))
}

func (s *scene) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func (s *scene) fakeMount() string {
	self, err := os.Executable()
	must(s.t, err)
	return fmt.Sprintf("mounts: [{name: db, command: %q, args: [fake, %q], env: {PHRASE: %s}}]\n", self, s.dir, phrase)
}

const approveAll = "security: {autoApprove: ['db__*']}\n"

func (s *scene) configure(text string) { s.write("config.yaml", text) }

func (s *scene) command(arguments ...string) *exec.Cmd {
	cmd := s.Command(kerneltest.Binary(s.t), arguments...)
	cmd.Env = append(cmd.Env, "KERNELTAP_CONFIG="+filepath.Join(s.dir, "config.yaml"), "KERNELTAP_LOG=debug")
	return cmd
}

func (s *scene) run(arguments ...string) text {
	output, _ := s.command(arguments...).CombinedOutput()
	return text{s.t, string(output)}
}

func (s *scene) start(flags []string, options ...client.ClientOption) {
	cmd := s.command(append([]string{"mcp"}, flags...)...)
	stderr, err := os.Create(filepath.Join(s.dir, "stderr"))
	must(s.t, err)
	defer stderr.Close()
	cmd.Stderr = stderr
	c := client.NewClient(transport.NewStdioWithOptions("kerneltap", nil, nil,
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) { return cmd, nil })),
		append([]client.ClientOption{client.WithProtocolVersion(protocol.LATEST_LEGACY_PROTOCOL_VERSION)}, options...)...)
	must(s.t, c.Start(context.Background()))
	s.t.Cleanup(func() { _ = c.Close() })
	_, err = c.Initialize(s.t.Context(), protocol.InitializeRequest{})
	must(s.t, err)
	s.client, s.server = c, cmd
}

func (s *scene) list() map[string]protocol.Tool {
	listed, err := s.client.ListTools(s.t.Context(), protocol.ListToolsRequest{})
	must(s.t, err)
	tools := map[string]protocol.Tool{}
	for _, t := range listed.Tools {
		tools[t.Name] = t
	}
	return tools
}

func (s *scene) lists(name string) bool { return s.list()[name].Name != "" }

func (s *scene) send(ctx context.Context, name, arguments string) (*protocol.CallToolResult, error) {
	return s.client.CallTool(ctx, protocol.CallToolRequest{Params: protocol.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}})
}

// call returns the reply's text, after "error: " if it is one.
func (s *scene) call(name, arguments string) text {
	result, err := s.send(s.t.Context(), name, arguments)
	switch {
	case err != nil:
		return text{s.t, "protocol error: " + err.Error()}
	case result.IsError:
		return text{s.t, "error: " + result.Content[0].(protocol.TextContent).Text}
	}
	return text{s.t, "ok: " + result.Content[0].(protocol.TextContent).Text}
}

func (s *scene) ownToolWorks() {
	s.t.Helper()
	s.call("get_activity", `{}`).has("No kernel is running")
}

func (s *scene) log() text {
	data, err := os.ReadFile(filepath.Join(s.StateDir, "calls.jsonl"))
	must(s.t, err)
	return text{s.t, string(data)}
}

func (s *scene) pids() (pids []int) {
	for field := range strings.FieldsSeq(s.read("pids")) {
		pid, _ := strconv.Atoi(field)
		pids = append(pids, pid)
	}
	return pids
}

func (s *scene) awaitEnd(pids ...int) {
	s.t.Helper()
	kerneltest.Eventually(s.t, "the mount's processes end", func() bool {
		return !slices.ContainsFunc(pids, func(pid int) bool {
			status, err := (&process.Process{Pid: int32(pid)}).Status()
			return err == nil && status[0] != process.Zombie
		})
	})
}

type text struct {
	t    *testing.T
	text string
}

func (x text) has(parts ...string) text {
	x.t.Helper()
	for _, part := range parts {
		if !strings.Contains(x.text, part) {
			x.t.Errorf("no %q in:\n%.2000s", part, x.text)
		}
	}
	return x
}

func (x text) lacks(parts ...string) text {
	x.t.Helper()
	for _, part := range parts {
		if strings.Contains(x.text, part) {
			x.t.Errorf("%q is in:\n%.2000s", part, x.text)
		}
	}
	return x
}

func (x text) waitingID() string {
	x.t.Helper()
	found := regexp.MustCompile("APPROVAL_REQUIRED.*`kerneltap approve (\\w+)`").FindStringSubmatch(x.text)
	if found == nil {
		x.t.Fatalf("no approval is awaited: %s", x.text)
	}
	return found[1]
}
