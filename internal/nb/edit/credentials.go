package edit

import (
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// placeholderGuard keeps [REDACTED] from taking a credential's place. Code may use that word for
// its own ends, so it is refused only in a batch that removes a credential, in a copy of a line
// that has one, and where one would stand.
type placeholderGuard struct {
	lines   map[string]bool // that hold a credential, as they were shown
	removes bool
	writers []int // the edits that add the word
	copiers []int // those that surely mean a credential by it
}

func (g *placeholderGuard) noteLines(drafts []*draft) {
	g.lines = map[string]bool{}
	for _, d := range drafts {
		if len(d.hidden) == 0 {
			continue
		}
		for line := range strings.Lines(d.redacted()) {
			if strings.Contains(line, secrets.Redacted) && !strings.Contains(d.Source, line) {
				g.lines[strings.TrimSpace(line)] = true
			}
		}
	}
}

// note is told of each edit.
func (g *placeholderGuard) note(index int, added, removed string, removesCredential bool) {
	g.removes = g.removes || removesCredential
	count := strings.Count(added, secrets.Redacted)
	if count == 0 || count <= strings.Count(removed, secrets.Redacted) && !removesCredential {
		return
	}
	g.writers = append(g.writers, index)
	const standIn = "q7Zk2Lw9Xv4Rt8Bn"
	for line := range strings.Lines(added) {
		filled := strings.ReplaceAll(line, secrets.Redacted, standIn)
		if g.lines[strings.TrimSpace(line)] || strings.Count(secrets.Redact(filled), standIn) < strings.Count(filled, standIn) {
			g.copiers = append(g.copiers, index)
			return
		}
	}
}

func (g *placeholderGuard) check() error {
	refused := g.copiers
	if g.removes {
		refused = g.writers
	}
	if len(refused) == 0 {
		return nil
	}
	return inEdit(refused[0], fault.New(fault.InvalidInput, "This would write %s in place of a credential, which is only hidden from you. "+
		"Edit around it with old and new, move its cell, or read it from an environment variable.", secrets.Redacted))
}

// checkExposure refuses a result in which hidden text would no longer be redacted, because the name
// or prefix that gave it away is gone, here or in another cell. Credentials that the batch itself
// wrote do not count, or a right guess would pass where a wrong one is refused.
func checkExposure(drafts []*draft, held *secrets.Known) error {
	var values []string
	for _, d := range drafts {
		values = append(values, linesOf(d.printed)...)
		if len(d.hidden) == 0 {
			continue
		}
		for _, match := range secrets.Find(d.Source) {
			if slices.ContainsFunc(d.hidden, func(h secrets.Match) bool { return h.Start <= match.Start && match.End <= h.End }) {
				values = append(values, d.Source[match.Start:match.End])
			}
		}
	}
	redactor := redact.New(rules.Credentials{Values: values})
	for _, d := range drafts {
		if len(d.hidden) > 0 && !d.staysHidden(redactor.Hidden(d.Source), held) {
			return fault.New(fault.InvalidInput, "These edits would reveal a credential in cell id=%s, by changing the text that it is recognised by. "+
				"Nothing was changed. Keep its name and the text beside it, or remove each use of it in the same call.", d.ID)
		}
		if slices.ContainsFunc(linesOf(d.echoed), func(value string) bool { return !slices.Contains(redactor.Recurring(), value) }) {
			return fault.New(fault.InvalidInput, "These edits would reveal a credential in the output of cell id=%s, by removing the text that it is recognised by. "+
				"Nothing was changed. First change that cell and run it, or delete it.", d.ID)
		}
	}
	return nil
}

// staysHidden does not count on a kernel for what the notebook itself gave away: the next process may not know the value.
func (d *draft) staysHidden(found []secrets.Match, held *secrets.Known) bool {
	own := slices.DeleteFunc(slices.Clone(d.hidden), func(match secrets.Match) bool { return match.Kind == heldKind })
	return includes(found, own) && includes(withHeld(found, d.Source, held), d.hidden)
}

// includes wants the very same bounds: text joined to a credential could test it piece by piece.
func includes(all, some []secrets.Match) bool {
	for _, match := range all {
		if len(some) > 0 && match.Start == some[0].Start && match.End == some[0].End {
			some = some[1:]
		}
	}
	return len(some) == 0
}
