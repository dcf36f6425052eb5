package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// panelClient asks a `kerneltap panel` process what its page would.
type panelClient struct {
	*command
	url, base, token string
}

func startPanel(t *testing.T, sb *kerneltest.Sandbox) *panelClient {
	t.Helper()
	p := &panelClient{command: startCommand(t, sb, "panel")}
	p.awaitPrinted("Ctrl-C")
	p.awaitPrinted("#token=")
	p.url = strings.TrimSpace(p.stdout.String())
	p.base, p.token, _ = strings.Cut(p.url, "#token=")
	return p
}

func (p *panelClient) ask(method, route string, status int) (string, http.Header) {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.base+"api/"+route, nil)
	must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	must(p.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(p.t, err)
	if response.StatusCode != status {
		p.t.Fatalf("%s %s: status %d, want %d: %s", method, route, response.StatusCode, status, body)
	}
	return string(body), response.Header
}

func (p *panelClient) get(route string, out any) string {
	p.t.Helper()
	body, _ := p.ask(http.MethodGet, route, http.StatusOK)
	if out != nil {
		must(p.t, json.Unmarshal([]byte(body), out))
	}
	return body
}

type panelKernel struct {
	ID, State                      string
	Revision                       int
	Target, Recorded, Disconnected bool
}

func (p *panelClient) await(id, what string, ready func(panelKernel) bool) (found panelKernel) {
	p.t.Helper()
	kerneltest.Eventually(p.t, what, func() bool {
		var list struct{ Kernels []panelKernel }
		p.get("kernels", &list)
		index := slices.IndexFunc(list.Kernels, func(k panelKernel) bool { return k.ID == id })
		if index >= 0 {
			found = list.Kernels[index]
		}
		return index >= 0 && ready(found)
	})
	return found
}

func TestPanelRoutes(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	requireParts(t, runCommand(t, sb, 2, "panel", "--http", "0.0.0.0:0").stderr.String(), "not a loopback address")
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Dir: t.TempDir()})
	kernel.MustRun("prices = [3, 5, 8]")
	p := startPanel(t, sb)
	its := "kernels/" + kernel.ID + "/"

	if row := p.await(kernel.ID, "the kernel", func(panelKernel) bool { return true }); row.Target || row.Revision != 0 {
		t.Errorf("a kernel outside the workspace was dialled unasked: %+v", row)
	}
	p.ask(http.MethodGet, "kernels/unknown/variables", http.StatusNotFound)
	p.ask(http.MethodGet, its+"activity?limit=x", http.StatusBadRequest)
	requireParts(t, p.get(its+"variables", nil), "[3, 5, 8]")
	requireParts(t, p.get(its+"activity?limit=5", nil), "prices = ")
	before := p.await(kernel.ID, "listening", func(k panelKernel) bool { return k.Revision > 0 })

	// The long outputs fill more than one of the tool's pages.
	const longRuns = 24
	for range longRuns {
		kernel.MustRun("print('long line ' * 200)")
	}
	const svg, secret = `<svg xmlns="http://www.w3.org/2000/svg" width="4" height="3"/>`, "ghp_" + "Zq8Lm3Xv9Tb2Kc7Rw4Ny6Hd1Fs5Jg0PaUe3B"
	kernel.MustRun(fmt.Sprintf("key = %q; print(key); display({'image/svg+xml': %q}, raw=True)", secret, svg))
	var gallery struct{ Images []struct{ ID string } }
	kerneltest.Eventually(t, "the image", func() bool { p.get(its+"images", &gallery); return len(gallery.Images) == 1 })
	p.await(kernel.ID, "a new revision", func(k panelKernel) bool { return k.Revision > before.Revision })
	var activity struct{ Runs []struct{ Count int } }
	p.get(its+"activity?limit=25", &activity)
	if runs := activity.Runs; len(runs) != 25 || runs[0].Count != longRuns+2 || runs[24].Count != 2 {
		t.Errorf("the activity is %v", runs)
	}
	for _, route := range []string{"activity?limit=1", "variables", "images"} {
		if body := p.get(its+route, nil); !strings.Contains(body, "key") || strings.Contains(body, secret) {
			t.Errorf("%s lacks the key or shows its value: %s", route, body)
		}
	}
	if body, header := p.ask(http.MethodGet, its+"images/"+gallery.Images[0].ID, http.StatusOK); body != svg || header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("the original is %q, with %v", body, header)
	}
	p.ask(http.MethodGet, its+"images/unknown", http.StatusNotFound)
	requireParts(t, p.get("calls", nil), `"calls":[]`)

	// If a look counted as a change, the page would look for ever.
	settled := p.await(kernel.ID, "rest", func(k panelKernel) bool { return k.State == "idle" })
	p.get(its+"variables", nil)
	p.get(its+"activity?limit=1", nil)
	if after := p.await(kernel.ID, "rest", func(k panelKernel) bool { return k.State == "idle" }); after.Revision != settled.Revision {
		t.Errorf("looking changed the revision from %d to %d", settled.Revision, after.Revision)
	}

	agent := startAgent(t, sb)
	agent.call("list_variables", nil).lacks("prices")
	p.ask(http.MethodPost, its+"connect", http.StatusOK)
	p.await(kernel.ID, "the recorder", func(k panelKernel) bool { return k.Target && k.Recorded })
	agent.until("prices", "list_variables", nil)
	requireParts(t, p.get("calls", nil), `"tool":"list_variables"`)
	p.ask(http.MethodPost, its+"disconnect", http.StatusOK)
	p.await(kernel.ID, "the disconnect", func(k panelKernel) bool { return k.Disconnected && !k.Recorded })
	agent.call("list_variables", nil).lacks("prices")
	p.ask(http.MethodGet, its+"variables", http.StatusConflict)

	if runtime.GOOS != "windows" { // which cannot send this signal
		must(t, p.Process.Signal(os.Interrupt))
		p.exits(0)
	}
}

func TestPanelInABrowser(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	browser := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{
		Notebook: filepath.Join(sb.Workspace, "<script>alert(1)<b>.ipynb"),
	})
	p := startPanel(t, sb)
	sdkRunWithPause(t, sdkScript(t, sb, "panel_page.py", browser, p.url, kernel.ConnectionFile), func() {
		must(t, p.Process.Kill())
	})
}
