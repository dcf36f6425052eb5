package edit

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// draft is a cell under edit. It follows the text that was hidden from the agent from edit to edit,
// so that no answer depends on what that text is.
type draft struct {
	Cell
	original Cell
	hidden   []secrets.Match // in Source
}

// Redacted returns the sources of a whole notebook as an agent is shown them.
func Redacted(cells []Cell, held *secrets.Known) []string {
	sources := make([]string, len(cells))
	for i, d := range draftsOf(cells, held) {
		sources[i] = d.redacted()
	}
	return sources
}

func draftsOf(cells []Cell, held *secrets.Known) []*draft {
	var values []string
	for _, cell := range cells {
		values = append(values, linesOf(cell.printed)...)
		for _, match := range secrets.Find(cell.Source) {
			values = append(values, cell.Source[match.Start:match.End])
		}
	}
	redactor := redact.New(rules.Credentials{Values: values})
	drafts := make([]*draft, len(cells))
	for i, cell := range cells {
		drafts[i] = &draft{cell, cell, withHeld(redactor.Hidden(cell.Source), cell.Source, held)}
	}
	return drafts
}

// heldKind marks text that is hidden only because a kernel holds it as a credential.
const heldKind = "held"

// withHeld adds those between the others, as the last pass over a reply does.
func withHeld(hidden []secrets.Match, source string, held *secrets.Known) (all []secrets.Match) {
	done := 0
	search := func(end int) {
		for _, match := range held.Find(source[done:end]) {
			all = append(all, secrets.Match{Start: done + match.Start, End: done + match.End, Kind: heldKind})
		}
	}
	for _, match := range hidden {
		search(match.Start)
		all, done = append(all, match), match.End
	}
	search(len(source))
	return all
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

func (d *draft) redacted() string { return secrets.Replace(d.Source, d.hidden) }

// locate finds old in the redacted text, and returns its place in the source.
func (d *draft) locate(old string) (start, end int, err error) {
	text := d.redacted()
	at := strings.Index(text, old)
	switch {
	case at < 0:
		return 0, 0, fault.New(fault.Conflict, "old does not occur in cell id=%s. Read the cell again, and copy old from it exactly, without the indent that nb_read adds.", d.ID)
	case strings.Contains(text[at+1:], old):
		return 0, 0, fault.New(fault.InvalidInput, "old occurs more than once in cell id=%s. Add the text around it.", d.ID)
	}
	start, wholeStart := d.sourceOffset(at)
	end, wholeEnd := d.sourceOffset(at + len(old))
	if !wholeStart || !wholeEnd {
		return 0, 0, fault.New(fault.InvalidInput, "old holds part of a redacted credential in cell id=%s. Take in all of %s and the blank lines after it, or none.", d.ID, secrets.Redacted)
	}
	return start, end, nil
}

// sourceOffset converts an offset in the redacted text, unless it is within a placeholder.
func (d *draft) sourceOffset(offset int) (_ int, ok bool) {
	for _, match := range d.hidden {
		if offset <= match.Start {
			break
		}
		width := len(secrets.Redacted) + strings.Count(d.Source[match.Start:match.End], "\n")
		if offset < match.Start+width {
			return 0, false
		}
		offset += match.End - match.Start - width
	}
	return offset, true
}

// splice replaces a stretch that holds each hidden text wholly or not at all.
func (d *draft) splice(start, end int, text string) {
	var kept []secrets.Match
	shift := len(text) - (end - start)
	for _, match := range d.hidden {
		if match.End <= start {
			kept = append(kept, match)
		} else if match.Start >= end {
			kept = append(kept, secrets.Match{Start: match.Start + shift, End: match.End + shift, Kind: match.Kind})
		}
	}
	d.Source, d.hidden = d.Source[:start]+text+d.Source[end:], kept
}
