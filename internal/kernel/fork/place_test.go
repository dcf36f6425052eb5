package fork

import (
	"strings"
	"testing"
)

var places = map[string]Place{
	"In[5]:4":                       {Cell: 5, Line: 4},
	" In [5]:4  if  x[1:2] == 'a' ": {Cell: 5, Line: 4, Condition: "x[1:2] == 'a'"},
	"utils.py:12":                   {File: "utils.py", Line: 12},
	"my lib/ü.py:1 if(d[a:3])":      {File: "my lib/ü.py", Line: 1, Condition: "(d[a:3])"},
	"a.py:1 if s == 'b.py:2'":       {File: "a.py", Line: 1, Condition: "s == 'b.py:2'"},
	"":                              {},
	"In[5]":                         {},
	"In[0]:1":                       {},
	"In[x]:1":                       {},
	"In[5]:0":                       {},
	"In[5]:99999999999999999999":    {},
	"In[5]:4 if":                    {},
	"In[5]:4 iffy":                  {},
	"train:4":                       {},
	"a\nb.py:4":                     {},
}

func TestParsePlace(t *testing.T) {
	for text, want := range places {
		if got, err := ParsePlace(text); got != want || (err != nil) != (want == Place{}) {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
}

// What the user approves is the Place as text, so that must be the Place that runs.
func FuzzParsePlace(f *testing.F) {
	for text := range places {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		place, err := ParsePlace(text)
		if err != nil {
			return
		}
		if place.Line < 1 || (place.Cell > 0) == (place.File != "") || !strings.Contains(text, place.Condition) {
			t.Fatalf("%q gave %+v", text, place)
		}
		if again, err := ParsePlace(place.String()); again != place {
			t.Fatalf("%q gave %+v, and its text %+v, %v", text, place, again, err)
		}
		if all := (Request{Code: "f()", BreakAt: &place}).AllCode(); !strings.HasSuffix(all, place.Condition) {
			t.Fatalf("%q hides the condition of %q", all, text)
		}
	})
}
