package edit

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// The bounds on one batch.
const (
	maxEdits       = 200
	maxSentBytes   = 1 << 20
	maxSourceBytes = 32 << 20 // of all its steps, since each small edit to a huge cell copies it
)

// Step is one edit, in a form that needs no judgement.
type Step struct {
	Op     string
	Cell   string // a fresh id for an insert
	Expect string // the source of a replaced or deleted cell at this point in the batch
	Source string // the whole new one
	Type   string // "" keeps it
	After  string // an id, Top, or "" for the end
}

// Unseen is the error for cells that would be overwritten or deleted although the agent has not
// been shown their present text.
type Unseen struct {
	Cells []Cell
}

func (u *Unseen) Error() string {
	return fmt.Sprintf("the present text of %s has not been read", termtext.Count(len(u.Cells), "cell"))
}

// batch is a notebook part of the way through its edits.
type batch struct {
	drafts []*draft
	shown  func(Cell) bool
	unseen []Cell
	guard  placeholderGuard
}

// Resolve checks a batch against a notebook's cells, and returns one step for each request, and
// the cells as they will be. shown is asked only about cells as they are now. held, which may be
// nil, is what else is hidden from the agent. An error is an *Unseen or a *fault.Error, and the latter quotes no cell.
func Resolve(cells []Cell, requests []Request, shown func(Cell) bool, held *secrets.Known) (steps []Step, after []Cell, err error) {
	if err := checkSize(requests); err != nil {
		return nil, nil, err
	}
	b := batch{drafts: draftsOf(cells, held), shown: shown}
	b.guard.noteLines(b.drafts)
	size := 0
	for i, request := range requests {
		step, err := b.resolve(i, request)
		if size += len(step.Source); size > maxSourceBytes {
			err = fault.New(fault.TooLarge, "The edited cells are too large for one call. Send fewer edits at a time.")
		}
		if err != nil {
			return nil, nil, inEdit(i, err)
		}
		steps = append(steps, step)
	}
	if len(b.unseen) > 0 {
		return nil, nil, &Unseen{b.unseen}
	}
	if err := cmp.Or(b.guard.check(), checkExposure(b.drafts, held)); err != nil {
		return nil, nil, err
	}
	for _, d := range b.drafts {
		after = append(after, d.Cell)
	}
	return steps, after, nil
}

func checkSize(requests []Request) error {
	size := 0
	for _, r := range requests {
		size += len(textOf(r.Source)) + len(textOf(r.Old)) + len(textOf(r.New))
	}
	switch {
	case len(requests) == 0:
		return fault.New(fault.InvalidInput, "edits is empty. Give at least one edit.")
	case len(requests) > maxEdits || size > maxSentBytes:
		return fault.New(fault.TooLarge, "One call takes at most %d edits and 1 MiB of text. Nothing was changed: send them in several calls.", maxEdits)
	}
	return nil
}

func inEdit(index int, err error) error {
	coded := fault.Of(err, fault.InvalidInput)
	return fault.New(coded.Code, "edits[%d]: %s Nothing was changed.", index, coded.Message)
}

func (b *batch) resolve(index int, r Request) (Step, error) {
	if err := r.check(); err != nil {
		return Step{}, err
	}
	if r.Op == Insert {
		d := &draft{Cell: Cell{ID: freshID(), Type: cmp.Or(r.Type, ipynb.Code), Source: textOf(r.Source)}}
		b.guard.note(index, d.Source, "", false)
		return Step{Op: Insert, Cell: d.ID, Source: d.Source, Type: d.Type, After: r.After}, b.place(d, r.After)
	}
	at, err := find(b.drafts, r.Cell)
	if err != nil {
		return Step{}, err
	}
	d := b.drafts[at]
	if r.Op == Replace {
		return b.replace(index, d, r)
	}
	b.drafts = slices.Delete(b.drafts, at, at+1)
	if r.Op == Move {
		return Step{Op: Move, Cell: d.ID, After: r.After}, b.place(d, r.After)
	}
	b.requireShown(d)
	b.guard.note(index, "", d.Source, len(d.hidden) > 0)
	return Step{Op: Delete, Cell: d.ID, Expect: d.Source}, nil
}

func (b *batch) replace(index int, d *draft, r Request) (step Step, err error) {
	step = Step{Op: Replace, Cell: d.ID, Expect: d.Source}
	if r.Type != "" && r.Type != d.Type {
		step.Type, d.Type, d.printed, d.echoed = r.Type, r.Type, "", ""
	}
	start, end, text := 0, len(d.Source), textOf(r.Source)
	switch old := textOf(r.Old); {
	case old != "":
		if start, end, err = d.locate(old); err != nil {
			return Step{}, err
		}
		text = textOf(r.New)
	case r.Source == nil, text == "" && step.Type != "": // only the type changes
		end = 0
	default:
		b.requireShown(d)
	}
	removed, hadHidden := d.Source[start:end], len(d.hidden)
	d.splice(start, end, text)
	b.guard.note(index, text, removed, len(d.hidden) < hadHidden)
	step.Source = d.Source
	return step, nil
}

func (b *batch) requireShown(d *draft) {
	if !slices.Contains(b.unseen, d.original) && !b.shown(d.original) {
		b.unseen = append(b.unseen, d.original)
	}
}

func (b *batch) place(d *draft, after string) error {
	at, err := position(b.drafts, after)
	if err == nil {
		b.drafts = slices.Insert(b.drafts, at, d)
	}
	return err
}

type identified interface{ id() string }

func (c Cell) id() string { return c.ID }

func find[C identified](cells []C, id string) (int, error) {
	at := slices.IndexFunc(cells, func(cell C) bool { return cell.id() == id })
	if at < 0 {
		return 0, fault.New(fault.NotFound, "No cell has the id %q now. Get the ids from nb_read; a cell's number is not its id.", termtext.Line(id, 70))
	}
	return at, nil
}

// position returns the index at which a cell comes after another.
func position[C identified](cells []C, after string) (int, error) {
	switch after {
	case "":
		return len(cells), nil
	case Top:
		return 0, nil
	}
	at, err := find(cells, after)
	return at + 1, err
}

// freshID has the form that nbformat gives.
func freshID() string {
	var id [4]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}
