package report

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/notebook"
)

// TestMain fixes the seed of property tests, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	m.Run()
}

func sample() Audited {
	return Audited{
		Path: "nb/a.ipynb",
		Analysis: notebook.Analysis{Issues: []notebook.Issue{
			{Code: "outputs_missing", Severity: "info", Detail: "No output is saved."},
			{Code: "absolute_paths", Severity: "warning", Detail: "Paths: /a/b.", Suggestion: "Use `Path()`.", Locations: []notebook.Location{{Cell: 2, Line: 3}, {Cell: 4, Line: 1}}},
		}},
		Places: [][]Place{nil, {{Source: "  open('/a/b')", Message: "Path: /a/b"}}},
	}
}

var unreadable = Audited{Path: "b.ipynb", Err: &fault.Error{Code: fault.InvalidJSON, Message: "It is cut short."}}

func text(t rapid.TB, audited Audited, colour bool) string {
	var out strings.Builder
	if err := Text(&out, audited, Style{Colour: colour, Info: true}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func encode(t rapid.TB, value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLayouts(t *testing.T) {
	all := []Audited{sample(), {Path: "clean.ipynb"}, unreadable}
	for _, c := range [][2]string{
		{text(t, sample(), false), `nb/a.ipynb: info outputs_missing: No output is saved.
nb/a.ipynb:2:3: warning absolute_paths: Path: /a/b
    | open('/a/b')
nb/a.ipynb:4:1: warning absolute_paths: Paths: /a/b.
    fix: Use ` + "`Path()`.\n\n"},
		{text(t, unreadable, true), "\x1b[1mb.ipynb\x1b[0m: \x1b[1;31merror\x1b[0m INVALID_JSON: It is cut short.\n\n"},
		{text(t, all[1], true), ""},
		{Summary(all[1:2]), "Audited 1 notebook: no findings."},
		{Markdown(all), strings.ReplaceAll(`# Notebook audit

Audited 2 notebooks: 1 warning, 1 info in 1 of them. 1 file could not be read.

- May fail, 1 notebook:
  - ´nb/a.ipynb´ at cell 2: ´absolute_paths´
- Info, 1 notebook: ´outputs_missing´ (1)

Nothing was run. For proof, use ´kerneltap replay´.

## ´nb/a.ipynb´

- **warning** ´absolute_paths´: Paths: ´/a/b´.
  - cell 2, line 3: ´open('/a/b')´
  - cell 4, line 1
  - **Fix:** Use ´Path()´.
- **info** ´outputs_missing´: No output is saved.

## ´b.ipynb´

- **Not read** ´INVALID_JSON´: It is cut short.
`, "´", "`")},
		{countRanges([]int{1, 2, 3, 7, 5, 6}), "1-3, 7, 5-6"},
		{runOrderText(notebook.Analysis{CodeCells: 4, ExecutedCells: 3, ExecutionOrder: []int{1, 2}}), "3 of 4 code cells ran, from top to bottom: 1-2, and 1 with no saved count"},
		{sarifText(`In[7] {0}`), `In[7] {{0}}`},
		{sarifText(`\[a](1)`), `\\\[a\](1)`},
		{artifactURI("a b/é#?%.ipynb"), "a%20b/%C3%A9%23%3F%25.ipynb"},
		{artifactURI("c:d.ipynb"), "./c:d.ipynb"},
		{artifactURI("/a/b.ipynb"), "file:///a/b.ipynb"},
		{artifactURI("/a//c/../b.ipynb"), "file:///a/b.ipynb"},
		{plain("a\u202eb\x1b[31m\rc\nd", 20), `a\u202eb c d`},
	} {
		if c[0] != c[1] {
			t.Errorf("got\n%s\nwant\n%s", c[0], c[1])
		}
	}
}

// filledWith returns a capture that holds text in every field, and n of everything.
func filledWith(s string, n int) (evidence.Capture, Audited) {
	analysis := notebook.Analysis{
		Kernel:         notebook.Kernel{Name: s, DisplayName: s, Language: s, Version: s},
		ExecutionOrder: make([]int, n),
		Imports:        slices.Repeat([]notebook.Import{{Module: s}}, n),
		Installs:       slices.Repeat([]notebook.Install{{Command: s}}, n),
		Seeds:          slices.Repeat([]notebook.Seed{{Pattern: s, Value: s}}, n),
		Issues:         slices.Repeat([]notebook.Issue{{Code: s, Severity: notebook.Severity(s), Detail: s, Suggestion: s, Locations: make([]notebook.Location, n)}}, n),
	}
	capture := evidence.Capture{
		Notebook: evidence.NotebookFile{Path: s, SHA256: s}, Analysis: analysis, CapturedAt: s,
		Environment: slices.Repeat([]evidence.File{{Path: s, SHA256: s}}, n), Warnings: slices.Repeat([]string{s}, n),
	}
	return capture, Audited{Path: s, Analysis: analysis, Places: [][]Place{{{Source: s, Message: s}}}, Err: &fault.Error{Code: fault.Code(s), Message: s}}
}

func TestCredentialsAreRedactedBeforeCutting(t *testing.T) {
	body := strings.Repeat("aB3dE6gH9", 4)
	for _, limit := range []int{20, maxName, maxSource, maxCardPath, maxSentence, maxPath} {
		capture, audited := filledWith(strings.Repeat("x", limit-20)+" ghp_"+body, 1)
		all := Card(capture, audited) + Markdown([]Audited{audited}) + text(t, audited, false) + string(encode(t, SARIF([]Audited{audited}, "")))
		if strings.Contains(all, body[:6]) {
			t.Errorf("leaked at %d:\n%s", limit, all)
		}
	}
	if got := plain("gh\x1b[0mp_"+body, maxSource); strings.Contains(got, body) {
		t.Errorf("leaked %s", got)
	}
}

// outsideCode drops code spans from a line, by CommonMark's rule that only a run of as many backticks ends one.
func outsideCode(line string) string {
	var out strings.Builder
	open := 0
	for line != "" {
		run := len(line) - len(strings.TrimLeft(line, "`"))
		switch {
		case run == 0 && open == 0:
			out.WriteByte(line[0])
		case open == 0:
			open = run
		case open == run:
			open = 0
		}
		line = line[max(run, 1):]
	}
	return out.String() + strings.Repeat("`", open)
}

func TestTextStaysText(t *testing.T) {
	pieces := []string{"`", "``", "```", " ", "\n", "\r", "\\", "<b>", "[a](b)", "|", "www.a.b", "a@b.c", "http://a", "&lt;", "\x1b[2J", "\u009b", "\u202e", "\u2028", "\xff", "a", ".", ")"}
	wantLines := strings.Count(Card(filledWith("a", 1)), "\n")
	rapid.Check(t, func(t *rapid.T) {
		capture, audited := filledWith(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), ""), 1)
		card := Card(capture, audited)
		if strings.Count(card, "\n") > wantLines {
			t.Fatalf("lines were added:\n%s", card)
		}
		for line := range strings.Lines(card + Markdown([]Audited{audited})) {
			if rest := outsideCode(line); strings.ContainsAny(rest, "`\\<[|@&/") || strings.Contains(rest, "www.") {
				t.Fatalf("markup in %q", line)
			}
		}
		all := card + text(t, audited, false) + string(encode(t, SARIF([]Audited{audited}, "")))
		if !utf8.ValidString(all) || strings.ContainsAny(all, "\x1b\r\u009b\u202e\u2028") {
			t.Fatalf("controls in %q", all)
		}
	})
}

func TestCardIsBounded(t *testing.T) {
	for _, size := range []int{1, 100, 10_000} {
		if card := Card(filledWith(strings.Repeat("`é ", size), 2000)); len(card) > 14_000 || !strings.Contains(card, "more, listed") {
			t.Errorf("%d bytes:\n%s", len(card), card)
		}
	}
}

func TestSARIFPointsAtTheFile(t *testing.T) {
	file := `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [
 {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [], "source": [
  "import os\n",
  "open('/home/ana/d.csv')"]}]}`
	book, err := notebook.Parse([]byte(file))
	if err != nil {
		t.Fatal(err)
	}
	analysis := book.Analyze(notebook.Options{})
	audited := NewAudited("a b.ipynb", book, analysis)
	run := SARIF([]Audited{audited, unreadable}, "").(sarifLog).Runs[0]
	if len(run.Tool.Driver.Rules) != len(analysis.Issues) || len(run.Invocations[0].Notifications) != 1 {
		t.Errorf("got %+v", run)
	}
	i := slices.IndexFunc(run.Results, func(result sarifResult) bool { return result.RuleID == "absolute_paths" })
	if i < 0 || run.Results[i].Locations[0].Physical.Region.Line != 4 || run.Tool.Driver.Rules[run.Results[i].RuleIndex].ID != "absolute_paths" {
		t.Fatalf("got %+v", run.Results)
	}
	if card := Card(evidence.Capture{Analysis: analysis}, audited); !strings.Contains(card, "cell 1, line 2: `open('/home/ana/d.csv')`") {
		t.Errorf("the card lacks the source line:\n%s", card)
	}
	_, odd := filledWith("{a}: [b](c) \\", 2)
	for _, results := range [][]Audited{nil, {audited, unreadable, odd, NewAudited("/a.ipynb", nil, analysis)}} {
		compat.Validate(t, "sarif-schema-2.1.0.json", encode(t, SARIF(results, "/my project")))
	}
}

func TestRuleDocs(t *testing.T) {
	rule := notebook.Rule{Code: "a_b", Severity: "info", Summary: "x | y", Why: "Because.", Example: "one\n\ntwo", Fix: "Do."}
	help := "x | y.\n\nBecause.\n\nExample:\n\n    one\n\n    two\n\nFix: Do.\n"
	if got := RuleText(rule); got != "a_b (info)\n\n"+help {
		t.Errorf("got %q", got)
	}
	if got := RulesPage([]notebook.Rule{rule}); !strings.HasSuffix(got, "| [`a_b`](#a_b) | info | x \\| y |\n\n## a_b\n\n"+help) {
		t.Errorf("got %q", got)
	}
}

func TestANotebookThatNeverRanIsOneLine(t *testing.T) {
	issue := notebook.Issue{Code: "unexecuted_cells", Detail: "No run.", Locations: []notebook.Location{{Cell: 1, Line: 1}, {Cell: 2, Line: 1}}}
	for executed, want := range []string{
		"a:1:1: warning unexecuted_cells: No run.\n    ... and 1 more; --format json lists them all\n\n",
		"a:1:1: warning unexecuted_cells: No run.\na:2:1: warning unexecuted_cells: No run.\n\n",
	} {
		audited := Audited{Path: "a", Analysis: notebook.Analysis{ExecutedCells: executed, Issues: []notebook.Issue{issue}}}
		if got := text(t, audited, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
