// Package tooltest calls tools through the real pipeline, on fake kernels.
package tooltest

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

// Args is a call's arguments. They go through JSON, as a client's do.
type Args = map[string]any

// Server is a registry in an empty workspace, with one client.
type Server struct {
	*tool.Session
	Kernel *fakekernel.Fake // of a.ipynb
	Other  *fakekernel.Fake // of b.ipynb, if there are two
	// Config starts as the default settings. A change holds from the next call.
	Config settings.Settings
	Caller tool.Caller
	Queue  *approvals.Queue
	Log    []calllog.Entry
	// Presence is what the servers say of a.ipynb.
	Presence lab.Presence
	// AfterFind, if set, stands for what happens just after they were asked.
	AfterFind func()

	t testing.TB
}

// Options configures a Server.
type Options struct {
	tool.Options
	Tools   []*tool.Tool
	Kernels int // 1 by default, or 2; -1 for none
	// Kernel can make the first a remote one, or an editor's.
	Kernel fakekernel.Options
}

// New returns a Server, which is not for concurrent use.
func New(t testing.TB, options Options) *Server {
	t.Helper()
	empty := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(empty, nil, 0o600))
	config, err := settings.Load(settings.Options{Workspace: t.TempDir(), ConfigFile: empty})
	must(t, err)
	s := &Server{Config: config, Caller: tool.Caller{Client: "test"}, Queue: approvals.In(t.TempDir()), t: t}
	first := options.Kernel
	first.ID, first.Notebook = "kernel-a", cmp.Or(first.Notebook, filepath.Join(config.Workspace, "a.ipynb"))
	s.Kernel = fakekernel.New(t, first)
	fakes := []*fakekernel.Fake{s.Kernel}
	switch options.Kernels {
	case -1:
		fakes = nil
	case 2:
		s.Other = fakekernel.New(t, fakekernel.Options{ID: "kernel-b", Notebook: filepath.Join(config.Workspace, "b.ipynb")})
		fakes = append(fakes, s.Other)
	}
	registry, err := tool.NewRegistry(options.Tools, tool.Dependencies{
		Settings:  func() settings.Settings { return s.Config },
		Targets:   fakekernel.Set(t, config.Workspace, fakes...),
		Tabs:      tabs{s},
		Approvals: func() (*approvals.Queue, error) { return s.Queue, nil },
		Log:       func(entry calllog.Entry) error { s.Log = append(s.Log, entry); return nil },
	}, options.Options)
	must(t, err)
	t.Cleanup(registry.Close)
	s.Session = registry.NewSession()
	return s
}

// For returns a Server of these tools, on which nothing that runs asks.
func For(t testing.TB, tools ...*tool.Tool) *Server {
	t.Helper()
	return New(t, Options{Tools: tools, Options: tool.Options{Execute: policy.Allow}})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WriteFile puts a file in the workspace.
func (s *Server) WriteFile(name, content string) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.Config.Workspace, name), []byte(content), 0o600))
}

// Call calls a tool as Caller.
func (s *Server) Call(t *tool.Tool, arguments Args) Reply {
	s.t.Helper()
	var decoded any
	must(s.t, json.Unmarshal([]byte(tool.JSON(arguments)), &decoded))
	return Reply{s.CallAs(s.t.Context(), s.Caller, t, decoded), s.t}
}

// Waiting returns the id of the one request that waits.
func (s *Server) Waiting() string {
	s.t.Helper()
	waiting := s.Queue.Waiting()
	if len(waiting) != 1 {
		s.t.Fatalf("%d requests wait, want 1", len(waiting))
	}
	return waiting[0].ID
}

// Reply is a Result that can be checked.
type Reply struct {
	tool.Result
	t testing.TB
}

// Has requires that the call succeeded, with these parts in its text.
func (r Reply) Has(parts ...string) Reply {
	r.t.Helper()
	return r.Fails("", parts...)
}

// Fails requires that the call failed with this code, and these parts in its text.
func (r Reply) Fails(code fault.Code, parts ...string) Reply {
	r.t.Helper()
	if got := cmp.Or(r.Err, &fault.Error{}).Code; got != code {
		r.t.Fatalf("the error is %q, want %q:\n%s", got, code, r.Text)
	}
	for _, part := range parts {
		if !strings.Contains(r.ModelText(), part) {
			r.t.Errorf("no %q in:\n%s", part, r.ModelText())
		}
	}
	return r
}

// Lacks requires that these parts are in neither the text nor the JSON.
func (r Reply) Lacks(parts ...string) Reply {
	r.t.Helper()
	for _, part := range parts {
		if all := r.ModelText() + "\n" + tool.JSON(r.Envelope()); strings.Contains(all, part) {
			r.t.Errorf("%q is in:\n%s", part, all)
		}
	}
	return r
}
