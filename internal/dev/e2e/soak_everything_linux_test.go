package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
)

var everythingLasts = flag.Duration("everything", 30*time.Minute, "how long TestSoakEverything lasts")

// everything is one workspace in which all of the product is in use at once.
// Each edit and each piece of code leaves a word of its own, so the end shows how often it took effect.
type everything struct {
	t     *testing.T
	sb    *kerneltest.Sandbox
	aside string // the test's own files
	page  *labtest.Page
	typed string
	old   *notedAgent // lives through it all

	mu     sync.Mutex
	words  map[string]wordTimes
	counts map[string]int
}

type wordTimes struct{ least, most int }

var never, perhaps, once = wordTimes{0, 0}, wordTimes{0, 1}, wordTimes{1, 1}

// notedAgent is an mcp whose kernels and mount note their /proc/PID/stat in a folder, in a file for each kind.
type notedAgent struct {
	*killCaller
	notes string
}

func TestSoakEverything(t *testing.T) {
	if kerneltest.Size(true, false) {
		t.Skip("run by `make soak`")
	}
	e := startEverything(t)
	var lanes []func()
	for i, lane := range []struct {
		act   func(*rand.Rand)
		pause int // seconds, on average
	}{{e.workInTheTab, 3}, {e.useOwnKernel, 6}, {e.replay, 20}, {e.useCopy, 8}, {e.useMount, 5}, {e.killAnAgent, 15}} {
		random := rand.New(rand.NewPCG(19, uint64(i)))
		lanes = append(lanes, func() {
			lane.act(random)
			sleepUpTo(random, time.Duration(2*lane.pause)*time.Second)
		})
	}
	stop := keepDoing(t, lanes...)
	var medians []int64
	for range 6 {
		var resident []int64
		for range 100 {
			time.Sleep(*everythingLasts / 600)
			resident = append(resident, memoryFigure(t, e.old.cmd.Process.Pid, "VmRSS")>>20)
		}
		slices.Sort(resident)
		medians = append(medians, resident[50])
		t.Logf("%d to %d MiB, median %d; %d descriptors", resident[0], resident[99], resident[50], procCount(t, e.old.cmd.Process.Pid, "fd"))
	}
	stop()
	if medians[5] > medians[2]+8 { // by then what is bounded has filled: an ended kernel is kept for ten minutes
		t.Errorf("memory grows: %v MiB", medians)
	}
	t.Logf("%d keys, %d words, %v", len(e.typed), len(e.words), e.counts)
	for _, what := range []string{"edit_cells", "run_cells", "open_notebook", "restart_kernel", "nb_replay", "execute_in_copy", "execute_code", "marks__allowed"} {
		if e.counts[what+" ok"] < int(everythingLasts.Minutes()) {
			t.Errorf("%s succeeded less than once a minute, which shows too little", what)
		}
	}
	e.requireNothingLeft()
	e.requireWords()
}

func startEverything(t *testing.T) *everything {
	e := &everything{t: t, sb: kerneltest.NewSandbox(t), aside: t.TempDir(), words: map[string]wordTimes{}, counts: map[string]int{}}
	python := kerneltest.Current(t).Python
	// The server lacks these kernelspecs, so they make kernels of kerneltap's own.
	for _, kind := range []string{"own", "replayed"} {
		writeFile(t, filepath.Join(e.aside, "kernels", kind, "kernel.json"), fmt.Sprintf(
			`{"language": "python", "argv": ["sh", "-c", "cat /proc/$$/stat >>$NOTES/%s; exec \"$0\" -m ipykernel_launcher -f $1", %q, "{connection_file}"]}`, kind, python))
	}
	server, err := filepath.Abs("testdata/marking_server.py")
	must(t, err)
	mounts := fmt.Sprintf("mounts: [{name: marks, command: sh, args: [-c, 'cat /proc/$$/stat >>$NOTES/mount; exec \"$@\"', sh, %q, %q, %q]}]\n", python, server, e.file("marks"))
	writeFile(t, filepath.Join(e.aside, "asks.yaml"), mounts)
	writeFile(t, filepath.Join(e.aside, "allows.yaml"), mounts+"security: {autoApprove: [run_cells, open_notebook, restart_kernel, nb_replay, execute_in_copy, marks__allowed]}")
	must(t, os.Mkdir(filepath.Join(e.aside, "tmp"), 0o700))
	writeFile(t, e.file("marks"), "")
	for book, lines := range map[string]int{"tab.ipynb": 1000, "own.ipynb": 20_000, "victim.ipynb": 20_000} { // a browser is slow to draw them
		labtest.WriteNotebook(t, e.sb, book, labtest.Cell{ID: "notes", Source: "# END\n# "}, labtest.Cell{ID: "child", Source: startsAChild}, labtest.Cell{ID: "flood", Source: flooding(lines)})
	}
	e.writeReplayed("proof.ipynb", "import time\ntime.sleep(1)\nprint('out')")
	e.page = labtest.Start(t, e.sb, kerneltest.Current(t)).Open(t, "tab.ipynb")
	e.page.WaitForKernel()
	e.page.Edit("notes")
	e.old = e.startAgent("allows.yaml")
	e.old.until("from the user's tab", "nb_read", args{"path": "tab.ipynb"})
	e.old.call("open_notebook", args{"path": "own.ipynb", "kernel_name": "own"}).succeeds().has("go to the file")
	return e
}

