package replay

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func requireParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestReportsKeepTextAsText(t *testing.T) {
	entries := []Entry{
		{Path: "a`<b>.ipynb", OK: true, Result: &Result{Verdict: Fails, Cells: []Cell{
			{Cell: 1, Status: Same}, {Cell: 2, Status: Different, Detail: "]]>\n# <img>"}, {Cell: 3, Status: Timeout, Detail: "slow"}, {Cell: 4, Status: Skipped},
		}}},
		{Path: "b.ipynb", Error: &fault.Error{Code: fault.NotFound, Message: "gone"}},
	}
	requireParts(t, Text(entries), "fails (1 same, 1 different, 1 timeout, 1 skipped;", "b.ipynb: not replayed (NOT_FOUND)\n  gone", "2 notebooks")
	requireParts(t, Markdown(entries), "## `` a`<b>.ipynb ``", "\n      # <img>")
	for failOnDifference, failures := range map[bool]int{false: 1, true: 2} {
		var read struct {
			Suites []junitSuite `xml:"testsuite"`
		}
		if err := xml.Unmarshal([]byte(JUnit(entries, failOnDifference)), &read); err != nil {
			t.Fatal(err)
		}
		if a, b := read.Suites[0], read.Suites[1]; a.Name != entries[0].Path || a.Tests != 4 || a.Failures != failures || a.Skipped != 1 || b.Errors != 1 {
			t.Errorf("%+v", read)
		}
	}
}

func TestDescribeNamesTheWrites(t *testing.T) {
	n := book(t,
		code("import os\nout = 'o.csv'\ndf.to_csv(out)\ndf.to_csv()\nopen('in.txt').read()\nopen(f'{x}.txt', 'w')\nos.remove('old')\nitems.remove(1)", nil),
		code("!rm -r data\n!ls > list\n!ls 2> /dev/null\n%pip install rich", nil),
		code("%%writefile m.py\npass", nil),
		code("df.to_csv('skipped')", nil, "skip-execution"))
	header, rest, _ := strings.Cut(n.Describe(Launcher{Description: "python -m ipykernel"}), "\n\n")
	want := `# These writes can be seen in the code, and there may be others:
#   cell 1: df.to_csv o.csv
#   cell 1: open {}.txt
#   cell 1: os.remove old
#   cell 2: rm -r data
#   cell 2: ls > list
#   cell 2: pip install rich
#   cell 3: %writefile m.py`
	if header != want || strings.Contains(rest, "skipped") {
		t.Errorf("got:\n%s\n%s", header, rest)
	}
	requireParts(t, rest, "python -m ipykernel", "# --- cell 3 ---\n%%writefile m.py\npass")
}
