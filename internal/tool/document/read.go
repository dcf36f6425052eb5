package document

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/notebook"
)

// Content is a notebook at one moment. What it gives out is redacted.
type Content struct {
	Book    *notebook.Notebook
	InTab   bool
	Dirty   bool      // the tab has unsaved changes
	Active  string    // the id of the cell that the user is in
	Running []string  // the ids of the cells that run in the tab, or wait their turn
	SavedAt time.Time // zero for a tab

	data       []byte
	unredacted []edit.Cell // once they are needed
	selection  string
	kernelID   string
}

// ReadToAct is Read for an edit or a run, which the saved file of a notebook that is out of reach will not do for.
func (d *Document) ReadToAct(ctx context.Context, options lab.ReadOptions) (*Content, error) {
	if err := d.requireReachable(); err != nil {
		return nil, err
	}
	content, err := d.Read(ctx, options)
	return content, cmp.Or(d.requireReachable(), err)
}

// Read returns the notebook. The options say which outputs a tab sends; a file has them all.
func (d *Document) Read(ctx context.Context, options lab.ReadOptions) (content *Content, err error) {
	content = &Content{InTab: d.InTab()}
	config := d.locator.Settings
	switch {
	case d.InTab():
		snapshot, err := d.presence.Tab.Read(ctx, options)
		if err != nil {
			return nil, fault.New(fault.Conflict, "The tab that has %s open could not be read: %s. Try again.", d.Path, strings.TrimSuffix(kernel.Classify(err).Message, "."))
		}
		if d.locator.Targets.IsDisconnected("", snapshot.KernelID) { // a kernel that it shares goes by another notebook's name
			d.Disconnected, d.presence = true, lab.Presence{}
			return d.Read(ctx, options)
		}
		content.Dirty, content.Active, content.Running = snapshot.Dirty, snapshot.Active, snapshot.Running
		content.data, content.selection, content.kernelID = snapshot.Notebook, snapshot.Selection, snapshot.KernelID
	case d.Kernel != nil && (d.ofKernel || !d.locator.inWorkspace(d.file)):
		if content.data, content.SavedAt, err = d.Kernel.SavedNotebook(ctx, config.Notebook.MaxBytes); err != nil {
			return nil, err
		}
	default:
		return d.readFile()
	}
	content.Book, err = nbfile.Parse(content.data)
	return content, err
}

func (l Locator) inWorkspace(file string) bool {
	_, inside := paths.Within(l.Settings.Workspace, file)
	return file != "" && inside
}

func (d *Document) readFile() (*Content, error) {
	open, name := nbfile.InWorkspace, d.Path
	if d.locator.Anywhere {
		open, name = func(config settings.Settings) (*nbfile.Opener, error) { return nbfile.Anywhere(config) }, d.file
	}
	opener, err := open(d.locator.Settings)
	if err != nil {
		return nil, err
	}
	defer opener.Close()
	content := &Content{}
	// The time is read first: if a save comes in between, too little is called deleted, not too much.
	if info, err := os.Stat(d.file); err == nil {
		content.SavedAt = info.ModTime()
	}
	file, err := opener.Open(name, nil)
	if err != nil {
		return nil, err
	}
	content.Book, content.data = file.Notebook, file.Data
	return content, nil
}

// Selection returns the text that the user has selected in the active cell, whose redacted source is given.
// Part of a credential could not be recognised alone, so a selection must show in that source.
func (c *Content) Selection(source string) string {
	if strings.Contains(source, c.selection) {
		return c.selection
	}
	return secrets.Redacted
}

// Numbers returns the positions of the cells with these ids, or for none of all cells.
func (c *Content) Numbers(ids []string) (numbers []int, err error) {
	if len(ids) == 0 {
		for i := range c.Book.Len() {
			numbers = append(numbers, i+1)
		}
		return numbers, nil
	}
	cells, err := c.cells()
	for _, id := range ids {
		index := indexOf(cells, id)
		if err != nil || index < 0 {
			return nil, cmp.Or(err, fault.New(fault.NotFound, "No cell has the id %q. Read the notebook again for the present ids.", termtext.Line(id, 70)))
		}
		numbers = append(numbers, index+1)
	}
	return numbers, nil
}

func (c *Content) cells() (_ []edit.Cell, err error) {
	if c.unredacted == nil {
		c.unredacted, err = edit.Cells(c.data)
	}
	return c.unredacted, err
}

// Fingerprints returns a hash of each cell's unredacted text, by its id. They are not for an agent.
func (c *Content) Fingerprints() map[string]string {
	cells, _ := c.cells() // a notebook that cannot be edited has none
	all := map[string]string{}
	for _, cell := range cells {
		all[cell.ID] = fmt.Sprintf("%x", sha256.Sum256([]byte(cell.Type+" "+cell.Source)))
	}
	return all
}

// Displays returns the pictures in the outputs of the cell at a position, or of all cells for 0.
func (c *Content) Displays(cell int) ([]nbfile.Display, error) { return nbfile.Displays(c.data, cell) }

// CheckState compares the notebook with a kernel's history.
func (c *Content) CheckState(ledger statecheck.Kernel) (statecheck.Report, error) {
	if !c.InTab {
		return statecheck.Check(c.data, ledger, c.SavedAt)
	}
	report, err := statecheck.CheckOpen(c.data, ledger)
	if len(c.Running) > 0 && len(report.Rerun) > 0 {
		report.Advice = fmt.Sprintf("The tab has %s running or queued: check again when that is done. As it stands: %s", termtext.Count(len(c.Running), "cell"), report.Advice)
	}
	return report, err
}
