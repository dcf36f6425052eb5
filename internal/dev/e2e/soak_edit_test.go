package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/notebook"
)

// Both tabs have raceBook. The first also has raceOther, which begins with the same cells, behind it.
const raceBook, raceOther = "a.ipynb", "other.ipynb"

// The places of a copy, beside the tabs' own names.
const inFile, inLeftPage = "the file", "the page that was left"

// editRace goes in rounds. In each, two agents read, and then edit while the user types, reloads or is cut off.
// Afterwards every copy of both notebooks must be exactly what the keys and the replies say.
type editRace struct {
	t      *testing.T
	random *rand.Rand
	folder string
	agents []*agent
	tabs   []*raceTab

	world  raceWorld
	user   *raceTab
	cursor string // a cell of raceBook in the user's tab, or ""
	words  int
	counts map[string]int
}

type raceTab struct {
	*labtest.Page
	name  string
	relay *kerneltest.Relay
	paths []string
}

func TestSoakEditRace(t *testing.T) {
	operations, upsetEvery := soakSize(t, 100, 2000), kerneltest.Size(12, 30)
	r := startEditRace(t)
	for round, done := 1, 0; done < operations && r.counts["failed rounds"] < 5; round++ {
		upset := ""
		if round%upsetEvery == 0 {
			upset = []string{"reload", "cut"}[round/upsetEvery%2]
		}
		r.round(round, upset)
		done = r.counts["calls"] + r.counts["bursts of typing"] + r.counts["reload"] + r.counts["cut"]
		if upset != "" || done >= operations {
			t.Logf("%d operations: %v", done, r.counts)
		}
	}
	if applied := r.counts["applied in a tab"]; applied < r.counts["calls"]/10 {
		t.Errorf("only %d calls were applied, which shows too little", applied)
	}
}

func startEditRace(t *testing.T) *editRace {
	sb := kerneltest.NewSandbox(t)
	var cells []labtest.Cell
	for i := range 6 {
		cells = append(cells, labtest.Cell{ID: fmt.Sprint("c", i), Source: fmt.Sprintf("start%d\n#", i)})
	}
	labtest.WriteNotebook(t, sb, raceBook, cells...)
	labtest.WriteNotebook(t, sb, raceOther, cells...)
	// Two tabs that both save would open JupyterLab's own dialog.
	settings := filepath.Join(filepath.Dir(sb.DataDir), "jupyter", "lab", "user-settings", "@jupyterlab", "docmanager-extension")
	must(t, os.MkdirAll(settings, 0o700))
	writeFile(t, filepath.Join(settings, "plugin.jupyterlab-settings"), `{"autosave": false}`)

	server := labtest.Start(t, sb, kerneltest.Current(t))
	r := &editRace{t: t, random: rand.New(rand.NewPCG(13, 13)), folder: sb.Workspace, counts: map[string]int{}}
	for i, paths := range [][]string{{raceBook, raceOther}, {raceBook}} {
		tab := &raceTab{name: fmt.Sprint("tab", i), relay: kerneltest.NewRelay(t, server.URL), paths: paths}
		tab.Page = server.Browser.Open(t, tab.relay.URL+"/lab/workspaces/"+tab.name+"/tree/"+raceBook+"?token="+server.Token)
		tab.prepare()
		r.tabs, r.agents = append(r.tabs, tab), append(r.agents, startAgent(t, sb))
	}
	r.user, r.world = r.tabs[0], r.look()
	r.awaitTabs()
	return r
}

// prepare opens the notebooks, has the page note its cells as it is left, and keeps away the dialog about a lost connection.
func (tab *raceTab) prepare() {
	tab.Eval(`app.serviceManager.connectionFailure.emit = () => {};
		window.copies = () => Object.fromEntries([...app.shell.widgets('main')].filter(w => w.context).map(w =>
			[w.context.path, w.content.widgets.map(({model}) => ({ID: model.id, Source: model.sharedModel.getSource()}))]));
		addEventListener('pagehide', () => sessionStorage.setItem('copies', JSON.stringify(copies())));
		return (async () => {
			await app.restored;
			for (const path of arg.reverse()) {
				const opened = await app.commands.execute('docmanager:open', {path});
				await opened.context.ready;
				await opened.sessionContext.ready;
			}
		})()`, tab.paths, nil)
	tab.Wait(`return panel.context.path === arg`, raceBook)
}

func (r *editRace) awaitTabs() {
	for _, a := range r.agents {
		for _, path := range []string{raceBook, raceOther} {
			a.until("from the user's tab", "nb_read", args{"path": path})
		}
	}
}

func (w raceWorld) addPage(tab *raceTab, place, script string) {
	var copies map[string][]raceCell
	tab.Eval(script, nil, &copies)
	for path, cells := range copies {
		w[raceCopy{place, path}] = cells
	}
}

