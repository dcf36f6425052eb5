package compat

import (
	"strings"
	"testing"
)

func TestTheVerdictTellsAnAdditionFromABreak(t *testing.T) {
	for current, want := range map[string]string{"b a a": "", "a b c": "ADDITION +c", "a": "BREAK -b", "a c": "BREAK -b ADDITION +c"} {
		var got []string
		for line := range strings.Lines(judge([]string{"a", "b"}, strings.Fields(current))) {
			kind, _, _ := strings.Cut(line, ":")
			got = append(got, strings.Join(strings.Fields(kind), ""))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", current, got, want)
		}
	}
}
