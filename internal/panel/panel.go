// Package panel serves the page on which a user watches their kernels and answers agents.
// Its routes are for that page alone, and may change in any release.
package panel

import (
	"context"
	"embed"
	"io/fs"
	"net"
	"net/http"
	"path"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/localhttp"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
)

//go:embed page
var page embed.FS

// Trusted Types make the browser refuse innerHTML and its kin, so no slip in the page can turn text into markup.
// Images are data URLs only: an SVG in a blob would have this origin if it were opened in a tab.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// The system's own table may be wrong, as Windows' often is for scripts.
var pageTypes = map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

// Panel is the page's server.
type Panel struct {
	registry *tool.Registry
	log      *calllog.Log
	kernels  *kernelList
	// inspecting is shared by reads of kernels and held alone by a choice,
	// so that no read puts back the probe that a disconnect has just removed.
	inspecting sync.RWMutex
}

// New returns a Panel that has touched no kernel yet. Close it when done.
func New(current func() settings.Settings) (*Panel, error) {
	log, err := calllog.Open()
	if err != nil {
		return nil, err
	}
	// Unasked, the panel attaches to no more kernels than an agent would.
	registry, err := builtin.NewRegistry(current, catalog.WorkspaceOf(current()), tool.Options{Audience: tool.User})
	if err != nil {
		return nil, err
	}
	return &Panel{registry: registry, log: log, kernels: newKernelList(registry.Targets)}, nil
}

// Close detaches from kernels.
func (p *Panel) Close() {
	p.registry.Close()
}

// Serve answers those who have token, and attaches to the workspace's kernels, until ctx ends.
func (p *Panel) Serve(ctx context.Context, listener net.Listener, token string) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watching.Go(func() { p.registry.Targets.Watch(ctx) })
	return localhttp.Serve(ctx, listener, p.handler(token))
}

func (p *Panel) handler(token string) http.Handler {
	api := http.NewServeMux()
	api.Handle("GET /api/kernels", route(p.listKernels))
	api.Handle("POST /api/kernels/{kernel}/connect", p.choose(choices.Connected))
	api.Handle("POST /api/kernels/{kernel}/disconnect", p.choose(choices.Disconnected))
	api.Handle("GET /api/kernels/{kernel}/activity", route(p.activity))
	api.Handle("GET /api/kernels/{kernel}/variables", route(p.variables))
	api.Handle("GET /api/kernels/{kernel}/check", route(p.check))
	api.Handle("GET /api/kernels/{kernel}/saved", route(p.saved))
	api.Handle("GET /api/kernels/{kernel}/images", route(p.images))
	api.HandleFunc("GET /api/kernels/{kernel}/images/{image}", p.original)
	api.Handle("GET /api/calls", route(p.calls))
	api.Handle("GET /api/approvals", route(p.waiting))
	api.Handle("POST /api/approvals/{id}/approve", p.decide((*approvals.Queue).Approve, approvals.Approved))
	api.Handle("POST /api/approvals/{id}/always", p.decide((*approvals.Queue).ApproveAlways, approvals.Approved))
	api.Handle("POST /api/approvals/{id}/deny", p.decide((*approvals.Queue).Deny, approvals.Denied))

	const maxBody = 0 // no route takes one
	all := http.NewServeMux()
	all.Handle("/api/", localhttp.Guard(token, maxBody, api))
	all.Handle("/", localhttp.CheckOrigin(pageFiles()))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		all.ServeHTTP(w, r)
	})
}

// pageFiles hold nothing of the user's, so they need no token.
func pageFiles() http.Handler {
	files, _ := fs.Sub(page, "page") // the name is valid
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mime, known := pageTypes[path.Ext(r.URL.Path)]; known {
			w.Header().Set("Content-Type", mime+"; charset=utf-8")
		}
		server.ServeHTTP(w, r)
	})
}

// route answers with a value as JSON.
type route func(*http.Request) (any, error)

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	value, err := answer(r)
	if err != nil {
		writeError(w, err)
		return
	}
	writeJSON(w, http.StatusOK, value)
}

func writeError(w http.ResponseWriter, err error) {
	failure := fault.Of(err, fault.Unsupported)
	status := http.StatusConflict
	switch failure.Code {
	case fault.NotFound, fault.NoKernel:
		status = http.StatusNotFound
	case fault.InvalidInput:
		status = http.StatusBadRequest
	}
	writeJSON(w, status, failure)
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, value, tool.JSONOptions) // it fails only if the page has gone
}
