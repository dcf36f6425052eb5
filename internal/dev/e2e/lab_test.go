package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
)

// The same text is valid Python and R.
const broken, fixed, doubled = "rows = 4\ntotal = row * 2\nprint(total)", "rows = 4\ntotal = rows * 2\nprint(total)", "print(total * 2)"

func writeStory(t *testing.T, sb *kerneltest.Sandbox, spec string) {
	train := "import os, time\nprint('started')\nwhile not os.path.exists('go'): time.sleep(0.02)"
	if spec == "ir" {
		train = "message('started')\nwhile (!file.exists('go')) Sys.sleep(0.02)"
	}
	file := labtest.WriteNotebook(t, sb, "sales.ipynb",
		labtest.Cell{ID: "load", Source: broken, Output: "old output\n", Count: 7}, labtest.Cell{ID: "train", Source: train}, labtest.Cell{ID: "notes", Source: "# notes"})
	if data, err := os.ReadFile(file); spec == "ir" && err == nil {
		writeFile(t, file, strings.NewReplacer(`"python3"`, `"ir"`, `"python"`, `"R"`).Replace(string(data)))
	}
}

func cellOf(page *labtest.Page, id string) labtest.Cell {
	for _, cell := range page.Cells() {
		if cell.ID == id {
			return cell
		}
	}
	return labtest.Cell{}
}

// answerInPage presses a button of the question that a call is waiting on.
func (a *agent) answerInPage(page *labtest.Page, call <-chan response, label string) {
	a.t.Helper()
	kerneltest.Eventually(a.t, "the question", func() (shown bool) {
		if len(call) > 0 {
			a.t.Fatalf("the call did not wait for an answer:\n%s", a.parse(a.await(call)).text)
		}
		page.Eval(`return document.querySelector('.kt-question, .kt-pointer') !== null`, nil, &shown)
		return shown
	})
	if folder := os.Getenv("KERNELTAP_TEST_SCREENSHOTS"); folder != "" {
		page.WaitFor(".kt-primary:enabled")
		page.Screenshot(filepath.Join(folder, filepath.Base(a.t.Name())+"-"+label+".png"))
	}
	page.Answer(label)
}

// fixWhileTheUserWorks is the whole loop through MCP, while one cell trains and the user types in another.
func fixWhileTheUserWorks(t *testing.T, page *labtest.Page, a *agent, workspace string) {
	page.Edit("train")
	page.Press("Control+Enter")
	kerneltest.Eventually(t, "the training", func() bool { return strings.Contains(cellOf(page, "train").Output, "started") })
	page.Edit("notes")
	page.Type(" unsaved", 0)
	a.until("# notes unsaved", "nb_read", args{"path": "sales.ipynb"}).has("from the user's tab", "id=notes, active", "> old output")

	const keys = " and the user keeps on typing"
	typed := make(chan struct{})
	go func() {
		defer close(typed)
		page.Type(keys, 20*time.Millisecond)
	}()
	_, answer := a.begin("tools/call", args{"name": "edit_cells", "arguments": args{"path": "sales.ipynb", "run": true, "timeout_seconds": 300, "edits": []args{
		{"op": "replace", "cell": "load", "source": fixed}, {"op": "insert", "after": "load", "source": doubled},
	}}})
	<-typed
	a.answerInPage(page, answer, "Run")
	page.Type("!", 0)
	writeFile(t, filepath.Join(workspace, "go"), "")
	ran := a.parse(a.await(answer)).succeeds().has("replaced cell 1, id=load", "In[2] by agent, ok", "8\n", "In[3] by agent, ok", "16")
	added := ran.find(`inserted cell 2, id=(\S+)`)
	kerneltest.Eventually(t, "the outputs in the cells", func() bool {
		return strings.HasSuffix(cellOf(page, "load").Output, "8\n") && strings.HasSuffix(cellOf(page, added).Output, "16\n") && cellOf(page, added).Count == 3
	})
	a.call("get_activity", args{"limit": 1}).has("In[3] by agent, ok", doubled)

	page.Click(`.kt-summary button:text-is("Undo all")`)
	page.Type("?", 0)
	if load, notes := cellOf(page, "load"), cellOf(page, "notes"); len(page.Cells()) != 3 || load.Source != broken || load.Output != "old output\n" || notes.Source != "# notes unsaved"+keys+"!?" {
		t.Errorf("after Undo the cells are %+v", page.Cells())
	}
}

func fixInLab(t *testing.T, env kerneltest.Env, route string, spec *kerneltest.Spec) (*kerneltest.Sandbox, *labtest.Page, *agent) {
	sb, name := kerneltest.NewSandbox(t), ""
	if spec != nil {
		name = sb.InstallSpec(t, *spec)
	}
	writeStory(t, sb, name)
	page := labtest.Start(t, sb, env).OpenAt(t, route+"sales.ipynb")
	page.WaitForKernel()
	a := startClient(t, sb.Command(kerneltest.Binary(t), "mcp"), "my-agent")
	fixWhileTheUserWorks(t, page, a, sb.Workspace)
	return sb, page, a
}

