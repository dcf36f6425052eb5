package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestSoakCells(t *testing.T) {
	cells := soakCells(soakSize(t, 200, 10_000))
	t.Parallel()
	start := func(sb *kerneltest.Sandbox) *kerneltest.Kernel {
		return sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{
			Notebook: filepath.Join(sb.Workspace, "soak.ipynb"), Variables: map[string]string{"PYTHONHASHSEED": "0"},
		})
	}
	sb := kerneltest.NewSandbox(t)
	alone, read := start(kerneltest.NewSandbox(t)), start(sb)
	writeFile(t, filepath.Join(sb.Workspace, "soak.ipynb"), soakNotebook)
	recorded := startRecording(t, sb, read)
	readers := &soakReaders{agent: startAgent(t, sb), succeeded: map[string]int{}, midCell: map[string]int{}, refused: map[string]int{}}
	stop := keepDoing(t, readers.round(1), readers.round(2))

	both := func(code string, meanwhile func()) kerneltest.Result {
		t.Helper()
		first, second := alone.Start(code), read.Start(code)
		meanwhile()
		want, got := first.Wait(), second.Wait()
		if want.Status == "aborted" || !reflect.DeepEqual(got, want) {
			t.Fatalf("the kernels differ at\n%s\n%s", code, firstDifference(fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want)))
		}
		return want
	}
	succeed := func(code string, meanwhile func()) {
		t.Helper()
		if result := both(code, meanwhile); result.Status != "ok" {
			t.Fatalf("%s\nended as %+v", code, result)
		}
	}
	succeed(soakPrelude, func() {})
	failures, figures, held := 0, 0, 0
	for i, code := range cells {
		result := both(code, func() {})
		if result.Status == "error" {
			failures++
		}
		figures += len(slices.DeleteFunc(result.Displays, func(bundle map[string]any) bool { return bundle["image/png"] == nil }))
		if i%100 == 99 {
			// However loaded the machine is, this cell lasts until it has been read.
			hold := filepath.Join(sb.Workspace, "hold")
			writeFile(t, hold, "")
			succeed("churn(rows0, table0, 0)", func() {
				readers.awaitMidCellReads(t)
				must(t, os.Remove(hold))
			})
			held++
		}
		if i%1000 == 999 {
			succeed("report()", func() {})
			t.Logf("alike after %d cells", i+1)
		}
	}
	succeed("report()", func() {})
	kerneltest.Eventually(t, "a figure to be drawn between cells", func() bool { return readers.count(readers.succeeded, "get_images variable") > 0 })
	stop()
	succeed("report()", func() {})

	if got, want := shownBesideResults(read), shownBesideResults(alone); got != want {
		t.Errorf("the notebooks differ: %s", firstDifference(got, want))
	}
	if failures == 0 || failures > len(cells)/8 || figures < len(cells)/100 {
		t.Errorf("%d cells gave %d errors and %d figures", len(cells), failures, figures)
	}
	readers.requireEveryTool(t)
	requireParts(t, runCommand(t, sb, 0, "activity", "--limit", "1").stdout.String(), "report()")
	recorded.requireRunning(t)
	t.Logf("%d cells and %d held ones, %d errors, %d figures\nreads: %v\nin mid-cell: %v\nrefused: %v", len(cells), held, failures, figures, readers.succeeded, readers.midCell, readers.refused)
}

const soakNotebook = `{"nbformat": 4, "nbformat_minor": 4, "metadata": {"language_info": {"name": "python"}}, "cells": [
{"cell_type": "code", "metadata": {}, "execution_count": 2, "outputs": [], "source": "n0 = 1\nrows0 = [n0]"}]}`

// shownBesideResults is what comparing results leaves out: the order of outputs, tracebacks, and output that belongs to no cell.
func shownBesideResults(kernel *kerneltest.Kernel) string {
	var shown strings.Builder
	for _, m := range kernel.Messages() {
		switch own := m.ParentUsername == "person"; {
		case m.Type == "status", m.Type == "iopub_welcome", m.Type == "stream" && own:
		case m.Type == "stream" && m.ParentID == "": // the debugger's notice, as the kernel starts
		case m.Type == "error" || !own:
			fmt.Fprintln(&shown, m.Type, m.Content)
		default:
			fmt.Fprintln(&shown, m.Type, m.Content["execution_count"])
		}
	}
	return shown.String()
}

