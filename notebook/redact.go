package notebook

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

const maxFieldChars = 200

// redactor also hides a notebook's credentials where they recur with no name or pattern to
// give them away, as in the output of print(password).
type redactor struct {
	known *strings.Replacer // nil when there are none
}

func newRedactor(found rules.Credentials) *redactor {
	values := slices.DeleteFunc(distinct(slices.Clone(found.Values)), func(value string) bool { return !recognisable(value) })
	if len(values) == 0 {
		return &redactor{}
	}
	// Of two values that begin alike, the longer must win.
	slices.SortStableFunc(values, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, value := range values {
		pairs = append(pairs, value, secrets.Redacted)
	}
	return &redactor{strings.NewReplacer(pairs...)}
}

// recognisable leaves out a plain word or short number: redaction its innocent uses would spell it out.
// Values that are very long or span lines are found by their pattern anyway.
func recognisable(value string) bool {
	const shortest, longestWord, longest = 6, 15, 256
	isWord := len(value) <= longestWord && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLower(r) })
	return len(value) >= shortest && len(value) <= longest && !isWord && !strings.ContainsAny(value, "\r\n")
}

func (n *Notebook) redact(text string) string {
	if n.redactor == nil {
		n.redactor = newRedactor(rules.FindCredentials(n.document))
	}
	return n.redactor.redact(text)
}

func (m *redactor) redact(text string) string {
	if text = secrets.Redact(text); m.known != nil {
		return m.known.Replace(text)
	}
	return text
}

// field redacts before it cuts, since half a credential no longer looks like one.
func (m *redactor) field(text string) string {
	return termtext.Line(m.redact(text), maxFieldChars)
}

func (m *redactor) sentencePart(text string) string {
	return termtext.Line(m.redact(text), 3*maxFieldChars)
}
