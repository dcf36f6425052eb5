package live

import (
	"regexp"
	"slices"

	"github.com/kerneltap/kerneltap/internal/tool/page"
)

var libraryRoot = regexp.MustCompile(`^.*[/\\](?:site|dist)-packages[/\\]`)

// libraryPath drops the folder that every installed package shares.
func libraryPath(file string) string {
	return libraryRoot.ReplaceAllString(file, ".../")
}

const wideTable = 12 // columns

// usualDtype names the columns that differ from most, since nobody can match two long lists by position.
// It is "" where the plain list is as good.
func usualDtype(columns, dtypes []string) string {
	if len(dtypes) < wideTable || len(columns) != len(dtypes) {
		return ""
	}
	usual := slices.Sorted(slices.Values(dtypes))[len(dtypes)/2] // a majority holds the middle
	var others []string
	for i, dtype := range dtypes {
		if dtype != usual {
			others = append(others, columns[i]+": "+dtype)
		}
	}
	switch {
	case len(others) == 0:
		return "all " + usual
	case len(others) > len(dtypes)/3:
		return ""
	}
	return usual + ", except " + page.JoinUpTo(others, len(others), detailListChars)
}
