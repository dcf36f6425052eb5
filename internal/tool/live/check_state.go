package live

import (
	"context"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// CheckState compares a kernel with its notebook, as it is in the tab or else in the file.
var CheckState = tool.Define(tool.Definition[checkArguments, StateCheck]{
	Spec: tool.Spec{
		Name: "check_state", Title: "Check hidden state", Effect: tool.Reads, Kernel: tool.NeedsKernel,
		Description: "Compare the kernel with its notebook: variables of deleted cells, stale values, cells to rerun.",
	},
	Run: checkState,
})

type checkArguments struct {
	Saved bool `json:"saved" help:"The file, even when a tab has it open"`
}

// The values of StateCheck.Source.
const (
	sourceFile = "file"
	sourceTab  = "tab"
)

// StateCheck is what CheckState returns.
type StateCheck struct {
	Notebook string    `json:"notebook"`
	SavedAt  time.Time `json:"savedAt"` // for a tab, when it was read
	Source   string    `json:"source"`
	Unseen   string    `json:"-"` // why a tab that has the notebook was not read
	statecheck.Report
}

// Agrees reports whether the check found nothing.
func (c StateCheck) Agrees() bool {
	return len(c.Findings) == 0 && len(c.Rerun) == 0 && !c.Restart
}

const (
	findingsPerKind = 8
	findingChars    = 9000 // of all findings, which leaves room for the advice and the notes
)

func checkState(ctx context.Context, c *tool.Call, arguments checkArguments) (StateCheck, error) {
	if language := c.Kernel.Language(); language != "" && language != "python" {
		return StateCheck{}, onlyPython(language)
	}
	d, err := c.Document(ctx, "", arguments.Saved)
	if err != nil {
		return StateCheck{}, err
	}
	content, err := d.Read(ctx, lab.ReadOptions{Outputs: true})
	if err != nil {
		return StateCheck{}, err
	}
	check := StateCheck{Notebook: c.Kernel.Notebook(), SavedAt: content.SavedAt.UTC(), Source: sourceFile, Unseen: d.Silent()}
	if content.InTab {
		check.Source, check.SavedAt = sourceTab, time.Now().UTC()
	}
	check.Report, err = c.Kernel.CheckState(ctx, content)
	if other, ok := errors.AsType[statecheck.LanguageError](err); ok {
		err = onlyPython(other.Language)
	}
	return check, err
}

func onlyPython(language string) error {
	return fault.New(fault.Unsupported, "Only Python can be compared with its kernel, and this notebook is in %.40s. Restart the kernel and run all cells to be sure of it.", language)
}

// Text gives a model only the first findings of each kind.
func (c StateCheck) Text(to tool.Audience) string {
	text := &page.Builder{}
	file := c.Notebook + " (saved " + termtext.Ago(c.SavedAt) + ")"
	if c.Source == sourceTab {
		file = c.Notebook + " (as it is in the user's tab)"
	}
	switch {
	case !c.Agrees():
		text.Linef("The kernel and %s disagree:", file)
	case len(c.Notes) > 0:
		text.Linef("As far as can be told, the kernel agrees with %s.", file)
	default:
		text.Linef("The kernel agrees with %s.", file)
	}
	shown, left := map[string]int{}, 0
	for _, f := range c.Findings {
		if shown[f.Kind]++; to == tool.Agent && (shown[f.Kind] > findingsPerKind || text.Len() > findingChars) {
			left++
			continue
		}
		text.Line("- " + f.Detail)
		if f.Code != "" {
			text.Line("    " + f.Code)
		}
	}
	if left > 0 {
		text.Linef("... and %d more: `kerneltap check` lists all.", left)
	}
	if c.Cells == 0 && c.Source == sourceFile && !c.Agrees() {
		text.Line("The saved file has no cells yet.")
	}
	for _, note := range c.Notes {
		text.Line(note)
	}
	if c.Unseen != "" {
		text.Line("A browser may have it open, with unsaved changes that could not be read. " + c.Unseen)
	}
	if c.Advice != "" {
		text.Line(c.Advice)
	}
	return text.String()
}
