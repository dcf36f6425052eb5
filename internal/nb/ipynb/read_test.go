package ipynb

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

const clean = `{"cells": [
 {"cell_type": "code", "id": "a", "execution_count": 1, "metadata": {}, "outputs": [],
  "source": ["s = 'é'\n",
   "y = 2"]},
 {"cell_type": "markdown", "id": "b", "metadata": {}, "source": "<<<<<<< HEAD\n😀\r\nend"}],
 "metadata": {"kernelspec": {"name": "python3"}, "widgets": {}}, "nbformat": 4, "nbformat_minor": 5}`

func mustRead(t testing.TB, text string) *Document {
	t.Helper()
	doc, err := Read([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestHarmlessDefects(t *testing.T) {
	for _, c := range [][3]string{
		{"\n", "\r\n", ""},
		{`{"cells"`, "\xef\xbb\xbf" + `{"cells"`, "byte order mark"},
		{`"widgets": {}`, `"widgets": [NaN, -Infinity]`, "NaN"},
		{`"id": "a", `, "", "without an id"},
		{`"id": "a"`, `"id": null`, "not valid"},
		{`"id": "a"`, `"id": 1`, "not valid"},
		{`"id": "a"`, `"id": "b"`, "repeated cell id"},
		{`"outputs": [],`, "", `without "outputs"`},
		{`"nbformat": 4`, `"nbformat": 5`, "newer"},
		{`"nbformat": 4`, `"cells": [], "nbformat": 4`, "repeated key"},
		{"é", "\xe9", "Latin-1"},
	} {
		doc := mustRead(t, strings.ReplaceAll(clean, c[0], c[1]))
		if len(doc.Cells) != 2 || doc.Cells[0].Source != "s = 'é'\ny = 2" || doc.Cells[0].Language != "python" {
			t.Errorf("%q: cells %+v", c[1], doc.Cells)
		}
		if want := min(len(c[2]), 1); len(doc.Defects) != want || want == 1 && !strings.Contains(doc.Defects[0].Detail, c[2]) {
			t.Errorf("%q: defects %+v", c[1], doc.Defects)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		text, says string
		cause      error
	}{
		{" \n", "empty", ErrNotNotebook},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull", ErrNotNotebook},
		{"\n<!DOCTYPE html>", "web page", ErrNotNotebook},
		{"# %%\nx = 1", "jupytext", ErrNotNotebook},
		{"PK\x03\x04", "zip", ErrNotNotebook},
		{`{"a": 1}`, `no "cells"`, ErrNotNotebook},
		{"{\n<<<<<<< HEAD\n", "conflict markers, first at line 2", ErrInvalidJSON},
		{"{\n \"cells\": [", "cut short at line 2, column 12", ErrInvalidJSON},
		{`{"a":` + strings.Repeat("[", 1e6), "nested", ErrInvalidJSON},
		{`{"cells":[` + strings.Repeat("{},", 1e6), "50,000 cells", ErrTooLarge},
		{`{"cells":[{"outputs":[` + strings.Repeat("0,", 1e6), "500,000 outputs", ErrTooLarge},
	} {
		if _, err := Read([]byte(c.text)); !errors.Is(err, c.cause) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%.30q: %v, want %q", c.text, err, c.says)
		}
	}
}

func TestRegions(t *testing.T) {
	doc := mustRead(t, clean)
	for place, want := range map[[2]int]Region{{1, 1}: {3, 15, 22}, {1, 2}: {4, 5, 10}, {2, 2}: {5, 80, 82}, {2, 3}: {5, 86, 89}} {
		if got, _ := doc.Region(place[0], place[1]); got != want {
			t.Errorf("%v: %v, want %v", place, got, want)
		}
	}
}

func TestOldFormat(t *testing.T) {
	doc := mustRead(t, `{"worksheets":[{"cells":[{"cell_type":"heading","level":2,"source":"T"}]},{"cells":[{"cell_type":"code",
		"input":["a","b\ud800"],"prompt_number":3,"outputs":[{"output_type":"pyout","png":"AA","text":["1","2"]}]}]}],"nbformat":2}`)
	code := doc.Cells[1]
	if doc.Cells[0].Source != "## T" || code.Source != "a\nb\uFFFD" || code.Count != 3 || code.Outputs[0].Text() != "1\n2" {
		t.Errorf("cells %+v", doc.Cells)
	}
}

func TestCellLanguage(t *testing.T) {
	for cell, want := range map[string]string{
		`"metadata":{"vscode":{"languageId":"sql"}},"source":"select 1"`:             "sql",
		`"metadata":{"vscode":{"languageId":"shellscript"}},"source":"!ls"`:          "python",
		`"metadata":{"application/vnd.databricks.v1+cell":{}},"source":"%sql\nshow"`: "sql",
		`"metadata":{"deepnote_cell_type":"sql"},"source":"select 1"`:                "sql",
	} {
		if got := mustRead(t, `{"cells":[{"cell_type":"code",`+cell+`}]}`).Cells[0].Language; got != want {
			t.Errorf("%s: %s, want %s", cell, got, want)
		}
	}
}

func TestConformance(t *testing.T) {
	dir := os.Getenv("KERNELTAP_CONFORMANCE_DIR")
	if dir == "" {
		t.Skip("KERNELTAP_CONFORMANCE_DIR is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(dir, "nbformat", "*.ipynb"))
	if len(paths) == 0 {
		t.Fatal("no notebooks")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := len(mustRead(t, string(data)).Cells), bytes.Count(data, []byte(`"cell_type"`)); got != want {
			t.Errorf("%s: %d cells, want %d", path, got, want)
		}
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(clean))
	f.Add([]byte(`{"cells":[{"input":["\ud83d\ude00",-1.5e3],"outputs":[{"text":"a\\","data":{"text/html":["b"]}}]}],"nbformat":3}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := scanner{data: data}
		s.skip()
		s.peek()
		ours := s.err == nil && s.pos == len(data)
		theirs := jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		lenient := s.nonFinite != 0 || bytes.ContainsAny(data, "NI") || bytes.ContainsFunc(data, func(r rune) bool { return r < ' ' && r != '\n' })
		if ours != theirs && (!ours || !lenient) && (s.err == nil || s.err.problem != tooDeep) {
			t.Fatalf("valid: %v, but jsontext says %v", ours, theirs)
		}
		doc, err := Read(data)
		if err != nil {
			return
		}
		var search TextSearch
		for _, cell := range doc.Cells {
			if _, ok := doc.Region(cell.Number, 2); !ok {
				t.Fatal("no region")
			}
			for _, output := range cell.Outputs {
				output.Text()
				search.Each(output, func(text string, _ int) { search.Offset(len(text) / 2) })
			}
		}
	})
}

func BenchmarkSkip(b *testing.B) {
	for name, n := range map[string]int{"4MB": 100, "40MB": 1000} {
		data := []byte("[" + strings.Repeat(clean+`,"`+strings.Repeat("iVBO", 10_000)+`",`, n) + "0]")
		b.Run("scanner/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				(&scanner{data: data}).skip()
			}
		})
		b.Run("jsontext/"+name, func(b *testing.B) {
			b.SetBytes(int64(len(data)))
			for b.Loop() {
				jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
			}
		})
	}
}