func (e *everything) file(name string) string { return filepath.Join(e.sb.Workspace, name) }

func (e *everything) writeReplayed(book, source string) {
	writeFile(e.t, e.file(book), strings.Replace(notebookOf(source), `"python3"`, `"replayed"`, 1))
}

func (e *everything) startAgent(settings string) *notedAgent {
	a := &notedAgent{&killCaller{}, e.t.TempDir()}
	cmd := e.sb.Command(kerneltest.Binary(e.t), "mcp", "--config", filepath.Join(e.aside, settings))
	cmd.Env, cmd.Stderr = append(cmd.Env, e.environ(a.notes)...), &a.stderr
	a.agent = startAgentCommand(e.t, cmd)
	return a
}

func (e *everything) environ(notes string) []string {
	return []string{"NOTES=" + notes, "JUPYTER_PATH=" + e.aside, "TMPDIR=" + filepath.Join(e.aside, "tmp")}
}

func sleepUpTo(random *rand.Rand, limit time.Duration) {
	time.Sleep(time.Duration(random.Int64N(int64(limit))))
}

func (e *everything) count(what string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.counts[what]++
}

func (e *everything) newWord(times wordTimes) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	word := fmt.Sprint("w", len(e.words))
	e.words[word] = times
	return word
}

func (e *everything) expect(word string, times wordTimes) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.words[word] = times
}

// start begins a call. Its outcome is "ok", one of the codes, or what a slow machine may cause.
func (e *everything) start(a *notedAgent, tool string, arguments args, codes ...string) (finish func() (outcome string, r reply)) {
	_, answer := a.begin("tools/call", args{"name": tool, "arguments": arguments})
	return e.finisher(a, answer, tool, arguments, codes...)
}

func (e *everything) finisher(a *notedAgent, answer <-chan response, tool string, arguments args, codes ...string) func() (string, reply) {
	return func() (string, reply) {
		r, outcome := a.parse(a.await(answer)), "ok"
		if r.isError {
			text := r.text
			if strings.HasPrefix(text, "targets: [") {
				text = r.body()
			}
			outcome, _, _ = strings.Cut(text, ":")
			slow := outcome == "TIMEOUT" || outcome == "KERNEL_BUSY" || outcome == "CONFLICT" && strings.Contains(text, "does not answer")
			if !slow && !slices.Contains(codes, outcome) {
				e.t.Errorf("%s %v was answered:\n%s", tool, arguments, r.text)
			}
		}
		e.count(tool + " " + outcome)
		return outcome, r
	}
}

func (e *everything) call(tool string, arguments args, codes ...string) (string, reply) {
	return e.start(e.old, tool, arguments, codes...)()
}

