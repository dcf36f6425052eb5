package lab_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
)

// fixWhileTheUserWorks is the whole loop, for every version.
func fixWhileTheUserWorks(s scene) {
	s.startTraining()
	s.page.Edit("notes")
	s.page.Type(" unsaved", 0)
	s.page.Press("Shift+ArrowLeft")
	snapshot, cells := s.read(lab.ReadOptions{})
	s.equal([]any{cells[3].Source, snapshot.Active, snapshot.Selection, snapshot.Dirty, len(cells[1].Outputs)}, []any{"# notes unsaved", "notes", "d", true, 0})
	s.page.Press("End")
	s.page.Eval(`window.sent = []; panel.sessionContext.session.kernel.anyMessage.connect((_, {msg}) => {
		if (msg.header.msg_type === 'execute_request') sent.push([msg.header.msg_id, msg.header.username, msg.content.stop_on_error])
	})`, nil, nil)

	const keys = " and the user keeps on typing"
	typed := make(chan struct{})
	go func() {
		defer close(typed)
		s.page.Type(keys, 20*time.Millisecond)
	}()
	fixed := strings.Replace(notebook[1].Source, "(row)", "(rows)", 1)
	err := s.tab.Apply(s.Context(), "Claude Code", []lab.Step{
		replace("load", notebook[1].Source, fixed),
		{Op: "insert", Cell: "new", Source: "print(total * 2)", After: "load"},
		{Op: "move", Cell: "notes", After: "new"},
	})
	<-typed
	s.must(err)
	s.equal(s.cell("load").Output, "old output\n")

	answer, _ := s.ask(lab.Question{ID: "q", Text: "Claude Code asks to run 2 cells.", Code: fixed + "\n\nprint(total * 2)", Always: "Always for this kernel", Cells: []string{"load"}})
	s.page.WaitFor(".kt-primary:enabled")
	s.page.Press("Enter")
	s.screenshot("question")
	s.page.Answer("Run")
	s.equal(<-answer, lab.AllowOnce)
	first, err := s.tab.Run(s.Context(), "load", fixed)
	s.must(err)
	second, err := s.tab.Run(s.Context(), "new", "print(total * 2)")
	s.must(err)
	s.equal(s.value(`return sent`), []any{[]any{first, lab.Username, false}, []any{second, lab.Username, false}})
	s.page.Type("x", 0)
	s.finishTraining()
	s.waitForOutput("load", "8\n")
	s.waitForOutput("new", "16\n")
	s.equal(s.order(), "title load new notes train")
	s.screenshot("ran")

	s.page.Click(`.kt-summary button:text-is("Undo all")`)
	s.page.Type("y", 0)
	s.equal(s.order(), "title load train notes")
	s.equal(s.cell("load"), notebook[1])
	s.equal(s.cell("notes").Source, "# notes unsaved"+keys+"\nxy")
	s.equal(s.cell("train").Output, "started\ndone\n")
	s.page.WaitForNo(".kt-card")
}

func TestOtherVersions(t *testing.T) {
	for name, c := range map[string]struct {
		env   func(testing.TB) kerneltest.Env
		route string
	}{
		"JupyterLab 4.0": {kerneltest.OldestLab, "/lab/tree/"},
		"Notebook 7":     {kerneltest.Notebook, "/notebooks/"},
	} {
		t.Run(name, func(t *testing.T) {
			env := c.env(t)
			t.Parallel()
			s := newScene(t, kerneltest.NewSandbox(t), env, c.route)
			s.run("the whole loop", fixWhileTheUserWorks)
			s.run("a running cell is moved", moveARunningCell)
			s.run("Markdown", renderSafeMarkdown)
		})
	}
}

