package saved

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/tool"
)

type args = tooltest.Args

func withNotebook(t *testing.T, options tool.Options, sources ...string) *tooltest.Server {
	s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{Analyze, Capture, Card, Graph, Read}, Options: options})
	var cells []args
	for i, source := range sources {
		cells = append(cells, args{"cell_type": "code", "source": source, "execution_count": i + 1, "outputs": []args{}, "metadata": args{}})
	}
	s.WriteFile("a.ipynb", tool.JSON(args{"nbformat": 4, "nbformat_minor": 4, "metadata": args{}, "cells": cells}))
	return s
}

var file = args{"path": "a.ipynb"}

func TestAnalyze(t *testing.T) {
	s := withNotebook(t, tool.Options{}, slices.Repeat([]string{"print(nope)"}, 2000)...)
	if text := s.Call(Analyze, file).Has(`"ok":true`, `"omitted":{`, "undefined_name").ModelText(); !json.Valid([]byte(text)) {
		t.Errorf("the answer was cut: %s", text)
	}
	s.Call(Analyze, nil).Fails(fault.InvalidInput, `"ok":false`, "exactly one of path and text")
	s.Call(Analyze, args{"text": "{"}).Fails(fault.InvalidJSON)
	s.Call(Analyze, args{"path": "../a.ipynb"}).Fails(fault.PathEscape)
}

func TestCaptureAndCard(t *testing.T) {
	s := withNotebook(t, tool.Options{}, "print(nope)")
	captured := s.Call(Capture, file).Has(`"recordPath":".notebook-capture/`).Value
	s.Call(Card, args{"capture": captured}).Has(`"markdown":"# `, `"sarif":{`, "undefined_name")
	withNotebook(t, tool.Options{ReadOnly: true}, "1").Call(Capture, file).Has("read-only").Lacks("recordPath")
}

func TestGraph(t *testing.T) {
	s := withNotebook(t, tool.Options{}, "x = 1", "y = x")
	s.Call(Graph, args{"path": "a.ipynb", "name": "x", "format": "json"}).Has(`"needs":[]`, `"rerun":[2]`, `"madeBy":[1]`)
	s.Call(Graph, args{"path": "a.ipynb", "format": "json"}).Has(`"edges":[{`).Lacks("needs", "omitted")
	s.Call(Graph, args{"path": "a.ipynb", "format": "dot"}).Has("digraph")
	s.Call(Graph, args{"path": "a.ipynb", "cell": 3}).Fails(fault.NotFound)
}

func TestRead(t *testing.T) {
	s := withNotebook(t, tool.Options{}, "x = 1", strings.Repeat("y = 2\n", 3000), strings.Repeat("z = 3\n", 3000))
	s.Call(Read, file).Has("a.ipynb: 3 cells", "  x = 1", "1 more cell: pass offset=2")
	s.Call(Read, args{"path": "a.ipynb", "offset": 2}).Has("cell 3", "z = 3").Lacks("more cell")
	s.Call(Read, args{"path": "a.ipynb", "offset": 3}).Has("No cells from offset=3")
}
