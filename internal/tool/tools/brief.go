package tools

import (
	"regexp"
	"slices"
	"strings"
)

// ipythonFrame is a cell's frame in IPython's traceback, down to the line with the arrow.
var ipythonFrame = regexp.MustCompile(`(?m)^(Cell In ?\[\d+\], line \d+.*)\n(?: +\S.*\n)*?-*> *\d+ +(.*)`)

// cellFrames reduces a traceback to a line for each frame in a cell. It is "" for any other form.
func cellFrames(traceback string) string {
	var lines []string
	for _, frame := range ipythonFrame.FindAllStringSubmatch(traceback, -1) {
		lines = append(lines, frame[1]+": "+frame[2])
	}
	return strings.Join(lines, "\n")
}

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
	return usual + ", except " + joinUpTo(others, len(others), detailListChars)
}