func TestFixingInJupyterLab(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	sb, page, _ := fixInLab(t, kerneltest.Current(t), "/lab/tree/", nil)
	a, book := startAgent(t, sb, "--execute", "allow"), "sales.ipynb"
	insert := func(sources ...string) args {
		var edits []args
		for _, source := range sources {
			edits = append(edits, args{"op": "insert", "source": source})
		}
		return args{"path": book, "edits": edits, "run": true}
	}

	t.Log("the agent's cells count as cells, and only the stale ones run")
	a.call("edit_cells", args{"path": book, "edits": []args{{"op": "replace", "cell": "load", "old": "row *", "new": "3 *"}}}).has("Stale until run again: load")
	a.call("check_state", nil).has("as it is in the user's tab", "run cell").lacks("agent")
	a.call("run_cells", args{"path": book, "select": "stale"}).succeeds().has("id=load", "output: 6").lacks("id=train")

	t.Log("a plot comes with the reply, and a later agent finds it in the tab")
	if plot := a.call("edit_cells", insert("from PIL import Image\nImage.new('RGB', (30, 20))")).succeeds(); len(plot.pictures) != 1 {
		t.Errorf("%d pictures with:\n%s", len(plot.pictures), plot.text)
	}
	startAgent(t, sb).until("in the user's tab", "get_images", nil).has("png 30x20", "not captured")

	t.Log("a failure stops the run, also one that publishes no error")
	a.call("edit_cells", insert("1 / 0", "never = 1")).has("ZeroDivisionError", "will not run")
	a.call("edit_cells", insert("%no_such_magic", "never = 2")).has("by agent, error", "UsageError", "will not run")
	a.call("list_variables", nil).lacks("never")

	t.Log("a denial in the page runs nothing")
	asking := startAgent(t, sb)
	_, answer := asking.begin("tools/call", args{"name": "execute_code", "arguments": args{"code": "never = 3", "timeout_seconds": 300}})
	asking.answerInPage(page, answer, "Deny")
	asking.parse(asking.await(answer)).fails("DENIED")
	a.call("list_variables", nil).lacks("never")
	requireParts(t, runCommand(t, sb, 2, "undo", book).stderr.String(), "CONFLICT")
}

func TestFixingAnRNotebook(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	fixInLab(t, kerneltest.Current(t), "/lab/tree/", &kerneltest.R)
}

func TestFixingBesideCollaboration(t *testing.T) {
	env := kerneltest.Collaboration(t)
	t.Parallel()
	fixInLab(t, env, "/lab/tree/", nil)
}

func TestFixingThroughAHub(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	far, near := kerneltest.NewSandbox(t), kerneltest.NewSandbox(t)
	writeStory(t, far, "")
	writeFile(t, filepath.Join(near.Workspace, "sales.ipynb"), cleanNotebook)
	_, err := lab.Install(far.DataDir)
	must(t, err)
	browser, hub := labtest.StartBrowser(t, far), far.StartHub(t, labtest.ServerFlags...)
	address := hub.URL + "/lab/tree/sales.ipynb?token=" + hub.Token
	page := browser.Open(t, address)
	page.WaitForKernel()
	runCommand(t, near, 0, "connect", address)
	fixWhileTheUserWorks(t, page, startAgent(t, near), far.Workspace)
	if local, _ := os.ReadFile(filepath.Join(near.Workspace, "sales.ipynb")); string(local) != cleanNotebook {
		t.Errorf("the local file of the same name is now %s", local)
	}
}

// Package lab tests these on every run, one level down.
func TestSoakFixingInOtherVersions(t *testing.T) {
	if kerneltest.Size(true, false) {
		t.Skip("run by `make soak`")
	}
	t.Run("JupyterLab 4.0", func(t *testing.T) { fixInLab(t, kerneltest.OldestLab(t), "/lab/tree/", nil) })
	t.Run("Notebook 7", func(t *testing.T) { fixInLab(t, kerneltest.Notebook(t), "/notebooks/", nil) })
}

// An editor that is no Jupyter Server, such as VS Code, has no tab that we can reach.
func TestEditingAndRunningWithoutATab(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	file := labtest.WriteNotebook(t, sb, "a.ipynb", labtest.Cell{ID: "load", Source: broken}, labtest.Cell{ID: "use", Source: doubled})
	original, err := os.ReadFile(file)
	must(t, err)
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	a, all := startAgent(t, sb, "--execute", "allow"), args{"path": "a.ipynb", "select": "all"}
	a.until("a.ipynb (python", "list_variables", nil)
	a.call("run_cells", all).has("In[1] by agent, error", "NameError", "will not run: use")

	fix := args{"path": "a.ipynb", "edits": []args{{"op": "replace", "cell": "load", "old": "row *", "new": "rows *"}}}
	runCommand(t, sb, 0, "approve", a.call("edit_cells", fix).has("APPROVAL_REQUIRED").find("`kerneltap approve (\\w+)`"))
	a.call("edit_cells", fix).succeeds().has("in the file")

	held := kernel.Hold("", "")
	a.until("busy", "get_stack", nil)
	a.call("run_cells", args{"path": "a.ipynb", "select": "all", "timeout_seconds": 0}).has("KERNEL_BUSY", "will not run: load, use")
	held.Release()
	a.call("run_cells", all).has("In[3] by agent, ok", "In[4] by agent, ok", "output: 16", "outputs are not in it")

	a.call("restart_kernel", nil).fails("UNSUPPORTED").has("in the editor")

	runCommand(t, sb, 0, "undo", "a.ipynb")
	if now, _ := os.ReadFile(file); string(now) != string(original) {
		t.Errorf("after undo: %s", now)
	}
}