// This server has the wheel's server extension, and the others have not.
func TestInJupyterLab(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	module, err := os.ReadFile(filepath.Join(kerneltest.Root(t), "python", "kerneltap", "_server.py"))
	if err != nil || os.WriteFile(filepath.Join(sb.Workspace, "schema.py"), module, 0o600) != nil {
		t.Fatal("cannot copy the server extension", err)
	}
	s := newScene(t, sb, kerneltest.Current(t), "/lab/tree/", "--ServerApp.jpserver_extensions=schema=True")
	s.equal(lab.SchemaOf(s.tab), lab.OwnSchema)
	s.run("the whole loop", fixWhileTheUserWorks)
	s.run("a running cell is moved", moveARunningCell)
	s.run("Markdown", renderSafeMarkdown)
	s.run("all or nothing", refuseWholeBatches)
	s.run("undo", undoKeepsTheUsersWork)
	s.run("texts", spliceAndRevertRandomTexts)
	s.run("outputs", readOutputs)
	s.run("questions", askAtTheCell)
	s.run("a cut connection", cutTheConnection)
	s.run("tabs come and go", findTheRightTab)
}

func moveARunningCell(s scene) {
	s.startTraining()
	s.fails(s.tab.Apply(s.Context(), "", []lab.Step{{Op: "delete", Cell: "train", Expect: training}}), lab.ErrRefused)
	s.page.Edit("notes")
	s.apply(lab.Step{Op: "move", Cell: "train"}, lab.Step{Op: "move", Cell: "load"})
	s.page.Type("!", 0)
	s.equal(s.order(), "title notes train load")
	s.finishTraining()
	s.equal(s.cell("load"), notebook[1])
	s.equal(s.cell("notes").Source, "# notes!")
}

func renderSafeMarkdown(s scene) {
	var loads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { loads.Add(1) }))
	defer site.Close()
	picture, tag := "# Heading\n\n![x]("+site.URL+"/a.png)", `<img src="`+site.URL+`/b.png">`
	for _, heading := range []string{"# " + tag, tag + "\n===", "<h2>" + tag + "</h2>"} {
		s.fails(s.tab.Apply(s.Context(), "", []lab.Step{replace("title", "# Sales", heading)}), lab.ErrRefused)
	}
	s.apply(
		lab.Step{Op: "insert", Cell: "picture", Type: "markdown", Source: picture, After: "top"},
		replace("title", "# Sales", tag),
		lab.Step{Op: "move", Cell: "picture", After: "title"},
		lab.Step{Op: "replace", Cell: "load", Expect: notebook[1].Source, Source: "A **plain** note", Type: "markdown"},
	)
	s.page.WaitFor(".jp-RenderedMarkdown strong")
	s.equal(s.value(`return ['title', 'picture', 'load'].map(id => cell(id).rendered)`), []any{false, false, true})
	s.page.Eval(`cell('load').rendered = false`, nil, nil)
	left, err := s.tab.Render(s.Context(), []string{"title", "load", "notes", "missing"})
	s.must(err)
	s.equal(left, []string{"title"})
	s.equal(s.value(`return cell('load').rendered`), true)
	s.equal(s.value(`return document.querySelectorAll('.kt-card img').length`), 0.0)
	s.page.Command("kerneltap:undo-all", nil)
	s.equal(s.page.Cells(), notebook)
	s.equal(loads.Load(), int32(0))
}

func refuseWholeBatches(s scene) {
	s.page.Eval(`cell('title').model.setMetadata('editable', false)`, nil, nil)
	for _, c := range []struct {
		step lab.Step
		want error
	}{
		{replace("notes", "# notes", "stale after the first step"), lab.ErrChanged},
		{lab.Step{Op: "delete", Cell: "missing"}, lab.ErrChanged},
		{lab.Step{Op: "insert", Cell: "load"}, lab.ErrChanged},
		{lab.Step{Op: "move", Cell: "load", After: "missing"}, lab.ErrChanged},
		{lab.Step{Op: "insert", Cell: "new", Type: "sql"}, lab.ErrRefused},
		{replace("title", "# Sales", "locked"), lab.ErrRefused},
	} {
		s.fails(s.tab.Apply(s.Context(), "", []lab.Step{replace("notes", "# notes", "first"), c.step}), c.want)
	}
	_, err := s.tab.Run(s.Context(), "load", "other code")
	s.fails(err, lab.ErrChanged)
	s.equal(s.page.Cells(), notebook)
}

