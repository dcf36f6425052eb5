package document

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
)

// Runnable is a code cell as it was when a run was planned.
type Runnable struct {
	ID     string
	Number int
	source string
}

// Runnables returns those of the cells at these positions that have code, and the ids of those that have Markdown.
func (c *Content) Runnables(numbers []int) (runnables []Runnable, markdown []string, err error) {
	cells, err := c.cells()
	if err != nil {
		return nil, nil, err
	}
	for _, number := range numbers {
		switch cell := cells[number-1]; {
		case strings.TrimSpace(cell.Source) == "":
		case cell.Type == "code":
			runnables = append(runnables, Runnable{cell.ID, number, cell.Source})
		case cell.Type == "markdown":
			markdown = append(markdown, cell.ID)
		}
	}
	return runnables, markdown, nil
}

// Code returns all the unredacted code of the cells, as the user is asked about it.
func Code(cells []Runnable) string {
	if len(cells) == 1 {
		return cells[0].source
	}
	var parts []string
	for i, cell := range cells {
		// Not its position, which an insert above would change while the user is asked.
		parts = append(parts, fmt.Sprintf("# --- %d of %d ---\n%s", i+1, len(cells), cell.source))
	}
	return strings.Join(parts, "\n\n")
}

// ChooseKernel makes Kernel the one that the cells would run in, which for a tab is the tab's own.
func (d *Document) ChooseKernel(ctx context.Context, content *Content) error {
	if id := content.kernelID; content.InTab && (d.Kernel == nil || d.Kernel.ID != id) {
		if d.Kernel = nil; id != "" {
			if target, _ := d.locator.Targets.Choose(ctx, id, false); target != nil && target.ID == id {
				d.Kernel = target
			}
		}
	}
	if d.Kernel == nil {
		return fault.New(fault.NoKernel, "%s has no kernel that you can see, so nothing was run. open_notebook gives it one.", d.Path)
	}
	return nil
}

// Render has the tab render Markdown cells, and returns those that it left as they were.
func (d *Document) Render(ctx context.Context, ids []string) (left []string, err error) {
	return d.presence.Tab.Render(ctx, ids)
}

// Run runs one cell once the kernel is idle, and waits for its end until the deadline. The outcome is not redacted.
func (d *Document) Run(ctx context.Context, cell Runnable, deadline time.Time, started func()) (execute.Outcome, error) {
	if err := d.locator.PermitRun(cell.source); err != nil {
		return execute.Outcome{}, err
	}
	request := execute.Cell{Code: cell.source, Deadline: deadline, OnStart: started}
	if d.InTab() {
		request.Send = func(ctx context.Context) (string, error) {
			id, err := d.presence.Tab.Run(ctx, cell.ID, cell.source)
			switch {
			case errors.Is(err, lab.ErrChanged):
				err = fault.New(fault.Conflict, "Cell %d was changed or deleted after this call was approved, so it did not run. Read it again.", cell.Number)
			case errors.Is(err, lab.ErrGone), errors.Is(err, lab.ErrNoKernel):
				err = fault.New(fault.Conflict, "The tab was closed or reloaded, or lost its kernel, so cell %d did not run.", cell.Number)
			}
			return id, err
		}
	}
	if d.saver == nil && d.SavesOutputs() {
		d.saver = d.locator.Savers.of(d)
	}
	if s := d.saver; s != nil {
		s.sending.Add(1)
		known := sync.OnceFunc(func() { s.sending.Add(-1) })
		defer known()
		request.OnSent = func(id string) {
			d.runs = append(d.runs, s.follow(d, cell, id))
			known()
		}
	}
	return d.Kernel.RunCell(ctx, request)
}
