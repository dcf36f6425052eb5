package hosts

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// A host's file is refused with the line at fault, or edited so that a second edit changes nothing.
func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(c.host, shorthand.Replace(c.before))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		host, err := Named(name)
		if err != nil || !utf8.ValidString(text) {
			return
		}
		got, err := host.edit(text, sample)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("%q: %v", text, err)
			}
			return
		}
		if again, err := host.edit(got, sample); err != nil || again != got || !strings.Contains(got, sample.Binary) {
			t.Fatalf("%q became %q, then %q, %v", text, got, again, err)
		}
	})
}
