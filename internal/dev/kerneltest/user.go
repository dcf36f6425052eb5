package kerneltest

import (
	_ "embed"
	"encoding/json"
	"io"
	"os"
	"sync"
	"testing"
	"time"
)

//go:embed user.py
var userSource string

// Message is a message that the user's client received.
type Message struct {
	Type           string
	ParentID       string
	ParentType     string
	ParentUsername string
	Content        map[string]any
}

// Text returns a string field of the content, or "" if there is none.
func (m Message) Text(field string) string {
	text, _ := m.Content[field].(string)
	return text
}

// event is one line from user.py: a message on a channel, or a command's outcome.
type event struct {
	Channel string
	Message Message
	Answer  json.RawMessage
	Failure string
}

type arguments map[string]any

// user talks to a running user.py.
type user struct {
	t        testing.TB
	commands io.Writer
	outcomes chan event
	process  *process
	asking   sync.Mutex

	mu       sync.Mutex
	received map[string][]Message // by channel
}

func (sb *Sandbox) startUser(t testing.TB, env Env) *user {
	t.Helper()
	// -I keeps a test's files in the workspace from shadowing the driver's imports.
	cmd := sb.Command(env.Python, "-I", "-c", userSource)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, childStdout, err := os.Pipe()
	must(t, err)
	cmd.Stdout = childStdout

	u := &user{t: t, commands: stdin, outcomes: make(chan event, 1), received: map[string][]Message{}}
	u.process = sb.start(t, "the user's client and kernel", cmd, stdin.Close)
	must(t, childStdout.Close())
	go u.read(stdout)
	return u
}

func (u *user) read(stdout io.ReadCloser) {
	defer close(u.outcomes)
	defer func() { _ = stdout.Close() }()
	for decoder := json.NewDecoder(stdout); ; {
		var e event
		if decoder.Decode(&e) != nil {
			return
		}
		if e.Channel == "" {
			u.outcomes <- e
			continue
		}
		u.mu.Lock()
		u.received[e.Channel] = append(u.received[e.Channel], e.Message)
		u.mu.Unlock()
	}
}

// ask runs one command and decodes its answer into answer, unless that is nil.
func (u *user) ask(name string, args arguments, answer any) {
	u.t.Helper()
	u.asking.Lock()
	defer u.asking.Unlock()
	must(u.t, json.NewEncoder(u.commands).Encode(arguments{"name": name, "args": args}))
	select {
	case outcome, open := <-u.outcomes:
		switch {
		case !open:
			u.t.Fatalf("the user's client ended during %s", name)
		case outcome.Failure != "":
			u.t.Fatalf("the user's %s failed: %s", name, outcome.Failure)
		case answer != nil:
			must(u.t, json.Unmarshal(outcome.Answer, answer))
		}
	case <-time.After(patience):
		u.t.Fatalf("the user's %s took more than %v", name, patience)
	}
}

// messages returns what has come on a channel so far. Callers must not change it.
func (u *user) messages(channel string) []Message {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.received[channel]
}

func (u *user) waitFor(what string, done func() bool) {
	u.t.Helper()
	Eventually(u.t, what, func() bool { return done() || u.process.hasExited() })
	if u.process.hasExited() {
		u.t.Fatalf("the user's client ended before %s", what)
	}
}
