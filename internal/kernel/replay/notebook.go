package replay

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// Notebook is what a replay runs, and what it compares with.
type Notebook struct {
	data     []byte
	document *ipynb.Document
	cells    []cell // the code cells
}

const isEmpty = "It is empty."

type cell struct {
	*ipynb.Cell
	skip     string // why it is not run, or ""
	mayRaise bool
	ignored  string // why its output is not compared, or ""
	saved    bool   // the notebook tells what it gave, even if that was nothing
}

// marker matches the comments that nbval takes in place of tags.
var marker = regexp.MustCompile(`(?m)^\s*#\s*(NBVAL_[A-Z_]+)\s*$`)

// Read parses a notebook, whose data must not change afterwards.
func Read(data []byte) (*Notebook, error) {
	document, err := ipynb.Read(data)
	if err != nil {
		return nil, ipynb.Coded(err)
	}
	document.GuessLanguage()
	n := &Notebook{data: data, document: document}
	// Some tools strip the outputs and keep the counts.
	hasOutputs := slices.ContainsFunc(document.Cells, func(c ipynb.Cell) bool { return len(c.Outputs) > 0 })
	for i := range document.Cells {
		c := cell{Cell: &document.Cells[i]}
		if c.Type != ipynb.Code {
			continue
		}
		c.saved = len(c.Outputs) > 0 || hasOutputs && c.Count > 0
		if slices.ContainsFunc(c.Outputs, isLeftOut) {
			c.ignored = "Its output was too large to read from the tab."
		}
		if strings.TrimSpace(c.Source) == "" {
			c.skip = isEmpty
		}
		for _, tag := range tagsOf(c.Cell) {
			switch tag {
			case "skip-execution", "nbval-skip":
				c.skip = "It is tagged " + tag + "."
			case "raises-exception", "nbval-raises-exception":
				c.mayRaise = true
			case "nbval-ignore-output":
				c.ignored = "It is tagged " + tag + "."
			}
		}
		n.cells = append(n.cells, c)
	}
	return n, nil
}

// isLeftOut reports whether a tab sent a note in an output's place.
func isLeftOut(o ipynb.Output) bool {
	return o.Type == ipynb.DisplayData && len(o.MIMETypes()) == 1 && strings.HasPrefix(o.Text(), "[left out: too large to read from the tab")
}

func tagsOf(c *ipynb.Cell) []string {
	tags := slices.Clone(c.Tags)
	if strings.Contains(c.Source, "NBVAL_") {
		for _, found := range marker.FindAllStringSubmatch(c.Source, -1) {
			tags = append(tags, strings.ReplaceAll(strings.ToLower(found[1]), "_", "-"))
		}
	}
	return tags
}

// Wanted returns the kernel for the notebook at an absolute path. No other kernel stands in for one that the user names.
func (n *Notebook) Wanted(path, kernelName string) Wanted {
	wanted := Wanted{Notebook: path, Name: cmp.Or(kernelName, n.document.Kernel.Name)}
	if kernelName == "" {
		wanted.Language = n.document.Language
	}
	return wanted
}

// Runnable returns the cells that a replay would run. They are not redacted.
func (n *Notebook) Runnable() (cells []*ipynb.Cell) {
	for _, c := range n.cells {
		if c.skip == "" {
			cells = append(cells, c.Cell)
		}
	}
	return cells
}
