package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/nb/edit"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// ErrChanged reports that the notebook changed between planning and acting, and that nothing was done.
var ErrChanged = fault.New(fault.Conflict, "The notebook keeps changing, so nothing was done. The user may be typing in that cell: read it again, or wait.")

// Edit is a batch of edits that is valid for the notebook as it was read.
type Edit struct {
	d             *Document
	content       *Content
	shown         *Shown
	before, after []edit.Cell
	steps         []edit.Step
	edited        []byte            // the new file, unless a tab has the notebook
	ids           map[string]string // in that file, where they differ
}

// PlanEdit checks the edits, and changes nothing.
func (d *Document) PlanEdit(ctx context.Context, requests []edit.Request, shown *Shown) (*Edit, error) {
	if d.IsRemote() && !d.InTab() && d.Silent() == "" {
		return nil, fault.New(fault.Conflict, "%s is on a server, where it is edited only through its tab, and none answers. Ask the user to open it there, with the extension installed.", d.Path)
	}
	content, err := d.ReadToAct(ctx, lab.ReadOptions{})
	if err != nil {
		return nil, err
	}
	e := &Edit{d: d, content: content, shown: shown}
	if e.before, err = content.cells(); err != nil {
		return nil, err
	}
	e.steps, e.after, err = edit.Resolve(e.before, requests, func(cell edit.Cell) bool { return shown.has(d, cell.ID, cell.Source) }, d.locator.Held)
	if unseen, ok := errors.AsType[*edit.Unseen](err); ok {
		return nil, e.show(unseen.Cells)
	}
	if err == nil && !d.InTab() {
		e.edited, e.ids, err = edit.Apply(content.data, e.steps)
	}
	return e, err
}

// show refuses the batch with the cells' present text, after which the client has seen it.
func (e *Edit) show(unseen []edit.Cell) error {
	redacted := edit.Redacted(e.before, e.d.locator.Held)
	text := &page.Builder{}
	text.Line("Nothing was changed: you have not seen the present text of these cells. Check that your edit keeps what the user wrote, then send it again.")
	for i, cell := range e.before {
		if !slices.ContainsFunc(unseen, func(other edit.Cell) bool { return other.ID == cell.ID }) {
			continue
		}
		heading := fmt.Sprintf("cell %d, %s, id=%s", i+1, cell.Type, cell.ID)
		whole := heading + "\n" + page.Indent(termtext.Clean(redacted[i]), "  ")
		switch {
		case text.Fill(1, func(int) string { return whole }) == 1:
			e.shown.add(e.d, cell.ID, cell.Source)
		case utf8.RuneCountInString(whole) > page.Chars-1000:
			text.Line(heading + ": too long to show. Change it in parts, with old and new.")
		default:
			text.Line(heading + ": no room here; nb_read shows it.")
		}
	}
	return fault.New(fault.Conflict, "%s", text)
}

// Sources returns the unredacted text that the batch would write.
func (e *Edit) Sources() (sources []string) {
	for _, step := range e.steps {
		sources = append(sources, step.Source)
	}
	return sources
}

// Describe returns the batch as the user is asked about it, and the ids of the cells that it touches.
// It is the same whenever the same change would be made.
func (e *Edit) Describe() (text string, cells []string) {
	var parts []string
	for _, step := range e.steps {
		name := "a new cell"
		if i := indexOf(e.before, step.Cell); i >= 0 {
			name, cells = fmt.Sprint("cell ", i+1), append(cells, step.Cell)
		}
		part := "# " + step.Op + " " + name
		if i := indexOf(e.after, step.Cell); i >= 0 {
			part += fmt.Sprintf(", as %s cell %d", e.after[i].Type, i+1)
		}
		parts = append(parts, part+markChanges(step.Expect, step.Source))
	}
	return strings.Join(parts, "\n\n"), cells
}

// markChanges returns every line of both texts, each after a line break, with - or + before those that only one has.
func markChanges(before, after string) string {
	ended := func(text string) string {
		if text == "" {
			return ""
		}
		return text + "\n"
	}
	before, after = ended(before), ended(after)
	var marked strings.Builder
	write := func(sign, lines string) {
		for line := range strings.Lines(lines) {
			marked.WriteString("\n" + sign + strings.TrimSuffix(line, "\n"))
		}
	}
	at := 0
	for _, change := range udiff.Lines(before, after) {
		write("  ", before[at:change.Start])
		write("- ", before[change.Start:change.End])
		write("+ ", change.New)
		at = change.End
	}
	write("  ", before[at:])
	return marked.String()
}

func indexOf(cells []edit.Cell, id string) int {
	return slices.IndexFunc(cells, func(cell edit.Cell) bool { return cell.ID == id })
}

// InOtherEditor reports whether an editor that is no Jupyter Server's, such as VS Code, runs the notebook's kernel.
func (d *Document) InOtherEditor() bool {
	if !d.InTab() && d.locator.Targets.VSCodeMayHave(d.file) {
		return true
	}
	return !d.InTab() && slices.ContainsFunc(d.kernels, func(k *kernel.Kernel) bool {
		info := k.Info()
		return k.State() != kernelproto.Dead && info.ServerState == "" && !d.locator.Owned.Started(info)
	})
}

// Apply makes the change, all or nothing, in the name of a client.
func (e *Edit) Apply(ctx context.Context, client string) (Change, error) {
	if err := e.d.locator.PermitWrite(); err != nil {
		return Change{}, err
	}
	if err := e.write(ctx, client); err != nil {
		return Change{}, err
	}
	for _, step := range e.steps {
		if step.Op == "insert" || step.Op == "replace" && e.shown.has(e.d, step.Cell, step.Expect) {
			e.shown.add(e.d, step.Cell, step.Source)
		}
	}
	change := e.change()
	if !change.InTab && e.d.FindTab(ctx) == nil {
		change.Opened = e.d.InTab() || e.d.Silent() != ""
	}
	return change, nil
}

// Before returns the fingerprints that those of these cells had whose text the batch changes.
func (e *Edit) Before(ids []string) map[string]string {
	all, before := e.content.Fingerprints(), map[string]string{}
	for _, id := range ids {
		if from, to := indexOf(e.before, id), indexOf(e.after, id); from >= 0 && to >= 0 && e.before[from] != e.after[to] {
			before[id] = all[id]
		}
	}
	return before
}

func (e *Edit) write(ctx context.Context, client string) error {
	if !e.d.InTab() {
		err := nbedit.Replace(e.d.file, e.content.data, e.edited)
		if err != nil && fault.Of(err, fault.StoreError).Code == fault.Conflict {
			return fmt.Errorf("%w%.0w", err, ErrChanged)
		}
		return err
	}
	steps := make([]lab.Step, len(e.steps))
	for i, s := range e.steps {
		steps[i] = lab.Step{Op: s.Op, Cell: s.Cell, Expect: s.Expect, Source: s.Source, Type: s.Type, After: s.After}
	}
	switch err := e.d.presence.Tab.Apply(ctx, client, steps); {
	case err == nil:
		return nil
	case errors.Is(err, lab.ErrChanged):
		return ErrChanged
	case errors.Is(err, lab.ErrGone):
		return fault.New(fault.Conflict, "The tab was closed, reloaded or cut off, and nothing was changed. Read the notebook again.")
	case errors.Is(err, lab.ErrUnknown) && fault.Of(err, fault.Timeout).Code == fault.Timeout: // a page that failed may have made some
		return fault.New(fault.Timeout, "The tab did not confirm the edits. All of them were made, or none: read the notebook before sending them again.")
	default:
		return err
	}
}
