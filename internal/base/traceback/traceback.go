// Package traceback reads the frames of cells in IPython's tracebacks.
package traceback

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// cellFrame matches a frame's heading.
var cellFrame = regexp.MustCompile(`(?m)^( *)Cell (?:In ?\[\d+\]|<agent>), line (\d+)(.*)`)

// The groups of cellFrame.
const (
	indent = iota + 1 // only for code that does not parse
	number
	function // such as ", in f(x)"; empty in the cell's own frame
)

// anyFrame matches the heading of a frame, in a cell or a file, down to the line with the arrow.
var anyFrame = regexp.MustCompile(`(?m)^((?:Cell (?:In ?\[\d+\]|<agent>), line|File ).*)\n(?: +\S.*\n)*?-*> *\d+ +(.*)(?:\n +\S.*)*`)

var filler = regexp.MustCompile(`^(\s|-+\n)|Traceback \(most recent call last\)`)

var inLibrary = regexp.MustCompile(`^File (.*[/\\](site-packages|dist-packages|python3[.\d]*)[/\\]|.*\.px[id]:|.*\.pyx:)`)

// Shorten reduces a traceback without terminal escapes, if it is longer than chars, to a line for each frame
// outside libraries, and the messages. The remedy says how to get the rest. Any other form is left as it is.
func Shorten(traceback string, chars int, remedy string) string {
	if len(traceback) <= chars {
		return traceback
	}
	var lines []string
	end, found := 0, false
	for _, at := range anyFrame.FindAllStringSubmatchIndex(traceback, -1) {
		for line := range strings.Lines(traceback[end:at[0]]) { // the message of an earlier error in a chain
			if !filler.MatchString(line) {
				lines = append(lines, strings.TrimSuffix(line, "\n"))
			}
		}
		if name := traceback[at[2]:at[3]]; !inLibrary.MatchString(name) {
			lines, found = append(lines, name+": "+traceback[at[4]:at[5]]), true
		}
		end = at[1]
	}
	if !found {
		return traceback
	}
	return strings.Join(append(lines, "[... only the frames outside libraries: "+remedy+" ...]", strings.TrimSpace(traceback[end:])), "\n")
}

// FailedLine returns the line of the cell's own frame in the last of a chain of tracebacks, or 0.
func FailedLine(traceback string) int {
	frames := slices.DeleteFunc(cellFrame.FindAllStringSubmatch(termtext.Clean(traceback), -1),
		func(frame []string) bool { return frame[function] != "" })
	for _, frame := range slices.Backward(frames) {
		if frame[indent] == "" {
			line, _ := strconv.Atoi(frame[number])
			return line
		}
	}
	if len(frames) == 1 {
		return 1 // the cell does not parse, so none of it ran
	}
	return 0
}