func (r *editRace) look() raceWorld {
	world := raceWorld{}
	for _, tab := range r.tabs {
		world.addPage(tab, tab.name, `return copies()`)
	}
	for _, path := range []string{raceBook, raceOther} {
		data, err := os.ReadFile(filepath.Join(r.folder, path))
		must(r.t, err)
		book, err := notebook.Parse(data)
		must(r.t, err)
		for i := range book.Len() {
			cell, at := book.Cell(i+1), raceCopy{inFile, path}
			world[at] = append(world[at], raceCell{cell.ID, cell.Source})
		}
	}
	return world
}

func (r *editRace) round(number int, upset string) {
	var batches []raceBatch
	for _, a := range r.agents {
		batches = append(batches, r.plan(a))
	}
	steady := r.placeCursor() && upset == ""
	keys := r.keys(upset)
	deletesCursor := func(batch raceBatch) bool {
		return slices.ContainsFunc(batch.edits, func(e raceEdit) bool { return e.op == "delete" && e.cell == r.cursor })
	}
	unsent := keys
	if keys != "" && slices.ContainsFunc(batches, deletesCursor) { // or the cell could rightly be gone before the first key
		r.user.Type(keys[:1], 0)
		unsent = keys[1:]
	}

	answers := make([]<-chan response, len(batches))
	var acting sync.WaitGroup
	for i, batch := range batches {
		delay := r.jitter(60)
		if upset == "reload" && i > 0 {
			delay = r.jitter(3000)
		}
		acting.Go(func() {
			time.Sleep(delay)
			var edits []args
			for _, edit := range batch.edits {
				edits = append(edits, edit.request())
			}
			_, answers[i] = r.agents[i].begin("tools/call", args{"name": "edit_cells", "arguments": args{"path": batch.path, "edits": edits}})
		})
	}
	if upset == "cut" {
		delay, length := r.jitter(120), r.jitter(4000)
		acting.Go(func() {
			time.Sleep(delay)
			r.user.relay.Cut()
			time.Sleep(length)
			r.user.relay.Mend()
		})
	}
	r.user.Type(unsent, r.jitter(30))
	if upset == "reload" {
		time.Sleep(r.jitter(120))
		r.user.Reload()
	}
	acting.Wait()
	for i := range batches {
		r.interpret(&batches[i], r.agents[i].parse(r.agents[i].await(answers[i])), steady, upset == "reload")
	}
	r.judge(number, batches, keys, upset == "reload")
	if upset != "" {
		r.counts[upset]++
		r.awaitTabs()
	}
}

func (r *editRace) jitter(milliseconds int) time.Duration {
	return time.Duration(r.random.IntN(milliseconds)) * time.Millisecond
}

var shownCell = regexp.MustCompile(`(?m)^cell \d+, code, id=([\w-]+).*\n  (.*)\n  (.*)`)

// plan has an agent read a notebook, and decide on edits to different cells.
func (r *editRace) plan(a *agent) raceBatch {
	batch := raceBatch{path: raceBook}
	if r.random.IntN(6) == 0 {
		batch.path = raceOther
	}
	read := a.call("nb_read", args{"path": batch.path})
	var cells []raceCell
	for _, found := range shownCell.FindAllStringSubmatch(read.text, -1) {
		cells = append(cells, raceCell{found[1], found[2] + "\n" + found[3]})
	}
	isTrue := read.isError
	for at, actual := range r.world {
		isTrue = isTrue || at.path == batch.path && slices.Equal(cells, actual) && (at.place != inFile) == strings.Contains(read.text, "from the user's tab")
	}
	if !isTrue {
		r.t.Fatalf("no copy is as nb_read says:\n%s\n%q", read.text, r.world)
	}

	r.random.Shuffle(len(cells), func(i, j int) { cells[i], cells[j] = cells[j], cells[i] })
	if at := indexOfCell(cells, r.cursor); at > 0 && r.random.IntN(3) == 0 {
		cells[0], cells[at] = cells[at], cells[0]
	}
	for i := range []int{1, 1, 2, 4}[r.random.IntN(4)] {
		r.words++
		edit := raceEdit{op: "insert", word: fmt.Sprint("v", r.words), after: []string{"", "top"}[r.random.IntN(2)]}
		if i+1 < len(cells) {
			cell, other := cells[i], cells[(i+1+r.random.IntN(len(cells)-1))%len(cells)]
			switch kind := r.random.IntN(10); {
			case kind < 3:
				edit = raceEdit{op: "replace", cell: cell.ID, word: edit.word}
			case kind < 5:
				edit = raceEdit{op: "replace", cell: cell.ID, word: edit.word, seen: cell.Source}
			case kind < 7:
				edit = raceEdit{op: "move", cell: cell.ID, after: other.ID}
			case len(cells) > 5+r.random.IntN(6) && cell.ID != "c0": // JupyterLab would refill an empty notebook
				edit = raceEdit{op: "delete", cell: cell.ID, seen: cell.Source}
			case kind < 9:
				edit.after = other.ID
			}
		}
		batch.edits = append(batch.edits, edit)
	}
	return batch
}

