package live

import (
	"slices"
	"strings"
	"testing"
)

func TestLibraryPath(t *testing.T) {
	for file, want := range map[string]string{
		"/venv/lib/python3.11/site-packages/sklearn/base.py": ".../sklearn/base.py",
		`C:\venv\Lib\site-packages\pandas\frame.py`:          `.../pandas\frame.py`,
		"/project/my-site-packages/train.py":                 "/project/my-site-packages/train.py",
		"In[4]":                                              "In[4]",
	} {
		if got := libraryPath(file); got != want {
			t.Errorf("%s became %s", file, got)
		}
	}
}

func TestUsualDtype(t *testing.T) {
	columns := strings.Split("abcdefghijkl", "")
	floats := func(n int, others ...string) []string { return append(slices.Repeat([]string{"f8"}, n), others...) }
	for want, dtypes := range map[string][]string{
		"all f8":                     floats(12),
		"f8, except k: bool, l: str": floats(10, "bool", "str"),
		"":                           floats(7, "i8", "i8", "i8", "str", "str"),
	} {
		if got := usualDtype(columns, dtypes); got != want {
			t.Errorf("%v gave %q", dtypes, got)
		}
	}
}
