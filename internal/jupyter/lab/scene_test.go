package lab_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/dev/labtest"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
)

const training = "import os, time\nprint('started', flush=True)\nwhile not os.path.exists('finish'): time.sleep(0.01)\nos.remove('finish')\nprint('done')"

var notebook = []labtest.Cell{
	{ID: "title", Type: "markdown", Source: "# Sales"},
	{ID: "load", Type: "code", Source: "rows = [3, 1, 4]\ntotal = sum(row)\nprint(total)", Output: "old output\n", Count: 7},
	{ID: "train", Type: "code", Source: training},
	{ID: "notes", Type: "code", Source: "# notes"},
}

// scene is a notebook that is open in a real page, and kerneltap's view of it.
type scene struct {
	*testing.T
	sb   *kerneltest.Sandbox
	lab  *labtest.Lab
	page *labtest.Page
	tabs *lab.Tabs
	tab  lab.Tab
	file string
}

func newTabs(t *testing.T, sb *kerneltest.Sandbox) *lab.Tabs {
	finder := discovery.NewFinder([]string{sb.RuntimeDir})
	finder.Reach = func(string) bool { return false }
	tabs := lab.NewWith(finder)
	t.Cleanup(tabs.Close)
	return tabs
}

func newScene(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env, route string, flags ...string) scene {
	s := scene{T: t, sb: sb, tabs: newTabs(t, sb), lab: labtest.Start(t, sb, env, flags...)}
	s.file = labtest.WriteNotebook(t, sb, "my work/a.ipynb", notebook...)
	s.page = s.lab.OpenAt(t, route+"my work/a.ipynb")
	s.page.WaitForKernel()
	s.tab = s.find()
	return s
}

// run gives each case the first notebook, by undoing what the last one left.
func (s scene) run(name string, test func(scene)) {
	s.Run(name, func(t *testing.T) {
		s.T, s.page = t, s.page.For(t)
		s.tab = s.find()
		defer func() {
			s.screenshot("end")
			s.page.Command("kerneltap:keep-all", nil)
			s.page.Eval(`panel.content.mode = 'command'; return panel.context.revert()`, nil, nil)
		}()
		test(s)
	})
}

// screenshot is for a developer who sets KERNELTAP_TEST_SCREENSHOTS to a folder.
func (s scene) screenshot(name string) {
	if dir := os.Getenv("KERNELTAP_TEST_SCREENSHOTS"); dir != "" {
		s.page.Screenshot(filepath.Join(dir, strings.ReplaceAll(s.Name(), "/", "-")+"-"+name+".png"))
	}
}

func (s scene) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s scene) fails(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want: %v", err, want)
	}
}

func (s scene) equal(got, want any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("-want +got:\n%s", diff)
	}
}

func (s scene) presence() lab.Presence {
	s.Helper()
	presence, err := s.tabs.Local(s.Context(), s.file)
	s.must(err)
	return presence
}

func (s scene) find() (tab lab.Tab) {
	s.Helper()
	kerneltest.Eventually(s, "the tab to answer", func() bool { tab = s.presence().Tab; return tab != nil })
	return tab
}

func (s scene) apply(steps ...lab.Step) {
	s.Helper()
	s.must(s.tab.Apply(s.Context(), "Claude Code", steps))
}

func (s scene) cell(id string) labtest.Cell {
	for _, cell := range s.page.Cells() {
		if cell.ID == id {
			return cell
		}
	}
	return labtest.Cell{}
}

func (s scene) order() string {
	var ids []string
	for _, cell := range s.page.Cells() {
		ids = append(ids, cell.ID)
	}
	return strings.Join(ids, " ")
}

func (s scene) value(script string) (value any) {
	s.Helper()
	s.page.Eval(script, nil, &value)
	return value
}

func (s scene) waitForOutput(id, want string) {
	s.Helper()
	s.page.Wait(`const {model} = cell(arg[0]); return model.executionCount && model.outputs.toJSON().map(o => o.text ?? o.ename).join('') === arg[1]`, []string{id, want})
}

func (s scene) startTraining() {
	s.page.Edit("train")
	s.page.Press("Control+Enter")
	s.page.Wait(`return cell('train').model.outputs.length`, nil)
}

func (s scene) finishTraining() {
	s.must(os.WriteFile(filepath.Join(filepath.Dir(s.file), "finish"), nil, 0o600))
	s.waitForOutput("train", "started\ndone\n")
}

type readCell struct {
	ID, Source string
	Outputs    []struct {
		Text string
		Data map[string]any
	}
}

func (s scene) read(options lab.ReadOptions) (lab.Snapshot, []readCell) {
	s.Helper()
	snapshot, err := s.tab.Read(s.Context(), options)
	s.must(err)
	var parsed struct{ Cells []readCell }
	s.must(json.Unmarshal(snapshot.Notebook, &parsed))
	return snapshot, parsed.Cells
}

// ask returns once the question is in the page. The answer is "" after cancel.
func (s scene) ask(question lab.Question) (answer <-chan lab.Answer, cancel func()) {
	ctx, cancel := context.WithCancel(s.Context())
	answers := make(chan lab.Answer, 1)
	go func() {
		got, _ := s.tab.Ask(ctx, question)
		answers <- got
	}()
	s.page.WaitFor(".kt-question, .kt-pointer")
	return answers, cancel
}

func replace(id, expect, source string) lab.Step {
	return lab.Step{Op: "replace", Cell: id, Expect: expect, Source: source}
}
