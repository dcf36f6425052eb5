// Package e2e tests the built command as hosts and people use it.
package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"image"
	_ "image/jpeg"
	_ "image/png"
	"io"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

type args = map[string]any

// agent is a `kerneltap mcp` process, spoken to in plain JSON-RPC. It checks on every
// reply what must hold for all of them.
type agent struct {
	t           *testing.T
	cmd         *exec.Cmd
	stdin       io.WriteCloser
	initialized json.RawMessage
	ended       chan struct{}

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan response
}

type response struct {
	JSONRPC       string
	ID            int
	Result, Error json.RawMessage
}

type reply struct {
	t        *testing.T
	text     string
	pictures []image.Image
	isError  bool
}

func startAgent(t *testing.T, sb *kerneltest.Sandbox, flags ...string) *agent {
	t.Helper()
	return startAgentCommand(t, sb.Command(kerneltest.Binary(t), append([]string{"mcp"}, flags...)...))
}

func startAgentCommand(t *testing.T, cmd *exec.Cmd) *agent {
	t.Helper()
	return startClient(t, cmd, "test")
}

func startClient(t *testing.T, cmd *exec.Cmd, name string) *agent {
	t.Helper()
	a := &agent{t: t, cmd: cmd, ended: make(chan struct{}), waiting: map[int]chan response{}}
	if cmd.Stderr == nil {
		cmd.Stderr = t.Output()
	}
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	a.stdin, err = cmd.StdinPipe()
	must(t, err)
	must(t, cmd.Start())
	go a.read(stdout)
	t.Cleanup(a.stop)
	a.initialized = a.request("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": name, "version": "0"}})
	a.send(args{"method": "notifications/initialized"})
	return a
}

func (a *agent) read(stdout io.Reader) {
	defer close(a.ended)
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var r response
		if json.Unmarshal(lines.Bytes(), &r) != nil || r.JSONRPC != "2.0" || !utf8.Valid(lines.Bytes()) {
			a.t.Errorf("stdout carried something other than the protocol: %.200q", lines.Bytes())
		}
		a.mu.Lock()
		if waiter := a.waiting[r.ID]; waiter != nil {
			waiter <- r
		}
		a.mu.Unlock()
	}
	_ = a.cmd.Wait()
}

// stop closes stdin, which must be enough to end the server.
func (a *agent) stop() {
	_ = a.stdin.Close()
	select {
	case <-a.ended:
	case <-time.After(time.Minute):
		a.t.Error("the server outlived its stdin")
		_ = a.cmd.Process.Kill()
		<-a.ended
	}
}

func (a *agent) send(message args) {
	a.t.Helper()
	message["jsonrpc"] = "2.0"
	a.mu.Lock()
	defer a.mu.Unlock()
	must(a.t, json.NewEncoder(a.stdin).Encode(message))
}

func (a *agent) begin(method string, params any) (id int, answer <-chan response) {
	a.t.Helper()
	waiter := make(chan response, 1)
	a.mu.Lock()
	a.lastID++
	id = a.lastID
	a.waiting[id] = waiter
	a.mu.Unlock()
	a.send(args{"id": id, "method": method, "params": params})
	return id, waiter
}

func (a *agent) await(answer <-chan response) json.RawMessage {
	a.t.Helper()
	select {
	case r := <-answer:
		if r.Error != nil {
			a.t.Fatalf("protocol error: %s", r.Error)
		}
		return r.Result
	case <-a.ended:
		a.t.Fatal("the server ended")
	case <-time.After(time.Minute):
		a.t.Fatal("the server did not answer")
	}
	return nil
}

func (a *agent) request(method string, params any) json.RawMessage {
	a.t.Helper()
	_, answer := a.begin(method, params)
	return a.await(answer)
}

func (a *agent) call(tool string, arguments args) reply {
	a.t.Helper()
	return a.parse(a.request("tools/call", args{"name": tool, "arguments": arguments}))
}

// until repeats a call until its text has part. A user's cell can end before its output reaches us.
func (a *agent) until(part, tool string, arguments args) reply {
	a.t.Helper()
	return a.untilMatch(regexp.MustCompile(regexp.QuoteMeta(part)), tool, arguments)
}

func (a *agent) untilMatch(pattern *regexp.Regexp, tool string, arguments args) (r reply) {
	a.t.Helper()
	defer func() {
		if !pattern.MatchString(r.text) {
			a.t.Logf("last reply:\n%s", r.text)
		}
	}()
	kerneltest.Eventually(a.t, pattern.String(), func() bool {
		r = a.call(tool, arguments)
		return pattern.MatchString(r.text)
	})
	return r
}

// run runs a user's cell, and waits until the server has heard all of it.
func (a *agent) run(kernel *kerneltest.Kernel, code string) {
	a.t.Helper()
	count := kernel.Run(code).Count
	ended := regexp.MustCompile(`In\[` + strconv.Itoa(count) + `\] by person, (ok|error) in [^,]*\n`)
	a.untilMatch(ended, "get_activity", args{"kernel": kernel.ID, "limit": 1})
}

func (a *agent) parse(raw json.RawMessage) reply {
	a.t.Helper()
	var result struct {
		Content []struct {
			Type, Text, MimeType string
			Data                 []byte
		}
		IsError           bool
		StructuredContent any
	}
	must(a.t, json.Unmarshal(raw, &result))
	r := reply{t: a.t, text: result.Content[0].Text, isError: result.IsError}
	if utf8.RuneCountInString(r.text) > 16_000 || strings.ContainsAny(r.text, "\x1b\r\x00") || result.StructuredContent != nil {
		a.t.Errorf("the reply is too long, structured, or has control characters: %.500q", raw)
	}
	for _, block := range result.Content[1:] {
		picture, format, err := image.Decode(bytes.NewReader(block.Data))
		must(a.t, err)
		if size := picture.Bounds().Size(); block.MimeType != "image/"+format || max(size.X, size.Y) > 1568 || len(block.Data) > 750_000 {
			a.t.Errorf("a %s of %v and %d bytes was sent as %s", format, size, len(block.Data), block.MimeType)
		}
		r.pictures = append(r.pictures, picture)
	}
	return r
}

// body is the text after the targets line.
func (r reply) body() string {
	r.t.Helper()
	first, rest, _ := strings.Cut(r.text, "\n")
	if !strings.HasPrefix(first, "targets: [") {
		r.t.Errorf("no targets line in:\n%s", r.text)
	}
	return rest
}

func (r reply) is(body string) reply {
	r.t.Helper()
	if r.isError || r.body() != body {
		r.t.Errorf("got:\n%s\nwant:\n%s", r.text, body)
	}
	return r
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	requireParts(r.t, r.text, parts...)
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.text, part) {
			r.t.Errorf("%q is in:\n%s", part, r.text)
		}
	}
	return r
}

func (r reply) succeeds() reply {
	r.t.Helper()
	if r.isError {
		r.t.Errorf("failed: %s", r.text)
	}
	return r
}

func (r reply) fails(code string) reply {
	r.t.Helper()
	if !r.isError || !strings.HasPrefix(r.body(), code+": ") {
		r.t.Errorf("want the error %s, got:\n%s", code, r.text)
	}
	return r
}

// find returns the first group of pattern's first match.
func (r reply) find(pattern string) string {
	r.t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(r.text)
	if match == nil {
		r.t.Fatalf("no %s in:\n%s", pattern, r.text)
	}
	return match[1]
}