func firstDifference(got, want string) string {
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	from := max(same-200, 0)
	return fmt.Sprintf("read:  %.600q\nalone: %.600q", got[from:], want[from:])
}

// soakReaders call every reading tool, and count what succeeded.
type soakReaders struct {
	agent *agent

	mu                 sync.Mutex
	succeeded, midCell map[string]int // by tool
	refused            map[string]int // by code
}

// midCellSigns show in a tool's reply only if it read the kernel while churn ran.
var midCellSigns = map[string]string{"list_variables": "under way", "inspect_variable": "under way", "get_stack": "source"}

func (s *soakReaders) round(seed uint64) func() {
	random := rand.New(rand.NewPCG(seed, 0))
	paths := []string{
		"n%d", "rows%d", "table%d", "lazy%d", "lazy%d['absent']", "array%d", "frame%d", "frame%d['a']", "gen%d", "it%d",
		"hooked%d", "hooked%d.costly", "hooked%d.absent", "hooked%d[0]", "spare%d",
		"costly%d", "costly%d.held", "mapped%d", "mapped%d[0]",
	}
	return func() {
		for range 3 {
			s.read("list_variables", args{"changed": random.IntN(2) == 0})
			s.read("list_variables", args{"filter": "mid_cell"})
			s.read("inspect_variable", args{"name": "mid_cell"})
			s.read("get_stack", nil)
			for range 3 {
				s.read("inspect_variable", args{"name": fmt.Sprintf(paths[random.IntN(len(paths))], random.IntN(4)), "stats": random.IntN(2) == 0})
			}
		}
		s.read("inspect_variable", args{"name": []string{"rng", "fig", "ax", "calls", "Out"}[random.IntN(5)]})
		s.read("inspect_variable", args{"name": []string{"source", "rows", "table", "item"}[random.IntN(4)], "frame": random.IntN(2)})
		s.read("get_images", args{"variable": "fig"})
		for _, tool := range []string{"get_activity", "get_images", "get_environment", "check_state"} {
			s.read(tool, nil)
		}
		for _, tool := range []string{"nb_read", "nb_graph", "nb_analyze", "nb_card"} {
			s.read(tool, args{"path": "soak.ipynb"})
		}
	}
}

func (s *soakReaders) read(tool string, arguments args) {
	r := s.agent.call(tool, arguments)
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.isError {
		code, _, _ := strings.Cut(r.body(), ":")
		if s.refused[code]++; !slices.Contains([]string{"NOT_FOUND", "UNSUPPORTED", "KERNEL_BUSY", "TIMEOUT"}, code) || strings.Contains(r.text, "The probe failed") {
			s.agent.t.Errorf("%s %v: %s", tool, arguments, r.text)
		}
		return
	}
	if arguments["variable"] != nil {
		tool += " variable"
	}
	s.succeeded[tool]++
	if sign := midCellSigns[tool]; sign != "" && strings.Contains(r.text, sign) && strings.Contains(r.text, "(python, busy") {
		s.midCell[tool]++
	}
}

func (s *soakReaders) count(counts map[string]int, tool string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return counts[tool]
}

func (s *soakReaders) awaitMidCellReads(t *testing.T) {
	t.Helper()
	s.mu.Lock()
	before := maps.Clone(s.midCell)
	s.mu.Unlock()
	for tool := range midCellSigns {
		kerneltest.Eventually(t, tool+" to succeed in mid-cell", func() bool { return s.count(s.midCell, tool) >= before[tool]+3 })
	}
}

func (s *soakReaders) requireEveryTool(t *testing.T) {
	t.Helper()
	var list struct {
		Tools []struct {
			Name        string
			Annotations struct{ ReadOnlyHint bool }
		}
	}
	must(t, json.Unmarshal(s.agent.request("tools/list", args{}), &list))
	for _, tool := range list.Tools {
		if tool.Annotations.ReadOnlyHint && s.succeeded[tool.Name] == 0 {
			t.Errorf("%s never succeeded", tool.Name)
		}
	}
}
