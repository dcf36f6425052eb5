package rules

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

var _ = register(Rule{
	Code:     "saved_error",
	Severity: Warning,
	Impact:   Fails,
	Summary:  "A saved output is an exception",
	Why: "The cell failed or was interrupted when it last ran, and running all cells stops at a failure. " +
		"Cells tagged `raises-exception`, which Jupyter's tools expect to fail, are left alone.",
	Example: "In [4]: df.colums\nAttributeError: 'DataFrame' object has no attribute 'colums'",
	Fix:     "Fix the cell and run all cells again, or tag it `raises-exception` if the error is the point.",
	Check: func(n *Notebook) (findings []Finding) {
		for _, cell := range n.Code {
			i := slices.IndexFunc(cell.Outputs, func(o ipynb.Output) bool { return o.Type == ipynb.Error })
			if i < 0 {
				continue
			}
			name, value := cell.Outputs[i].Error()
			value, _, _ = strings.Cut(strings.TrimSpace(termtext.Clean(value)), "\n")
			if value == "ignored" { // Colab's stand-in for a message
				value = ""
			}
			findings = append(findings, Finding{
				Problem: "Saved outputs are exceptions", Subject: strings.Trim(termtext.Clean(name)+": "+value, ": "),
				Cell: cell.Number, Line: failingLine(cell.Cell, termtext.Clean(cell.Outputs[i].Traceback())),
			})
		}
		return findings
	},
})

// failingLine finds the line of a cell that its traceback blames. IPython's arrows are matched by
// their text, since the cell may have been edited since, and a frame may belong to a library.
func failingLine(cell *ipynb.Cell, traceback string) int {
	const mostFrames = 8
	lines := strings.Split(cell.Source, "\n")
	frames, stated := 0, 0
	for text := range strings.Lines(traceback) {
		text = strings.TrimSpace(text)
		if number := statedLine(text, cell.Count); number > 0 && number <= len(lines) && (stated == 0 || cell.Language == "julia") {
			stated = number // Julia lists the outermost frame last
		}
		frame, isArrow := strings.CutPrefix(strings.TrimLeft(text, "-"), ">")
		if !isArrow || frames == mostFrames {
			continue
		}
		frames++
		digits, code, _ := strings.Cut(strings.TrimSpace(frame), " ")
		number, err := strconv.Atoi(digits)
		if code = strings.TrimSpace(code); err != nil || code == "" {
			continue
		}
		same := func(line string) bool { return strings.TrimSpace(line) == code }
		if number >= 1 && number <= len(lines) && same(lines[number-1]) {
			return number
		}
		if i := slices.IndexFunc(lines, same); i >= 0 {
			return i + 1
		}
	}
	if stated > 0 {
		return stated
	}
	return firstWrittenLine(cell.Source)
}

// statedLine reads the line number in a frame's heading, if that frame is the cell with this count.
func statedLine(heading string, count int) int {
	in := strconv.Itoa(count)
	for _, form := range [...][2]string{{"In[" + in + "]", ", line "}, {"In [" + in + "]", ", line "}, {"<ipython-input-" + in + "-", ", line "}, {"In[" + in + "]", ":"}} {
		if _, rest, ok := strings.Cut(heading, form[0]); ok {
			_, rest, _ = strings.Cut(rest, form[1])
			if number, err := strconv.Atoi(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]); err == nil {
				return number
			}
		}
	}
	return 0
}