func undoKeepsTheUsersWork(s scene) {
	s.apply(
		lab.Step{Op: "delete", Cell: "load", Expect: notebook[1].Source},
		replace("train", training, "import sys\n"+training),
		replace("notes", "# notes", "# the agent's"),
		lab.Step{Op: "insert", Cell: "new", Source: "# new"},
	)
	for _, id := range []string{"train", "notes", "new"} {
		s.page.Edit(id)
		s.page.Type(" # mine", 0)
	}
	s.page.Command("apputils:change-theme", map[string]any{"theme": "JupyterLab Dark"})
	s.page.Wait(`return document.body.dataset.jpThemeLight === 'false' && !document.querySelector('#jupyterlab-splash')`, nil)
	s.screenshot("dark")
	s.page.Click(`.kt-delete button:text-is("Undo")`)
	s.equal(s.page.Cells()[1], notebook[1])
	s.page.Command("kerneltap:undo-all", nil)
	var sources []string
	for _, cell := range s.page.Cells()[2:] {
		sources = append(sources, cell.Source)
	}
	s.equal(sources, []string{training + " # mine", "# the agent's # mine", "# notes", "# new # mine"})
}

func spliceAndRevertRandomTexts(s scene) {
	s.equal(s.value(`return (async base => {
		const [{setSource}, {revert}] = await Promise.all([import(base + 'cells.js'), import(base + 'diff.js')]);
		let seed = 1;
		const random = n => (seed = seed * 48271 % 2147483647) % n;
		const text = () => Array.from({length: random(9)}, () => ['a', 'b', '\n', '\n', '😀', '😁'][random(6)]).join('');
		for (let i = 0; i < 20000; i++) {
			const [before, after] = [text(), text()];
			let now = before;
			const updateSource = (start, end, put) => { now = (now.slice(0, start) + put + now.slice(end)).toWellFormed() };
			setSource(panel, {model: {sharedModel: {getSource: () => now, transact: f => f(), updateSource}}}, after);
			const undone = revert(after + '\nmine', before, after);
			if (now !== after || revert(after, before, after) !== before || undone?.includes('mine') === false) return [before, after, now, undone];
		}
		return 'all equal';
	})(new URL('/lab/extensions/kerneltap/static/', location).href)`), "all equal")
}

func readOutputs(s scene) {
	const code = "from IPython.display import display\ndisplay({'image/png': 'AAAA', 'text/plain': 'line\\n' * 100_000}, raw=True)"
	s.apply(lab.Step{Op: "insert", Cell: "new", Source: code}, lab.Step{Op: "insert", Cell: "blank"})
	_, err := s.tab.Run(s.Context(), "new", code)
	s.must(err)
	request, err := s.tab.Run(s.Context(), "blank", "")
	s.must(err)
	s.equal(request, "")
	s.page.Wait(`return cell('new').model.executionCount`, nil)

	snapshot, cells := s.read(lab.ReadOptions{Outputs: true, From: 2, Count: 3})
	data := cells[4].Outputs[0].Data
	text := fmt.Sprint(data["text/plain"])
	s.equal([]any{len(cells[1].Outputs), data["image/png"], len(text) < 101_000, strings.Contains(text, "characters left out")}, []any{0, "", true, true})
	s.equal(snapshot.KernelID, s.page.WaitForKernel())
	_, cells = s.read(lab.ReadOptions{Outputs: true, Images: true, Only: []string{"load", "new"}})
	s.equal([]any{cells[1].Outputs[0].Text, cells[4].Outputs[0].Data["image/png"]}, []any{"old output\n", "AAAA"})
}