// placeCursor mostly leaves it where it was, which the edits must not have changed.
func (r *editRace) placeCursor() (stayed bool) {
	if r.random.IntN(15) == 0 {
		r.user, r.cursor = r.tabs[r.random.IntN(len(r.tabs))], ""
	}
	cells := r.world[raceCopy{r.user.name, raceBook}]
	if indexOfCell(cells, r.cursor) >= 0 && r.random.IntN(10) > 0 {
		return true
	}
	r.cursor = cells[r.random.IntN(len(cells))].ID
	r.user.Command("kerneltap:keep-all", nil)
	r.user.Edit(r.cursor)
	return false
}

func (r *editRace) keys(upset string) (keys string) {
	if upset == "" && r.random.IntN(5) == 0 {
		return ""
	}
	for range 1 + r.random.IntN(6) {
		keys += string(rune('a' + r.random.IntN(26)))
	}
	r.counts["bursts of typing"]++
	r.counts["keys"] += len(keys)
	return keys
}

var editedCell = regexp.MustCompile(`(?m)^  \w+ (?:cell (\d+), )?id=([\w-]+)$`)

// interpret notes what a reply claims. While the user stays in one tab, an edit may go to no other.
func (r *editRace) interpret(batch *raceBatch, answer reply, steady, reloaded bool) {
	inTab := [][]string{{r.tabs[0].name}, {r.tabs[1].name}, {inLeftPage}}
	if steady && batch.path == raceBook {
		inTab = [][]string{{r.user.name}}
	}
	var toFile [][]string
	if reloaded { // at no other time is a notebook without a tab
		toFile = [][]string{{inFile, r.user.name}}
	}
	code, _, _ := strings.Cut(answer.text, ":")
	switch batch.reply = answer.text; {
	case !answer.isError && strings.Contains(answer.text, "in the user's tab"):
		code, batch.outcomes = "applied in a tab", inTab
	case !answer.isError:
		if code, batch.outcomes = "applied in the file", toFile; reloaded && strings.Contains(answer.text, "opened it just then") {
			batch.outcomes = append(batch.outcomes, []string{inFile})
		}
	case code == "TIMEOUT":
		batch.outcomes = append([][]string{nil}, inTab...)
	case code == "CONFLICT", code == "NOT_FOUND":
		batch.outcomes = [][]string{nil}
	default:
		r.t.Fatalf("%+v was answered:\n%s", batch.edits, answer.text)
	}
	r.counts["calls"]++
	r.counts["edits in them"] += len(batch.edits)
	r.counts[code]++
	if answer.isError {
		return
	}
	lines := editedCell.FindAllStringSubmatch(answer.text, -1)
	if len(lines) != len(batch.edits) {
		r.t.Fatalf("%+v was answered:\n%s", batch.edits, answer.text)
	}
	for i, line := range lines {
		batch.edits[i].cell = line[2]
	}
}

func (r *editRace) judge(round int, batches []raceBatch, keys string, reloaded bool) {
	want, typedIn := maps.Clone(r.world), raceCopy{r.user.name, raceBook}
	want[typedIn] = slices.Clone(want[typedIn])
	want[typedIn][indexOfCell(want[typedIn], r.cursor)].Source += keys
	if reloaded {
		r.user.prepare()
		r.cursor = ""
	}
	r.world = r.look()
	now := maps.Clone(r.world)
	if reloaded {
		now.addPage(r.user, inLeftPage, `return JSON.parse(sessionStorage.getItem('copies'))`)
		for _, path := range r.user.paths {
			want[raceCopy{inLeftPage, path}], want[raceCopy{r.user.name, path}] = want[raceCopy{r.user.name, path}], want[raceCopy{inFile, path}]
		}
	}
	if !want.explains(now, batches) {
		r.t.Errorf("round %d, with %q typed in %s of %s: no order of\n%+v\nleads from\n%q\nto\n%q", round, keys, r.cursor, r.user.name, batches, want, now)
		r.counts["failed rounds"]++
		r.cursor = ""
		return
	}
	if batches[0].path == batches[1].path { // one's cells may have shifted the other's
		return
	}
	for _, batch := range batches {
		for _, line := range editedCell.FindAllStringSubmatch(batch.reply, -1) {
			number, _ := strconv.Atoi(line[1])
			hasIt := func(places []string) bool {
				return places != nil && indexOfCell(now[raceCopy{places[0], batch.path}], line[2])+1 == number
			}
			if !slices.ContainsFunc(batch.outcomes, hasIt) {
				r.t.Fatalf("round %d: %q is not so in %q", round, line[0], now)
			}
		}
	}
}
