// Package redact removes credentials from the text of one notebook.
package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

const maxFieldChars = 200

// Redactor also hides a notebook's credentials where they recur with no name or pattern to
// give them away, as in the output of print(password).
type Redactor struct {
	known  *strings.Replacer // nil when there are none
	values []string          // those of known, longest first
}

// New returns a Redactor for the notebook in which these credentials were found.
func New(found rules.Credentials) *Redactor {
	values := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(found.Values))), func(value string) bool { return !recognisable(value) })
	if len(values) == 0 {
		return &Redactor{}
	}
	// Of two values that begin alike, the longer must win.
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, secrets.Redacted)
	}
	return &Redactor{strings.NewReplacer(pairs...), values}
}

// recognisable leaves out a plain word or short number: redacting its innocent uses would spell it out.
// Values that are very long or span lines are found by their pattern anyway.
func recognisable(value string) bool {
	const shortest, longestWord, longest = 6, 15, 256
	isWord := len(value) <= longestWord && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
	return len(value) >= shortest && len(value) <= longest && !isWord && !strings.ContainsAny(value, "\r\n")
}

// Text redacts text of any length.
func (r *Redactor) Text(text string) string {
	if text = secrets.Redact(text); r.known != nil {
		return r.known.Replace(text)
	}
	return text
}

// Recurring returns the credentials that are hidden wherever they occur.
func (r *Redactor) Recurring() []string { return r.values }

// Hidden returns the places in a text that Text hides, in order. One that only recurs has no Kind.
func (r *Redactor) Hidden(text string) (hidden []secrets.Match) {
	done := 0
	for _, match := range secrets.Suspects(text) {
		hidden = append(r.appendRecurring(hidden, text[:match.Start], done), match)
		done = match.End
	}
	return r.appendRecurring(hidden, text, done)
}

func (r *Redactor) appendRecurring(hidden []secrets.Match, text string, from int) []secrets.Match {
	if r.known == nil || r.known.Replace(text[from:]) == text[from:] {
		return hidden
	}
	for ; from < len(text); from++ {
		if i := slices.IndexFunc(r.values, func(value string) bool { return strings.HasPrefix(text[from:], value) }); i >= 0 {
			hidden = append(hidden, secrets.Match{Start: from, End: from + len(r.values[i])})
			from += len(r.values[i]) - 1
		}
	}
	return hidden
}

// Field returns one short line. It redacts before it cuts, since half a credential no longer looks like one.
func (r *Redactor) Field(text string) string {
	return termtext.Line(r.Text(text), maxFieldChars)
}

// Sentence is Field with more room.
func (r *Redactor) Sentence(text string) string {
	return termtext.Line(r.Text(text), 3*maxFieldChars)
}
