package kerneltest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Result is what the user sees of a finished cell.
type Result struct {
	Status     string // "ok", "error" or "aborted"
	Count      int
	Stdout     string
	Stderr     string
	Value      string // text/plain of the result
	ErrorName  string
	ErrorValue string
	Displays   []map[string]any // the MIME bundle of each display_data
	Payloads   []map[string]any
}

// Cell is a cell that the user has sent to the kernel.
type Cell struct {
	ID string // of the execute_request

	user        *user
	earlier     map[string]int // messages on each channel from before the cell, which need no search
	releaseFile string
	inputsGiven int
}

// Run runs a cell to its end.
func (k *Kernel) Run(code string) Result {
	k.t.Helper()
	return k.Start(code).Wait()
}

// MustRun is Run for a cell that has to succeed.
func (k *Kernel) MustRun(code string) Result {
	k.t.Helper()
	result := k.Run(code)
	if result.Status != "ok" {
		k.t.Fatalf("cell ended as %q: %s: %s\n%s", result.Status, result.ErrorName, result.ErrorValue, code)
	}
	return result
}

// Start sends a cell without waiting for it.
func (k *Kernel) Start(code string) *Cell {
	k.t.Helper()
	cell := &Cell{user: k.user, earlier: map[string]int{}}
	for _, channel := range []string{"iopub", "shell"} {
		cell.earlier[channel] = len(k.user.messages(channel))
	}
	k.user.ask("execute", arguments{"code": code}, &cell.ID)
	return cell
}

// Hold starts a cell that runs before, waits for Release, then runs after. It
// returns once the cell is waiting, and Messages has all that came before the cell.
// The wait takes two lines between the two parts, and adds no name and no output.
func (k *Kernel) Hold(before, after string) *Cell {
	k.t.Helper()
	dir, err := os.MkdirTemp(k.sandbox.root, "hold")
	must(k.t, err)
	held, release := filepath.Join(dir, "held"), filepath.Join(dir, "release")
	cell := k.Start(before + "\n" + fmt.Sprintf(holdCode(k.spec), held, release) + "\n" + after)
	cell.releaseFile = release
	cell.waitWhileRunning("the cell to reach its hold", func() bool { return exists(held) && len(cell.messages("iopub")) > 0 })
	return cell
}

// Release lets a cell from Hold go on.
func (c *Cell) Release() {
	c.user.t.Helper()
	must(c.user.t, os.WriteFile(c.releaseFile, nil, 0o600))
}

// WaitOutput waits until the cell has printed text, to stdout or stderr.
func (c *Cell) WaitOutput(text string) {
	c.user.t.Helper()
	c.waitWhileRunning(fmt.Sprintf("the cell to print %q", text), func() bool {
		result := c.result()
		return strings.Contains(result.Stdout, text) || strings.Contains(result.Stderr, text)
	})
}

// WaitInputRequest waits until the cell asks for input that it has not been given.
func (c *Cell) WaitInputRequest() {
	c.user.t.Helper()
	c.waitWhileRunning("the cell to ask for input", func() bool { return len(c.messages("stdin")) > c.inputsGiven })
}

// Input answers the cell's next request for input.
func (c *Cell) Input(text string) {
	c.user.t.Helper()
	c.WaitInputRequest()
	c.inputsGiven++
	c.user.ask("input", arguments{"text": text}, nil)
}

// Wait waits for both the cell's reply and its idle status.
func (c *Cell) Wait() Result {
	c.user.t.Helper()
	c.user.waitFor("the cell to finish", c.finished)
	return c.result()
}

func (c *Cell) waitWhileRunning(what string, done func() bool) {
	c.user.t.Helper()
	c.user.waitFor(what, func() bool { return done() || c.finished() })
	if !done() {
		c.user.t.Fatalf("waited for %s, but it finished: %+v", what, c.result())
	}
}

func (c *Cell) finished() bool {
	return len(c.messages("shell")) > 0 && slices.ContainsFunc(c.messages("iopub"), func(m Message) bool {
		return m.Type == "status" && m.Text("execution_state") == "idle"
	})
}

func (c *Cell) messages(channel string) []Message {
	var own []Message
	for _, m := range c.user.messages(channel)[c.earlier[channel]:] {
		if m.ParentID == c.ID {
			own = append(own, m)
		}
	}
	return own
}

func (c *Cell) result() Result {
	var result Result
	var stdout, stderr strings.Builder
	for _, m := range c.messages("iopub") {
		bundle, _ := m.Content["data"].(map[string]any)
		switch {
		case m.Type == "stream" && m.Text("name") == "stderr":
			stderr.WriteString(m.Text("text"))
		case m.Type == "stream":
			stdout.WriteString(m.Text("text"))
		case m.Type == "execute_result":
			result.Value, _ = bundle["text/plain"].(string)
		case m.Type == "display_data":
			result.Displays = append(result.Displays, bundle)
		}
	}
	result.Stdout, result.Stderr = stdout.String(), stderr.String()

	for _, reply := range c.messages("shell") {
		result.Status, result.ErrorName, result.ErrorValue = reply.Text("status"), reply.Text("ename"), reply.Text("evalue")
		count, _ := reply.Content["execution_count"].(float64)
		result.Count = int(count)
		payloads, _ := reply.Content["payload"].([]any)
		for _, payload := range payloads {
			fields, _ := payload.(map[string]any)
			result.Payloads = append(result.Payloads, fields)
		}
	}
	return result
}
