package edit

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t failer, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Cell{})); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func requireFault(t *testing.T, err error, code fault.Code, words string) {
	t.Helper()
	if err == nil || fault.Of(err, "").Code != code || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want %s with %q", err, code, words)
	}
}

func allShown(Cell) bool { return true }

// notebookOf has a code cell for each source; in format 4.5 their ids are a, b, c and so on.
// What follows " => " in a source is the cell's output.
func notebookOf(minor int, sources ...string) []byte {
	cells := []any{}
	for i, source := range sources {
		source, printed, hasOutput := strings.Cut(source, " => ")
		cell := map[string]any{"cell_type": "code", "metadata": map[string]any{}, "source": source, "execution_count": nil, "outputs": []any{}}
		if hasOutput {
			cell["execution_count"] = len(printed)
			cell["outputs"] = []any{map[string]any{"output_type": "stream", "name": "stdout", "text": printed}}
		}
		if minor >= 5 {
			cell["id"] = fmt.Sprintf("%c", 'a'+i)
		}
		cells = append(cells, cell)
	}
	data, _ := json.MarshalIndent(map[string]any{"cells": cells, "metadata": map[string]any{}, "nbformat": 4, "nbformat_minor": minor}, "", " ")
	return data
}

func cellsOf(t failer, data []byte) []Cell {
	t.Helper()
	cells, err := Cells(data)
	must(t, err)
	return cells
}

func sourcesOf(cells []Cell) (sources []string) {
	for _, cell := range cells {
		sources = append(sources, cell.Source)
	}
	return sources
}

func whole(cell, source string) Request { return Request{Op: Replace, Cell: cell, Source: &source} }

func swap(cell, old, text string) Request {
	return Request{Op: Replace, Cell: cell, Old: &old, New: &text}
}

func add(after, source string) Request { return Request{Op: Insert, After: after, Source: &source} }

func remove(cell string) Request { return Request{Op: Delete, Cell: cell} }

// edited makes a batch, and calls its new cells "new".
func edited(t failer, data []byte, requests ...Request) ([]byte, map[string]string) {
	t.Helper()
	steps, _, err := Resolve(cellsOf(t, data), requests, allShown, nil)
	must(t, err)
	for i := range steps {
		if steps[i].Op == Insert {
			steps[i].Cell = "new"
		}
	}
	result, ids, err := Apply(data, steps)
	must(t, err)
	return result, ids
}
