package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func startHTTPServer(t *testing.T, sb *kerneltest.Sandbox) (server *command, url, token string) {
	t.Helper()
	server = startCommand(t, sb, "mcp", "--http", "127.0.0.1:0")
	server.awaitPrinted("Bearer ")
	words := strings.Fields(server.stdout.String())
	return server, words[0], words[3]
}

// httpAgent is one client of `kerneltap mcp --http`.
type httpAgent struct {
	t      *testing.T
	url    string
	header http.Header
}

func (h httpAgent) post(body string, change func(*http.Request)) (status int, text string) {
	h.t.Helper()
	request, err := http.NewRequest(http.MethodPost, h.url, strings.NewReader(body))
	must(h.t, err)
	request.Header = h.header.Clone()
	change(request)
	response, err := http.DefaultClient.Do(request)
	must(h.t, err)
	defer response.Body.Close()
	if session := response.Header.Get("Mcp-Session-Id"); session != "" {
		h.header.Set("Mcp-Session-Id", session)
	}
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(bytes.TrimSpace(answer))
}

func (h httpAgent) request(method string, params args) string {
	h.t.Helper()
	body, _ := json.Marshal(args{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
	_, text := h.post(string(body), func(*http.Request) {})
	return text
}

func TestHTTP(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	_, url, token := startHTTPServer(t, sb)
	newClient := func(url string) httpAgent {
		return httpAgent{t, url, http.Header{
			"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		}}
	}

	var callers []func(tool string, arguments args) string
	for range 2 {
		client := newClient(url)
		client.request("initialize", args{"protocolVersion": "2025-06-18", "capabilities": args{}, "clientInfo": args{"name": "same", "version": "0"}})
		callers = append(callers, func(tool string, arguments args) string {
			return client.request("tools/call", args{"name": tool, "arguments": arguments})
		})
	}
	for _, sessionless := range [][2]string{{"one", ""}, {"two", ""}, {"two", "?client=other"}} {
		client := newClient(url + sessionless[1])
		client.header.Set("Mcp-Protocol-Version", "2026-07-28")
		client.header.Set("Mcp-Method", "tools/call")
		callers = append(callers, func(tool string, arguments args) string {
			client.header.Set("Mcp-Name", tool)
			return client.request("tools/call", args{"name": tool, "arguments": arguments, "_meta": args{
				"io.modelcontextprotocol/protocolVersion":    "2026-07-28",
				"io.modelcontextprotocol/clientCapabilities": args{},
				"io.modelcontextprotocol/clientInfo":         args{"name": sessionless[0], "version": "0"},
			}})
		})
	}
	requireParts(t, callers[0]("list_variables", nil), "No user-defined variables")
	kernel.MustRun("x = 1\n" + showSquares(1))
	for _, call := range callers {
		kerneltest.Eventually(t, "this client's own plot", func() bool { return strings.Contains(call("get_images", nil), "Captured 1 image(s)") })
		requireParts(t, call("get_images", nil), "Captured 0 image(s)")
		requireParts(t, call("list_variables", args{"changed": true}), "added x")
		requireParts(t, call("list_variables", args{"changed": true}), "No variable has changed")
	}

	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	for name, c := range map[string]struct {
		body   string
		change func(*http.Request)
		status int
	}{
		"no token":       {ping, func(r *http.Request) { r.Header.Del("Authorization") }, http.StatusUnauthorized},
		"a wrong token":  {ping, func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token[1:]) }, http.StatusUnauthorized},
		"another origin": {ping, func(r *http.Request) { r.Header.Set("Origin", "https://example.org") }, http.StatusForbidden},
		"another host":   {ping, func(r *http.Request) { r.Host = "example.org" }, http.StatusForbidden},
		"a huge body":    {strings.Repeat(" ", 17<<20), func(r *http.Request) { r.Header.Set("Expect", "100-continue") }, http.StatusRequestEntityTooLarge},
	} {
		if status, text := newClient(url).post(c.body, c.change); status != c.status {
			t.Errorf("%s: status %d, %s", name, status, text)
		}
	}
	requireParts(t, runCommand(t, sb, 2, "mcp", "--http", "0.0.0.0:0").stderr.String(), "loopback")
}
