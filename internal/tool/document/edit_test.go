package document

import "testing"

func TestMarkChanges(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"a\nb = old\nc", "a\nb = new\nc", "\n  a\n- b = old\n+ b = new\n  c"},
		{"a", "a\nb", "\n  a\n+ b"},
		{"a\n\nb", "", "\n- a\n- \n- b"},
		{"", "- a", "\n+ - a"},
		{"a", "a", "\n  a"},
		{"", "", ""},
	} {
		if got := markChanges(c.before, c.after); got != c.want {
			t.Errorf("%q to %q gives %q, not %q", c.before, c.after, got, c.want)
		}
	}
}
