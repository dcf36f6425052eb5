package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// browserPage is a page in Chromium. Its checks wait for what they expect, and its selectors are Playwright's.
type browserPage struct {
	t       *testing.T
	steps   *json.Encoder
	answers *json.Decoder
}

func startBrowser(t *testing.T) browserPage {
	t.Helper()
	program := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
	driver := sdkScript(t, kerneltest.NewSandbox(t), "panel_driver.py", program)
	driver.Stderr = os.Stderr
	stdin, err := driver.StdinPipe()
	must(t, err)
	stdout, err := driver.StdoutPipe()
	must(t, err)
	must(t, driver.Start())
	t.Cleanup(func() {
		_ = stdin.Close()
		must(t, driver.Wait())
	})
	return browserPage{t, json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

// run is a subtest on the same page.
func (b browserPage) run(name string, test func(*testing.T, browserPage)) {
	b.t.Run(name, func(t *testing.T) { test(t, browserPage{t, b.steps, b.answers}) })
}

// do takes one of the steps in panel_driver.py.
func (b browserPage) do(step ...any) any {
	b.t.Helper()
	var answer struct {
		Value  any
		Faults []string
	}
	must(b.t, b.steps.Encode(step))
	must(b.t, b.answers.Decode(&answer))
	if len(answer.Faults) > 0 {
		b.t.Fatalf("%q: %s", step, answer.Faults)
	}
	return answer.Value
}

func (b browserPage) has(selector, text string)        { b.t.Helper(); b.do("has", selector, text) }
func (b browserPage) lacks(selector, text string)      { b.t.Helper(); b.do("lacks", selector, text) }
func (b browserPage) shows(count int, selector string) { b.t.Helper(); b.do("shown", selector, count) }
func (b browserPage) click(selector string)            { b.t.Helper(); b.do("click", selector) }

// saves clicks a button, requires the name of its download, and returns where that is.
func (b browserPage) saves(selector, name string) (path string) {
	b.t.Helper()
	path = filepath.Join(b.t.TempDir(), "download")
	if got := b.do("download", selector, path); got != name {
		b.t.Errorf("it was saved as %v, want %s", got, name)
	}
	return path
}

// everySectionHas is for the sections that show the selected kernel.
func (b browserPage) everySectionHas(text string) {
	b.t.Helper()
	for _, section := range []string{"#check", "#activity", "#gallery", "#variables"} {
		b.has(section, text)
	}
}
