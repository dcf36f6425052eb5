package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// output is a stream that can be read while a command writes it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// command is a kerneltap command that a user started.
type command struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr output
}

func startCommand(t *testing.T, sb *kerneltest.Sandbox, arguments ...string) *command {
	t.Helper()
	c := &command{Cmd: sb.Command(kerneltest.Binary(t), arguments...), t: t}
	return c.start()
}

func (c *command) start() *command {
	c.t.Helper()
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	must(c.t, c.Start())
	c.t.Cleanup(func() {
		_ = c.Process.Kill()
		_ = c.Wait()
	})
	return c
}

func runCommand(t *testing.T, sb *kerneltest.Sandbox, status int, arguments ...string) *command {
	t.Helper()
	return startCommand(t, sb, arguments...).exits(status)
}

func (c *command) exits(status int) *command {
	c.t.Helper()
	defer time.AfterFunc(time.Minute, func() { _ = c.Process.Kill() }).Stop()
	_ = c.Wait()
	if got := c.ProcessState.ExitCode(); got != status {
		c.t.Fatalf("%v exited with %d, want %d:\n%s%s", c.Args[1:], got, status, &c.stdout, &c.stderr)
	}
	return c
}

func (c *command) awaitPrinted(part string) {
	c.t.Helper()
	kerneltest.Eventually(c.t, part, func() bool { return strings.Contains(c.stdout.String()+c.stderr.String(), part) })
}

func (c *command) decode(out any) {
	c.t.Helper()
	must(c.t, json.Unmarshal([]byte(c.stdout.String()), out))
}
