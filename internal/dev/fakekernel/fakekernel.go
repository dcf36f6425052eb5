// Package fakekernel gives tests a real kernel.Kernel whose Backend needs no process or socket.
package fakekernel

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Options describes a Fake. All of it is optional.
type Options struct {
	ID       string
	Notebook string // absolute, or as it is to be shown
	Server   string // a URL makes it a remote kernel
	Language string // "python" if empty
	// NoServer makes it an editor's kernel, which no Jupyter Server lists.
	NoServer bool
}

// Fake is a kernel that gives the answers in its fields, whatever the request. Set them between calls.
type Fake struct {
	Kernel *kernel.Kernel

	Listing     inspect.Listing
	Value       inspect.Value
	Stack       inspect.Stack
	Environment inspect.Environment
	Past        inspect.History
	Drawing     capture.Image
	Held        []kernel.Held
	Ledger      statecheck.Kernel
	Saved       []byte // the notebook's file
	SavedAt     time.Time
	// Answers has the probe's JSON for the operations that have no field here.
	Answers map[inspect.Operation]string
	// Err, if set, is the answer to every request.
	Err error
	// OnRun says what the agent's code does. By default it prints nothing.
	OnRun  func(code string) Cell
	Report execute.Report // of each such run
	// OnCopy says what code does in a copy. It must be set before any is run there.
	OnCopy func(fork.Request) (fork.Outcome, error)

	info   catalog.KernelInfo
	events kernelproto.Options

	mu         sync.Mutex
	restarts   int
	count      int
	messages   int
	running    *kernelproto.Header // the request of the unfinished cell
	ran        []string
	interrupts int
}

// Cell is a run and what it shows.
type Cell struct {
	Code, Output, Result             string
	ErrorName, ErrorValue, Traceback string
	PNG                              []byte
	// Running leaves it unfinished, until an interrupt, a restart or the user's next cell.
	Running bool
}

// New returns an idle kernel that has run nothing.
func New(t testing.TB, options Options) *Fake {
	t.Helper()
	id := cmp.Or(options.ID, "fake0001")
	file := filepath.Join(t.TempDir(), "kernel-"+id+".json")
	f := &Fake{SavedAt: time.Now(), info: catalog.KernelInfo{
		Kernel: discovery.Kernel{ID: id, ConnectionFile: file, Notebook: options.Notebook, Language: cmp.Or(options.Language, "python"), Running: true},
		Entry:  choices.In(t.TempDir()).Of(file), Choice: choices.Connected, Server: options.Server,
	}}
	if !options.NoServer {
		f.info.ServerState = string(kernelproto.Idle)
	}
	f.Kernel = kernel.New(f.info, kernel.Options{}, func(_ *kernel.Kernel, events kernelproto.Options) kernel.Backend {
		f.events = events
		return backend{f: f}
	})
	t.Cleanup(f.Kernel.Close)
	f.welcome()
	return f
}

// Set returns a Set whose targets are the fakes, and no other kernel.
func Set(t testing.TB, workspaceDir string, fakes ...*Fake) *targets.Set {
	t.Helper()
	set := targets.NewSet(targets.Options{
		Workspace: catalog.Workspace(workspaceDir), Finder: discovery.NewFinder([]string{t.TempDir()}),
		List: func(context.Context) (all []catalog.KernelInfo) {
			for _, f := range fakes {
				info := f.info
				info.Choice = cmp.Or(info.Entry.Choice(), info.Choice)
				all = append(all, info)
			}
			return all
		},
		Attach: func(info catalog.KernelInfo, options kernel.Options) *kernel.Kernel {
			f := fakes[slices.IndexFunc(fakes, func(f *Fake) bool { return f.info.ConnectionFile == info.ConnectionFile })]
			f.Kernel.Configure(options.Workspace, options.Probe)
			return f.Kernel
		},
	})
	t.Cleanup(set.Close)
	set.List(t.Context())
	return set
}

// RunCell publishes the messages of a cell that the user runs.
func (f *Fake) RunCell(cell Cell) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.finish(Cell{})
	f.count++
	f.start("user", cell)
}

// Ran returns the code that the agent has run, oldest first.
func (f *Fake) Ran() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.ran)
}

// Interrupts counts the interrupts that were sent.
func (f *Fake) Interrupts() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.interrupts
}

// Restart brings the kernel back as a new process. The answers in its fields stay.
func (f *Fake) Restart() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.restarts, f.count, f.running = f.restarts+1, 0, nil
	f.events.OnDisconnect()
	f.events.OnRestart()
	f.welcome()
}

// Reconnect replaces the connection by one on which the kernel has said nothing yet.
func (f *Fake) Reconnect() { f.events.OnDisconnect() }

func (f *Fake) welcome() {
	header := kernelproto.Header{ID: fmt.Sprint("welcome-", f.restarts), Type: "iopub_welcome", Session: fmt.Sprint("session-", f.restarts)}
	f.events.OnMessage(&kernelproto.Message{Channel: kernelproto.IOPub, Header: header, Content: []byte("{}"), Received: time.Now()})
}

// Disconnect stores the choice that `kerneltap disconnect` does.
func (f *Fake) Disconnect() error { return f.info.Entry.Choose(choices.Disconnected) }

type object = map[string]any

// start, finish and publish need the lock.
func (f *Fake) start(username string, cell Cell) {
	f.running = &kernelproto.Header{ID: fmt.Sprint(f.info.ID, "-request-", f.messages, "-shell"), Type: "execute_request", Username: username}
	f.publish("status", object{"execution_state": "busy"})
	f.publish("execute_input", object{"code": cell.Code, "execution_count": f.count})
	if cell.Output != "" {
		f.publish("stream", object{"name": "stdout", "text": cell.Output})
	}
	if cell.PNG != nil {
		f.publish("display_data", object{"data": object{"image/png": cell.PNG}})
	}
	if !cell.Running {
		f.finish(cell)
	}
}

func (f *Fake) finish(cell Cell) {
	if f.running == nil {
		return
	}
	if cell.Result != "" {
		f.publish("execute_result", object{"data": object{"text/plain": cell.Result}, "execution_count": f.count})
	}
	if cell.ErrorName != "" {
		f.publish("error", object{"ename": cell.ErrorName, "evalue": cell.ErrorValue, "traceback": strings.Split(cell.Traceback, "\n")})
	}
	f.publish("status", object{"execution_state": "idle"})
	f.running = nil
}

func (f *Fake) publish(kind string, content object) {
	encoded, _ := json.Marshal(content, jsontext.AllowInvalidUTF8(true)) // strings, numbers and bytes
	f.messages++
	now := time.Now()
	f.events.OnMessage(&kernelproto.Message{
		Channel: kernelproto.IOPub, Parent: *f.running, Content: encoded, Received: now,
		Header: kernelproto.Header{ID: fmt.Sprint(f.info.ID, "-", f.messages), Type: kind, Session: fmt.Sprint("session-", f.restarts), Date: now},
	})
}
