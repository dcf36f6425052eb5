//go:build linux

package hosttest

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// longWait is, at full size, more than Codex and opencode give a call by default.
var longWait = kerneltest.Size(time.Second, 310*time.Second)

const notebook = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {},
 "cells": [{"id": "total", "cell_type": "code", "metadata": {}, "execution_count": null, "outputs": [], "source": "runs.append(1)"}]}`

// scene is a user with two notebooks, one of them disconnected, and a blocked pattern.
type scene struct {
	*machine
	*model
	t      *testing.T
	host   host
	user   user
	kernel *kerneltest.Session
}

func newScene(t *testing.T, h host, setupFlags ...string) *scene {
	s := &scene{machine: newMachine(t), model: newModel(t, h.dialect), t: t, host: h}
	s.write("work/sales.ipynb", notebook)
	// The server does not start without this variable, whose name makes Gemini CLI withhold it.
	s.environ = append(s.environ, "SECRET_STORE="+s.path("store"))
	s.write("xdg-config/kerneltap/config.yaml", "security: {blocked: [{pattern: DROP TABLE}]}\nnotebook: {root: '${SECRET_STORE}'}")
	server := s.StartServer(t, kerneltest.Current(t))
	s.kernel = server.StartSession("sales.ipynb")
	s.kernel.MustRun("runs = []")
	server.StartSession("private.ipynb").MustRun("salary = 1")
	s.kerneltap("disconnect", "private.ipynb")
	s.kerneltap(append([]string{"setup", h.name}, setupFlags...)...)
	s.kerneltap("doctor")
	return s
}

// begin starts the host, and returns its first request to the model.
func (s *scene) begin() object {
	s.exited = s.host.start(s.machine, s.host.command(s.machine, s.url), &s.user).exited
	return s.await()
}

func (s *scene) plot() {
	s.call("list_variables", object{}).has("runs") // kerneltap has attached
	s.kernel.MustRun("import matplotlib.pyplot as plt\nplt.figure(figsize=(4, 2)); plt.plot([1, 3, 2], color='#ff0000', linewidth=9); plt.show()")
}

// hasPlot looks for the red line.
func (r *result) hasPlot() {
	r.t.Helper()
	if len(r.images) != 1 {
		r.t.Fatalf("%d images reached the model:\n%s", len(r.images), r.text)
	}
	size := r.images[0].Bounds().Size()
	for i := range size.X * size.Y {
		if red, green, _, _ := r.images[0].At(i%size.X, i/size.X).RGBA(); red == 0xffff && green == 0 {
			return
		}
	}
	r.t.Error("the image is not the plot")
}

func (s *scene) requireRuns(want string) {
	s.t.Helper()
	if got := s.kernel.MustRun("runs").Value; got != want {
		s.t.Fatalf("runs is %s, want %s", got, want)
	}
}

// answered makes a call that needs approval, and requires that the user is asked once and shown the code.
// The action is that of a form: where a host has none, or cancels it, the user runs the command.
func (s *scene) answered(action, command, code, tool string, arguments object) *result {
	s.t.Helper()
	before := s.kernel.MustRun("runs").Value
	s.user.willAnswer(action)
	r := s.call(tool, arguments)
	forms, others := s.user.willAnswer("cancel")
	if s.host.showsForm && (len(forms) != 1 || !strings.Contains(forms[0], code)) || others > 0 {
		s.t.Fatalf("the host asked %d time(s) itself, and showed %q", others, forms)
	}
	if s.host.showsForm && action != "cancel" {
		return r
	}
	r.has("APPROVAL_REQUIRED")
	s.requireRuns(before)
	var queue struct{ Approvals []struct{ ID, Code string } }
	must(s.t, json.Unmarshal([]byte(s.kerneltap("approvals", "--json")), &queue))
	if len(queue.Approvals) != 1 || !strings.Contains(queue.Approvals[0].Code, code) {
		s.t.Fatalf("the queue holds %v", queue.Approvals)
	}
	s.kerneltap(command, queue.Approvals[0].ID)
	r = s.call(tool, arguments)
	if forms, others := s.user.willAnswer("cancel"); len(forms)+others > 0 {
		s.t.Fatalf("the user was asked again: %q", forms)
	}
	return r
}

func TestEachHostFromTheEntryThatSetupWrote(t *testing.T) {
	for _, h := range []host{codex, claude, gemini, opencode} {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, h, "--ask-once")
			s.begin()
			s.plot()
			s.call("get_images", object{}).hasPlot()

			s.call("get_environment", object{}).has("sales.ipynb").lacks("private.ipynb")
			s.call("list_variables", object{"kernel": "private.ipynb"}).has("NO_KERNEL").lacks("salary")
			s.call("execute_code", object{"code": "runs.append('drop table')"}).has("DENIED", "security.blocked")
			s.requireRuns("[]")

			s.call("nb_read", object{"path": "sales.ipynb"}).has("id=total")
			const edited = "runs.append(2); print(6 * 7007)"
			edit := object{"path": "sales.ipynb", "run": true, "edits": []object{{"op": "replace", "cell": "total", "source": edited}}}
			s.answered("accept", "approve", edited, "edit_cells", edit).has("42042")
			s.requireRuns("[2]")
			if saved := s.read("work/sales.ipynb"); !strings.Contains(saved, edited) {
				t.Errorf("the notebook is %s", saved)
			}

			s.answered("decline", "deny", "append(3)", "execute_code", object{"code": "runs.append(3)"}).has("DENIED")
			s.requireRuns("[2]")

			// `claude -p` cancels a form that nobody can see.
			slow := fmt.Sprintf("import time; time.sleep(%v); runs.append(4); print(7 * 7007)", longWait.Seconds())
			s.answered("cancel", "approve", slow, "execute_code", object{"code": slow, "timeout_seconds": 600}).has("49049")
			s.requireRuns("[2, 4]")
		})
	}
}

func TestWithoutAskOnceTheHostAsksToo(t *testing.T) {
	for _, h := range []host{codex, claude} {
		t.Run(h.name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, h)
			s.begin()
			s.user.willAnswer("accept")
			s.call("execute_code", object{"code": "runs.append(1)"})
			s.requireRuns("[1]")
			if forms, others := s.user.willAnswer("cancel"); len(forms) != 1 || others != 1 {
				t.Errorf("the host asked %d time(s) itself, and showed %q", others, forms)
			}
		})
	}
}

func TestCodexGetsAPlotFromJavaScript(t *testing.T) {
	t.Parallel()
	s := newScene(t, codex)
	if first := encode(s.begin()); !strings.Contains(first, "plots, variables, errors and cells") {
		t.Errorf("the model is not told what kerneltap is for: %s", first)
	}
	s.plot()
	// Codex's own example takes the first block for an image. That fails, and uses the plot up.
	const get = "const result = await tools.mcp__kerneltap__get_images(%s); "
	s.make(&call{script: fmt.Sprintf(get, "{}") + "image(result.content[0])"})
	retry := s.make(&call{script: fmt.Sprintf(get, "{}") + "text(result.content[0].text)"}).has("pass ids: ")
	advice := regexp.MustCompile(`ids: \[.*?\]`).FindString(retry.text)
	s.make(&call{script: fmt.Sprintf(get, "{"+advice+"}") + "image(result.content[1])"}).hasPlot()
}

// This shows that the disconnect in the first test holds because of the entry.
func TestCodexWithholdsVariablesThatTheEntryDoesNotName(t *testing.T) {
	t.Parallel()
	s := newScene(t, codex)
	const file = "work/.codex/config.toml"
	s.write(file, strings.Replace(s.read(file), `"XDG_STATE_HOME", `, "", 1))
	if out, err := s.command(s.binary(), "doctor").Output(); err == nil || !strings.Contains(string(out), "env_vars lacks XDG_STATE_HOME") {
		t.Errorf("doctor: %v\n%s", err, out)
	}
	s.begin()
	s.call("list_variables", object{"kernel": "private.ipynb"}).has("salary")
}

func TestCodexStartsAKernelFromTheActiveEnvironment(t *testing.T) {
	t.Parallel()
	s := &scene{machine: newMachine(t), model: newModel(t, codex.dialect), t: t, host: codex}
	active := filepath.Dir(filepath.Dir(kerneltest.Current(t).Python))
	s.environ = append(s.environ, "VIRTUAL_ENV="+active)
	s.kerneltap("setup", "codex", "--ask-once")
	s.begin()
	s.user.willAnswer("accept")
	s.call("open_notebook", object{"path": "new.ipynb"})
	s.call("execute_code", object{"code": "import sys; print('prefix', sys.prefix)"}).has("prefix " + active)
}