func askAtTheCell(s scene) {
	question := lab.Question{ID: "q", Text: "Run <b>this</b>?", Code: "a\u202eb", Always: "Always"}
	answer, cancel := s.ask(question)
	s.page.WaitFor(".kt-dock .kt-primary:enabled")
	s.equal(s.value(`document.querySelector('.kt-primary').click(); return document.querySelector('.kt-question').textContent`), `Run <b>this</b>?a\u{202e}bDenyAlwaysRun`)
	s.screenshot("no cell")
	cancel()
	s.equal(<-answer, lab.Answer(""))
	s.page.WaitForNo(".kt-question")

	s.apply(lab.Step{Op: "insert", Cell: "long", Source: strings.Repeat("#\n", 200)}, lab.Step{Op: "insert", Cell: "far"})
	question.Cells, question.NoRun = []string{"far"}, true
	answer, _ = s.ask(question)
	s.page.WaitFor(".kt-pointer")
	s.screenshot("far")
	s.page.Answer("Deny")
	s.equal(<-answer, lab.Denied)

	question.Cells = []string{"load"}
	answer, _ = s.ask(question)
	old := s.tab
	s.page.Reload()
	s.page.WaitFor(`.kt-primary:enabled:text-is("Allow")`)
	s.page.Command("kerneltap:question", nil)
	s.page.WaitFor(".kt-question button:focus")
	s.page.Press("ArrowRight")
	s.page.Press("Enter")
	s.equal(<-answer, lab.AllowAlways)
	s.find()
	s.fails(old.Apply(s.Context(), "", []lab.Step{{Op: "insert", Cell: "new"}}), lab.ErrGone)
}

func cutTheConnection(s scene) {
	relay := kerneltest.NewRelay(s, s.lab.URL)
	file, err := remote.File{Access: remote.Access{URL: relay.URL, Token: remote.Token(s.lab.Token)}, KernelID: s.page.WaitForKernel()}.Write(s.TempDir())
	s.must(err)
	var tab lab.Tab
	kerneltest.Eventually(s, "the tab to answer by URL", func() bool {
		presence, err := s.tabs.Remote(s.Context(), file)
		s.must(err)
		tab = presence.Tab
		return tab != nil
	})
	relay.Cut()
	relay.Mend()
	s.must(tab.Apply(s.Context(), "", []lab.Step{replace("notes", "# notes", "by URL")}))

	// The page acts and loses its reply, and the user takes the change back before the repeat comes.
	s.page.Eval(`const {serverSettings} = app.serviceManager, {fetch} = serverSettings;
		serverSettings.fetch = (...request) => {
			if (cell('notes').model.sharedModel.getSource() !== 'once') return fetch(...request);
			serverSettings.fetch = fetch;
			cell('notes').model.sharedModel.setSource('by URL');
			return Promise.reject(new Error('lost'));
		}`, nil, nil)
	s.apply(replace("notes", "by URL", "once"))
	s.equal(s.cell("notes").Source, "by URL")

	// The page is blocked until the caller has given up.
	gaveUp := make(chan error, 1)
	release := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		ctx, cancel := context.WithTimeout(s.Context(), 300*time.Millisecond)
		defer cancel()
		gaveUp <- s.tab.Apply(ctx, "", []lab.Step{replace("notes", "by URL", "late")})
	}))
	defer release.Close()
	s.page.Eval(`const request = new XMLHttpRequest(); request.open('GET', arg, false); try { request.send() } catch {}`, release.URL, nil)
	if err := <-gaveUp; err == nil {
		s.Fatal("a blocked page applied an edit")
	}
	_, cells := s.read(lab.ReadOptions{})
	s.equal(cells[3].Source, "by URL")
}

func findTheRightTab(s scene) {
	other, err := s.tabs.Local(s.Context(), filepath.Join(s.sb.Workspace, "closed.ipynb"))
	s.must(err)
	s.equal(other, lab.Presence{})

	second := s.lab.Open(s, "my work/a.ipynb")
	for _, page := range []*labtest.Page{second, s.page, second} {
		page.Edit("notes")
		page.Type("x", 0)
		s.tab = s.find()
		_, cells := s.read(lab.ReadOptions{})
		s.equal(cells[3].Source, page.Cells()[3].Source)
		page.Type("yz", 0)
	}
	second.Close()

	s.page.Eval(`return panel.sessionContext.shutdown()`, nil, nil)
	s.tabs = newTabs(s.T, s.sb)
	s.tab = s.find()
	_, err = s.tab.Run(s.Context(), "load", notebook[1].Source)
	s.fails(err, lab.ErrNoKernel)
}
