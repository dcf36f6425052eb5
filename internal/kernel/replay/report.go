package replay

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// Entry is one notebook in a report: its Result, or why it has none.
type Entry struct {
	Path    string `json:"path"`
	OK      bool   `json:"ok"`
	*Result `json:",inline"`
	Error   *fault.Error `json:"error,omitzero"`
}

// Counts says how many cells have each status. An empty one, as ends most notebooks, would pass for code that was not proved.
func (r Result) Counts() string {
	r.Cells = slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return c.Detail == isEmpty })
	var counts []string
	for _, status := range []Status{Same, Ran, Different, Varies, Failed, Timeout, Skipped} {
		if n := r.count(status); n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", status))
		}
	}
	if len(counts) == 0 {
		return "no code cells"
	}
	return strings.Join(counts, ", ")
}

// Headline gives the verdict and counts the cells, in one line.
func (r Result) Headline() string {
	line := fmt.Sprintf("%s (%s; %.1f s)", r.Verdict, r.Counts(), r.Seconds)
	if r.Verdict == Runs {
		line += ". There were no saved outputs to compare."
	}
	return line
}

func (r Result) count(status Status) (n int) {
	for _, c := range r.Cells {
		if c.Status == status {
			n++
		}
	}
	return n
}

// Problems returns the cells that differ or fail, in order.
func (r Result) Problems() []Cell {
	return slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool { return !c.Status.Differs() && !c.Status.Fails() })
}

// String is a heading, and the detail under it.
func (c Cell) String() string {
	return fmt.Sprintf("cell %d: %s\n%s", c.Cell, c.Status, indent(c.Detail, "  "))
}

func indent(text, prefix string) string { return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix) }

// details is all that follows an Entry's first line.
func (e Entry) details() (parts []string) {
	if !e.OK {
		return []string{termtext.Clean(e.Error.Message)}
	}
	for _, c := range e.Problems() {
		parts = append(parts, c.String())
	}
	return append(parts, e.Notes...)
}

func (e Entry) headline() string {
	if !e.OK {
		return "not replayed (" + string(e.Error.Code) + ")"
	}
	return e.Headline()
}

// Text is the report for a terminal.
func Text(entries []Entry) string {
	var text strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&text, "%s: %s\n", termtext.Line(e.Path, 1024), e.headline())
		for _, part := range e.details() {
			text.WriteString(indent(part, "  ") + "\n")
		}
	}
	if len(entries) != 1 {
		text.WriteString(summary(entries) + "\n")
	}
	return text.String()
}

func summary(entries []Entry) string {
	const none = "not replayed"
	counts := map[Verdict]int{}
	for _, e := range entries {
		if e.OK {
			counts[e.Verdict]++
		} else {
			counts[none]++
		}
	}
	parts := []string{termtext.Count(len(entries), "notebook")}
	for _, verdict := range []Verdict{Reproduces, Runs, Differs, Fails, none} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", verdict, counts[verdict]))
		}
	}
	return strings.Join(parts, "; ") + "."
}

// Markdown is the report for a pull request. What a notebook wrote is in code blocks, where nothing is markup.
func Markdown(entries []Entry) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# Notebook replay\n\n%s\n", summary(entries))
	for _, e := range entries {
		fmt.Fprintf(&text, "\n## %s\n\n%s\n", report.CodePath(e.Path), e.headline())
		if details := e.details(); len(details) > 0 {
			text.WriteString("\n" + indent(strings.Join(details, "\n"), "    ") + "\n")
		}
	}
	return text.String()
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Seconds  float64     `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Out      string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Out     string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit is the report for CI: a suite for each notebook, and a case for each code cell.
func JUnit(entries []Entry, failOnDifference bool) string {
	var all struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, e := range entries {
		all.Suites = append(all.Suites, e.suite(failOnDifference))
	}
	encoded, _ := xml.MarshalIndent(all, "", "  ") // it replaces what XML cannot hold
	return xml.Header + string(encoded) + "\n"
}

func (e Entry) suite(failOnDifference bool) junitSuite {
	problem := func(kind, detail string) *junitProblem {
		first, _, _ := strings.Cut(detail, "\n")
		return &junitProblem{kind, first, detail}
	}
	if !e.OK {
		only := junitCase{Class: e.Path, Name: "replay", Error: problem(string(e.Error.Code), e.Error.Message)}
		return junitSuite{Name: e.Path, Tests: 1, Errors: 1, Cases: []junitCase{only}}
	}
	suite := junitSuite{Name: e.Path, Tests: len(e.Cells), Seconds: e.Seconds, Out: strings.Join(e.Notes, "\n")}
	for _, c := range e.Cells {
		one := junitCase{Class: e.Path, Name: fmt.Sprint("cell ", c.Cell), Seconds: c.Seconds}
		switch {
		case c.Status.Fails() || c.Status.Differs() && failOnDifference:
			suite.Failures++
			one.Failure = problem(string(c.Status), c.Detail)
		case c.Status == Skipped:
			suite.Skipped++
			one.Skipped = &junitProblem{Message: c.Detail}
		default:
			one.Out = c.Detail
		}
		suite.Cases = append(suite.Cases, one)
	}
	return suite
}
