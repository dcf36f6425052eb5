package labtest

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

//go:embed browser.py
var browserScript string

// Browser is a headless Chromium that reaches only 127.0.0.1. It obeys one command at a time, from any goroutine.
type Browser struct {
	mu       sync.Mutex
	commands io.Writer
	answers  *json.Decoder
}

// StartBrowser starts a Browser that ends with the test.
func StartBrowser(t testing.TB, sb *kerneltest.Sandbox) *Browser {
	t.Helper()
	kerneltest.RequireFull(t)
	chromium := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
	cmd := sb.Command(kerneltest.Current(t).Python, "-c", browserScript, chromium)
	var log bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &log, 5*time.Second
	commands, err := cmd.StdinPipe()
	must(t, err)
	answers, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = commands.Close()
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		if _ = cmd.Wait(); t.Failed() && log.Len() > 0 {
			t.Logf("errors in the browser:\n%.4000s", &log)
		}
	})
	return &Browser{commands: commands, answers: json.NewDecoder(answers)}
}

func (b *Browser) do(page int, result any, name string, args ...any) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := json.NewEncoder(b.commands).Encode(map[string]any{"page": page, "name": name, "args": append([]any{}, args...)}); err != nil {
		return err
	}
	var answer struct {
		Value   json.RawMessage
		Failure string
	}
	switch err := b.answers.Decode(&answer); {
	case err != nil:
		return err
	case answer.Failure != "":
		return errors.New(answer.Failure)
	case result == nil:
		return nil
	}
	return json.Unmarshal(answer.Value, result)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
