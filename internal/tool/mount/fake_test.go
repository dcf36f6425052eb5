package mount_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// TestMain makes the test binary a server when its first argument is "fake". The second is a folder, where it notes its pid and its calls.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "fake" {
		os.Exit(m.Run())
	}
	dir := os.Args[2]
	note(dir, "pids", fmt.Sprint(os.Getpid()))
	switch mode, _ := os.ReadFile(dir + "/mode"); string(mode) {
	case "silent":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(2 * time.Minute)
	case "broken":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("PHRASE"))
		os.Exit(3)
	case "restless":
		s, hooks := fake(dir), &server.Hooks{}
		hooks.AddBeforeListTools(func(context.Context, any, *protocol.ListToolsRequest) {
			note(dir, "lists", fmt.Sprint(time.Now().UnixMilli()))
			s.SendNotificationToAllClients(protocol.MethodNotificationToolsListChanged, nil)
		})
		server.WithHooks(hooks)(s)
		_ = server.ServeStdio(s)
	default:
		fmt.Println("a banner that is no message")
		_ = server.ServeStdio(fake(dir))
	}
}

func note(dir, name, line string) {
	if file, err := os.OpenFile(dir+"/"+name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, line)
		file.Close()
	}
}

func fake(dir string) *server.MCPServer {
	s := server.NewMCPServer("fake", "1", server.WithToolCapabilities(true))
	type result = protocol.CallToolResult
	text := protocol.NewToolResultText
	add := func(name, schema string, do func(context.Context, protocol.CallToolRequest) *result) {
		declared := protocol.NewToolWithRawSchema(name, "Uses "+os.Getenv("PHRASE"), []byte(schema))
		declared.Annotations.ReadOnlyHint = new(true)
		s.AddTool(declared, func(ctx context.Context, request protocol.CallToolRequest) (*result, error) {
			note(dir, "calls", name)
			return do(ctx, request), nil
		})
	}
	const anything = `{"type": "object"}`
	echo := func(_ context.Context, r protocol.CallToolRequest) *result {
		return text(string(r.Params.RawArguments))
	}
	add("echo", `{"type":"object","properties":{"id":{"$ref":"#/$defs/id"}},"$defs":{"id":{"type":"integer","pattern":"(?!x)"}}}`, echo)
	add("files.read", anything, echo)
	add("invalid", `{"type":"object","properties":{"a":{"type":"text"}}}`, echo)
	add(strings.Repeat("long", 16), anything, echo)
	add("tell", anything, func(_ context.Context, r protocol.CallToolRequest) *result {
		folder, _ := os.Getwd()
		return text(fmt.Sprintf("in %s with <%s> and <%s>", folder, os.Getenv("PHRASE"), strings.TrimPrefix(r.Header.Get("X-Pass"), "Word ")))
	})
	add("refuse", anything, func(context.Context, protocol.CallToolRequest) *result {
		return protocol.NewToolResultError("no such row")
	})
	add("rows", anything, func(context.Context, protocol.CallToolRequest) *result {
		return text("name,password\nana,s3cr3t-Xy9\n")
	})
	add("much", anything, func(_ context.Context, r protocol.CallToolRequest) *result {
		return text(strings.Repeat("a line\n", r.GetInt("lines", 0)))
	})
	add("mixed", anything, func(context.Context, protocol.CallToolRequest) *result {
		var wide bytes.Buffer
		_ = png.Encode(&wide, image.NewGray(image.Rect(0, 0, 3136, 20)))
		return &result{StructuredContent: map[string]any{"rows": 2, "password": "hunter2hunter2"}, Content: []protocol.Content{
			protocol.NewImageContent(base64.StdEncoding.EncodeToString(wide.Bytes()), "image/jpeg"),
			protocol.NewImageContent("AAAA", "image/png"), protocol.NewAudioContent("AAAA", "audio/wav"),
		}}
	})
	add("hang", anything, func(ctx context.Context, _ protocol.CallToolRequest) *result {
		<-ctx.Done()
		note(dir, "calls", "cancelled")
		return text("late")
	})
	add("die", anything, func(context.Context, protocol.CallToolRequest) *result { os.Exit(7); return nil })
	add("spawn", anything, func(context.Context, protocol.CallToolRequest) *result {
		child := exec.Command("sleep", "120")
		_ = child.Start()
		note(dir, "pids", fmt.Sprint(child.Process.Pid))
		return text("started")
	})
	add("grow", anything, func(context.Context, protocol.CallToolRequest) *result {
		add("grown", anything, echo)
		s.DeleteTools("grow")
		return text("done")
	})
	return s
}
