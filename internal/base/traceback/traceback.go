// Package traceback reads the frames of cells in IPython's tracebacks.
package traceback

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// cellFrame matches a frame's heading and, where there is one, the source down to the line with the arrow.
var cellFrame = regexp.MustCompile(`(?m)^( *)(Cell (?:In ?\[\d+\]|<agent>), line (\d+)(.*))(?:\n(?: +\S.*\n)*?-*> *\d+ +(.*))?`)

// The groups of cellFrame.
const (
	indent = iota + 1 // only for code that does not parse
	heading
	number
	function // such as ", in f(x)"; empty in the cell's own frame
	source
)

// CellFrames reduces a traceback without terminal escapes to a line for each frame in a user's cell.
// It is "" for any other form.
func CellFrames(traceback string) string {
	var lines []string
	for _, frame := range cellFrame.FindAllStringSubmatch(traceback, -1) {
		if frame[indent] == "" && frame[source] != "" && strings.HasPrefix(frame[heading], "Cell In") {
			lines = append(lines, frame[heading]+": "+frame[source])
		}
	}
	return strings.Join(lines, "\n")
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
