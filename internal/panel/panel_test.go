package panel

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const token = "the-token"

func newPanel(t *testing.T) *Panel {
	t.Helper()
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	t.Setenv("JUPYTER_RUNTIME_DIR", t.TempDir())
	p, err := New(settings.Fixed(settings.Settings{Workspace: t.TempDir()}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// ask sends "METHOD PATH" as the page does, but for what change does to it.
func ask(t *testing.T, p *Panel, line string, change func(*http.Request)) *httptest.ResponseRecorder {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(t.Context(), method, "http://127.0.0.1:8765"+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Origin", "http://127.0.0.1:8765")
	if change != nil {
		change(request)
	}
	response := httptest.NewRecorder()
	p.handler(token).ServeHTTP(response, request)
	return response
}

func withoutToken(r *http.Request) { r.Header.Del("Authorization") }

func queueOf(t *testing.T, p *Panel) *approvals.Queue {
	t.Helper()
	queue, err := p.registry.Approvals()
	if err != nil {
		t.Fatal(err)
	}
	return queue
}

func enqueue(t *testing.T, p *Panel, request approvals.Request) string {
	t.Helper()
	id, err := queueOf(t, p).Add(request)
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func TestEveryRouteIsGuarded(t *testing.T) {
	p := newPanel(t)
	id := enqueue(t, p, approvals.Request{Digest: "d"})
	for _, line := range []string{
		"GET /api/kernels", "POST /api/kernels/k/connect", "POST /api/kernels/k/disconnect", "GET /api/kernels/k/activity",
		"GET /api/kernels/k/variables", "GET /api/kernels/k/images", "GET /api/kernels/k/images/i", "GET /api/calls",
		"GET /api/kernels/k/check", "GET /api/kernels/k/saved",
		"GET /api/approvals", "POST /api/approvals/" + id + "/approve", "POST /api/approvals/" + id + "/deny", "POST /api/approvals/" + id + "/always",
	} {
		for name, c := range map[string]struct {
			change func(*http.Request)
			want   int
		}{
			"no token":       {withoutToken, 401},
			"another origin": {func(r *http.Request) { r.Header.Set("Origin", "http://127.0.0.1:8888") }, 403},
			"another host":   {func(r *http.Request) { r.Host = "example.test"; r.Header.Del("Origin") }, 403},
		} {
			if got := ask(t, p, line, c.change).Code; got != c.want {
				t.Errorf("%s with %s: status %d, want %d", line, name, got, c.want)
			}
		}
	}
	if got := ask(t, p, "GET /api/approvals/"+id+"/approve", nil).Code; got != http.StatusMethodNotAllowed {
		t.Errorf("approving by GET: status %d", got)
	}
	if len(queueOf(t, p).Waiting()) != 1 {
		t.Error("a refused request decided an approval")
	}
}

func TestPageIsServedUnderItsPolicy(t *testing.T) {
	p := newPanel(t)
	for path, mime := range map[string]string{"/": "text/html", "/main.js": "text/javascript", "/base.css": "text/css"} {
		response := ask(t, p, "GET "+path, withoutToken)
		header := response.Header()
		if response.Code != 200 || !strings.HasPrefix(header.Get("Content-Type"), mime) || header.Get("Set-Cookie") != "" ||
			!strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'none'") || header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s: status %d, %v", path, response.Code, header)
		}
	}
}

func TestPageMakesNoMarkupAndNamesNoHost(t *testing.T) {
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|eval\(|window\.open|document\.cookie|https?://`)
	names, _ := fs.Glob(page, "page/*")
	if len(names) == 0 {
		t.Fatal("no file is embedded")
	}
	for _, name := range names {
		source, _ := page.ReadFile(name)
		if found := forbidden.Find(source); found != nil {
			t.Errorf("%s has %s", name, found)
		}
	}
}

func TestARequestIsShownWholeAndDecidedOnce(t *testing.T) {
	p := newPanel(t)
	for verb, want := range map[string]approvals.State{"approve": approvals.Approved, "deny": approvals.Denied} {
		request := approvals.Request{Action: "run this code", Code: "a\u202eb", Notebook: "n\u202e.ipynb", Digest: "digest-of-" + verb}
		id := enqueue(t, p, request)
		shown := ask(t, p, "GET /api/approvals", nil).Body.String()
		if !strings.Contains(shown, `a<\\u202e>b`) || strings.Contains(shown, "\u202e") || strings.Contains(shown, request.Digest) {
			t.Errorf("shown as %s", shown)
		}
		line := "POST /api/approvals/" + id + "/" + verb
		if first, second := ask(t, p, line, nil).Code, ask(t, p, line, nil).Code; first != 200 || second != 404 {
			t.Errorf("%s twice: statuses %d and %d", verb, first, second)
		}
		if state := queueOf(t, p).Use(request); state != want {
			t.Errorf("after %s the request is %s", verb, state)
		}
	}
}

func TestAStandingApprovalIsShownAndWithdrawn(t *testing.T) {
	p := newPanel(t)
	id := enqueue(t, p, approvals.Request{Tool: "execute_code", Digest: "d", StandingDigest: "s"})
	for _, step := range [][2]string{
		{"GET /api/approvals", `"always":"Allow execute_code until`},
		{"POST /api/approvals/" + id + "/always", "approved"},
		{"GET /api/approvals", `"approvals":[],"standing":[{"id":"` + id},
		{"POST /api/approvals/" + id + "/deny", "denied"},
		{"GET /api/approvals", `"standing":[]`},
	} {
		if shown := ask(t, p, step[0], nil).Body.String(); !strings.Contains(shown, step[1]) {
			t.Errorf("%s: %s", step[0], shown)
		}
	}
}

func TestCallsComeNewestFirst(t *testing.T) {
	p := newPanel(t)
	for _, tool := range []string{"older", "newer"} {
		if err := p.log.Add(calllog.Entry{Tool: tool}); err != nil {
			t.Fatal(err)
		}
	}
	if shown := ask(t, p, "GET /api/calls", nil).Body.String(); !regexp.MustCompile(`newer.*older`).MatchString(shown) {
		t.Errorf("shown as %s", shown)
	}
}
