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

//go:embed person.py
var personSource string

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

// event is one line from person.py: a message on a channel, or a command's outcome.
type event struct {
	Channel string
	Message Message
	Answer  json.RawMessage
	Failure string
}

type arguments map[string]any

// person talks to a running person.py.
type person struct {
	t        testing.TB
	commands io.Writer
	outcomes chan event
	process  *process
	asking   sync.Mutex

	mu       sync.Mutex
	received map[string][]Message // by channel
}

func (sb *Sandbox) startPerson(t testing.TB, env Env) *person {
	t.Helper()
	// -I keeps a test's files in the workspace from shadowing the driver's imports.
	cmd := sb.Command(env.Python, "-I", "-c", personSource)
	stdin, err := cmd.StdinPipe()
	must(t, err)
	stdout, childStdout, err := os.Pipe()
	must(t, err)
	cmd.Stdout = childStdout

	p := &person{t: t, commands: stdin, outcomes: make(chan event, 1), received: map[string][]Message{}}
	p.process = sb.start(t, "the user's client and kernel", cmd, stdin.Close)
	must(t, childStdout.Close())
	go p.read(stdout)
	return p
}

func (p *person) read(stdout io.ReadCloser) {
	defer close(p.outcomes)
	defer func() { _ = stdout.Close() }()
	for decoder := json.NewDecoder(stdout); ; {
		var e event
		if decoder.Decode(&e) != nil {
			return
		}
		if e.Channel == "" {
			p.outcomes <- e
			continue
		}
		p.mu.Lock()
		p.received[e.Channel] = append(p.received[e.Channel], e.Message)
		p.mu.Unlock()
	}
}

// ask runs one command and decodes its answer into answer, unless that is nil.
func (p *person) ask(name string, args arguments, answer any) {
	p.t.Helper()
	p.asking.Lock()
	defer p.asking.Unlock()
	must(p.t, json.NewEncoder(p.commands).Encode(arguments{"name": name, "args": args}))
	select {
	case outcome, open := <-p.outcomes:
		switch {
		case !open:
			p.t.Fatalf("the user's client ended during %s", name)
		case outcome.Failure != "":
			p.t.Fatalf("the user's %s failed: %s", name, outcome.Failure)
		case answer != nil:
			must(p.t, json.Unmarshal(outcome.Answer, answer))
		}
	case <-time.After(patience):
		p.t.Fatalf("the user's %s took more than %v", name, patience)
	}
}

// messages returns what has come on a channel so far. Callers must not change it.
func (p *person) messages(channel string) []Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.received[channel]
}

func (p *person) waitFor(what string, done func() bool) {
	p.t.Helper()
	Eventually(p.t, what, func() bool { return done() || p.process.hasExited() })
	if p.process.hasExited() {
		p.t.Fatalf("the user's client ended before %s", what)
	}
}
