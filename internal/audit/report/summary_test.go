package report

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/notebook"
)

func finding(code string, level notebook.Severity, cell int) notebook.Issue {
	return notebook.Issue{Code: code, Severity: level, Detail: code, Locations: []notebook.Location{{Cell: cell, Line: 1}}}
}

func fileWith(path string, issues ...notebook.Issue) Audited {
	return Audited{Path: path, Analysis: notebook.Analysis{Issues: issues}}
}

func TestSummaryLeadsWithFailures(t *testing.T) {
	results := []Audited{
		fileWith("a", finding("runtime_install", "warning", 1), finding("no_seed", "info", 1)),
		fileWith("b", finding("no_seed", "warning", 2), finding("missing_file", "warning", 5), finding("secret", "error", 1)),
		fileWith("c", finding("undefined_name", "error", 9), finding("used_before_defined", "error", 4), finding("absolute_paths", "warning", 3)),
	}
	want := `Will fail, 1 notebook:
  c at cell 4: used_before_defined; perhaps already at cell 3: absolute_paths
Credentials, 1 notebook: secret (1)
May fail, 1 notebook:
  b at cell 5: missing_file
Results may differ, 1 notebook: no_seed (1)
Hygiene, 1 notebook: runtime_install (1)
Info, 1 notebook: no_seed (1)
--show-info lists the info findings. ` + proofHint + `
Audited 3 notebooks: 3 errors, 4 warnings, 1 info in 3 of them.
`
	if got := TextSummary(results, Style{}); got != want {
		t.Errorf("got\n%s", got)
	}
	if sorted := WorstFirst(results); sorted[0].Path+sorted[1].Path+sorted[2].Path != "cba" {
		t.Errorf("order %v", sorted)
	}
	var out strings.Builder
	if err := Text(&out, results[0], Style{}); err != nil || strings.Contains(out.String(), "no_seed") || !strings.Contains(out.String(), "runtime_install") {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestSummaryIsBounded(t *testing.T) {
	var results []Audited
	for range 100 {
		results = append(results, fileWith("a", finding("undefined_name", "error", 1)))
	}
	if got := TextSummary(results, Style{}); strings.Count(got, "at cell") != maxFailingListed || !strings.Contains(got, "and 80 more") {
		t.Errorf("got\n%s", got)
	}
}

func TestSARIFNamesTheBaseOfRelativePaths(t *testing.T) {
	issue := finding("no_seed", "info", 1)
	got := string(encode(t, SARIF([]Audited{fileWith("a.ipynb", issue), fileWith("/b.ipynb", issue)}, "/my project")))
	for _, want := range []string{`{"%SRCROOT%":{"uri":"file:///my%20project/"}}`, `{"uri":"a.ipynb","uriBaseId":"%SRCROOT%"}`, `{"uri":"file:///b.ipynb"}`} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in %s", want, got)
		}
	}
}

func TestSARIFGivesAPlaceOnce(t *testing.T) {
	book, err := notebook.Parse([]byte(`{"nbformat": 4, "metadata": {"language_info": {"name": "python"}}, "cells": [{"cell_type": "code", "source": "x = ("}]}`))
	if err != nil {
		t.Fatal(err)
	}
	got := string(encode(t, SARIF([]Audited{NewAudited("a.ipynb", book, book.Analyze(notebook.Options{}))}, "")))
	if want := "is never closed (cell 1, line 1). "; !strings.Contains(got, want) {
		t.Errorf("no %q in %s", want, got)
	}
}
