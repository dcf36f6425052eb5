package labtest

import (
	"testing"
	"time"
)

// Page is a browser tab. Its methods fail the test that it was opened for.
//
// A script is the body of a function, which sees `arg`, `app`, the current notebook's `panel`, and `cell(id)`, a cell's widget.
// A selector is Playwright's.
type Page struct {
	t       testing.TB
	browser *Browser
	number  int
	closed  *bool
}

// Open opens an address in a new tab, with cookies of its own, and waits until it shows a notebook.
func (b *Browser) Open(t testing.TB, address string) *Page {
	t.Helper()
	p := &Page{t: t, browser: b, closed: new(bool)}
	must(t, b.do(0, &p.number, "new"))
	t.Cleanup(p.Close)
	p.do("goto", address)
	p.waitForNotebook()
	return p
}

// For returns the same tab for a subtest.
func (p *Page) For(t testing.TB) *Page {
	return &Page{t, p.browser, p.number, p.closed}
}

func (p *Page) do(name string, args ...any) {
	p.t.Helper()
	must(p.t, p.browser.do(p.number, nil, name, args...))
}

func function(script string) string {
	return `arg => {
		const app = window.jupyterapp, panel = app?.shell.currentWidget;
		const cell = id => panel.content.widgets.find(w => w.model.id === id);
		` + script + `
	}`
}

// Eval runs a script, and decodes what it returns, or what that promises, into result, which may be nil.
func (p *Page) Eval(script string, arg, result any) {
	p.t.Helper()
	must(p.t, p.browser.do(p.number, result, "evaluate", function(script), arg))
}

// Wait waits until a script returns something true.
func (p *Page) Wait(script string, arg any) {
	p.t.Helper()
	if err := p.browser.do(p.number, nil, "wait", function(script), arg); err != nil {
		p.t.Fatalf("waiting for `%s` with %v: %v", script, arg, err)
	}
}

func (p *Page) waitForNotebook() {
	p.t.Helper()
	p.Wait(`return panel?.context?.isReady && !document.querySelector('#jupyterlab-splash')`, nil)
}

// WaitForKernel waits until the notebook's kernel is idle, and returns its id.
func (p *Page) WaitForKernel() (id string) {
	p.t.Helper()
	p.Wait(`const k = panel.sessionContext.session?.kernel; return k?.connectionStatus === 'connected' && k.status === 'idle'`, nil)
	p.Eval(`return panel.sessionContext.session.kernel.id`, nil, &id)
	return id
}

// Cells returns the current notebook's cells.
func (p *Page) Cells() (cells []Cell) {
	p.t.Helper()
	p.Eval(`return panel.content.widgets.map(({model}) => ({
		ID: model.id, Type: model.type, Source: model.sharedModel.getSource(), Count: model.executionCount ?? 0,
		Output: (model.outputs?.toJSON() ?? []).flatMap(o => o.text ?? o.data?.['text/plain'] ?? o.ename).join(''),
	}))`, nil, &cells)
	return cells
}

// Edit puts the cursor at the end of a cell.
func (p *Page) Edit(id string) {
	p.t.Helper()
	p.Eval(`const book = panel.content;
		book.activeCellIndex = book.widgets.indexOf(cell(arg));
		return book.scrollToItem(book.activeCellIndex).then(() => cell(arg).ready)`, id, nil)
	p.Wait(`panel.content.mode = 'edit'; cell(arg).editor.focus(); return cell(arg).editor.hasFocus()`, id)
	p.Press("Control+End")
}

// Type types text, with a pause between keys. It may be called from any goroutine.
func (p *Page) Type(text string, pause time.Duration) {
	p.t.Helper()
	if err := p.browser.do(p.number, nil, "type", text, pause.Milliseconds()); err != nil {
		p.t.Error(err)
	}
}

// Press presses a key, such as "Shift+Enter".
func (p *Page) Press(key string) {
	p.t.Helper()
	p.do("press", key)
}

// Click clicks the first match, once it is there and enabled.
func (p *Page) Click(selector string) {
	p.t.Helper()
	p.do("click", selector)
}

// WaitFor waits until a match is visible.
func (p *Page) WaitFor(selector string) {
	p.t.Helper()
	p.do("wait_for_selector", selector)
}

// WaitForNo waits until nothing matches a CSS selector.
func (p *Page) WaitForNo(selector string) {
	p.t.Helper()
	p.Wait(`return !document.querySelector(arg)`, selector)
}

// Answer clicks the button with that label in kerneltap's question, such as "Run" or "Deny".
func (p *Page) Answer(label string) {
	p.t.Helper()
	p.Wait(`const show = document.querySelector('.kt-pointer button'); show?.click(); return !show && document.querySelector('.kt-question')`, nil)
	p.Click(`.kt-question button:text-is("` + label + `")`)
}

// Command runs one of the application's commands, such as "docmanager:save", to its end.
func (p *Page) Command(id string, arguments map[string]any) {
	p.t.Helper()
	p.Eval(`return app.commands.execute(arg[0], arg[1] ?? {}).then(() => {})`, []any{id, arguments}, nil)
}

// Reload drops what is unsaved, and waits until the notebook is back.
func (p *Page) Reload() {
	p.t.Helper()
	p.do("reload")
	p.waitForNotebook()
}

// SetOffline makes the page's new requests fail, or work again.
func (p *Page) SetOffline(offline bool) {
	p.t.Helper()
	p.do("offline", offline)
}

// Screenshot writes a PNG file.
func (p *Page) Screenshot(file string) {
	p.t.Helper()
	p.do("screenshot", file)
}

// Close leaves the page as a user would, so that it can say goodbye, and closes the tab.
func (p *Page) Close() {
	p.t.Helper()
	if !*p.closed {
		*p.closed = true
		p.do("goto", "about:blank")
		p.do("close")
	}
}