// notedIn returns the noted processes that still run. Ids come round again, so the time of the start must match too.
func notedIn(notes, kind string) (pids []int) {
	const state, started = 2, 21
	noted, _ := os.ReadFile(filepath.Join(notes, kind))
	for line := range strings.Lines(string(noted)) {
		then := strings.Fields(line)
		stat, _ := os.ReadFile("/proc/" + then[0] + "/stat")
		if now := strings.Fields(string(stat)); min(len(then), len(now)) > started && now[started] == then[started] && now[state] != "Z" {
			pid, _ := strconv.Atoi(then[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

// descendants includes zombies.
func descendants(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			pids = append(append(pids, child), descendants(child)...)
		}
	}
	return pids
}

func (e *everything) killNoted(kind string) {
	for _, pid := range notedIn(e.old.notes, kind) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		procAwaitEnd(e.t, pid)
		e.count("killed " + kind)
	}
}

// endWithAll ends a process, and waits for all that it started to follow.
func (e *everything) endWithAll(pid int, notes string, end func()) {
	family := descendants(pid)
	end()
	for _, pid := range slices.Concat(family, notedIn(notes, "own"), notedIn(notes, "child"), notedIn(notes, "replayed"), notedIn(notes, "mount")) {
		procAwaitEnd(e.t, pid)
	}
}

// requireNothingLeft compares the old mcp with a new one, ends both, and looks at the disk.
func (e *everything) requireNothingLeft() {
	e.call("restart_kernel", args{"kernel": "own.ipynb", "shutdown": true}, "NO_KERNEL", "NOT_FOUND")
	// A kill in mid-write leaves a staged file, which the first write an hour later must remove.
	staged, _ := filepath.Glob(e.file(".kerneltap-staging-*"))
	for _, file := range staged {
		must(e.t, os.Chtimes(file, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	e.note("own.ipynb", func() {})
	fresh := e.startAgent("allows.yaml")
	var held [2][2]int
	defer func() { e.t.Logf("descriptors and child processes of the old mcp and of a new one: %v", held) }()
	kerneltest.Eventually(e.t, "the old mcp to hold no more than a new one", func() bool {
		for i, a := range []*notedAgent{e.old, fresh} {
			a.call("nb_read", args{"path": "tab.ipynb"})
			a.call("list_variables", args{"kernel": "tab.ipynb"})
			a.call("marks__allowed", args{"word": e.newWord(perhaps)})
			held[i] = [2]int{procCount(e.t, a.cmd.Process.Pid, "fd"), len(descendants(a.cmd.Process.Pid))}
		}
		return held[0][0] <= held[1][0] && held[0][1] <= held[1][1]
	})
	var goroutines [2]int
	for i, a := range []*notedAgent{e.old, fresh} {
		e.endWithAll(a.cmd.Process.Pid, a.notes, func() { goroutines[i] = a.quitAndCountGoroutines() })
	}
	if e.t.Logf("their goroutines: %v", goroutines); goroutines[0] > goroutines[1]+4 {
		e.t.Errorf("goroutines have leaked:\n%s", &e.old.stderr)
	}
	printed := runCommand(e.t, e.sb, 0, "exec", "--kernel", "tab.ipynb", "import os; print('process', os.getpid())").stdout.String()
	kernel, _ := strconv.Atoi(reply{t: e.t, text: printed}.find(`process (\d+)`))
	runCommand(e.t, e.sb, 0, "disconnect", "tab.ipynb") // or the last copy stays for two minutes
	kerneltest.Eventually(e.t, "every copy to end", func() bool { return len(descendants(kernel)) == 0 })
	if files := kernelFiles(e.sb); len(files) != 1 {
		e.t.Errorf("want only the tab's connection file, got %v", files)
	}
	kept := []string{"tab.ipynb", "own.ipynb", "victim.ipynb", "proof.ipynb", "refused.ipynb", "marks", ".ipynb_checkpoints"}
	for _, folder := range []string{e.sb.Workspace, filepath.Join(e.aside, "tmp")} {
		entries, err := os.ReadDir(folder)
		must(e.t, err)
		if left := slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return slices.Contains(kept, entry.Name()) }); len(left) > 0 {
			e.t.Errorf("left in %s: %v", folder, left)
		}
	}
}

func (e *everything) requireWords() {
	e.page.Command("docmanager:save", nil)
	const validate = "import nbformat\nfor name in 'tab', 'own', 'victim':\n    book = nbformat.read(name + '.ipynb', 4); nbformat.validate(book); print(book.cells[0].source)"
	notes, err := e.sb.Command(kerneltest.Current(e.t).Python, "-c", validate).CombinedOutput()
	if err != nil || !strings.Contains(string(notes), "END\n# "+e.typed+"\n") {
		e.t.Errorf("a notebook is invalid, or lacks what was typed: %v\n%s", err, notes)
	}
	marks, err := os.ReadFile(e.file("marks"))
	must(e.t, err)
	found := map[string]int{}
	for word := range strings.FieldsSeq(string(notes) + string(marks)) {
		found[word]++
	}
	for word, want := range e.words {
		if found[word] < want.least || found[word] > want.most {
			e.t.Errorf("%s took effect %d times, want %+v", word, found[word], want)
		}
	}
}
