package replay

import (
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxHunks     = 3
	maxHunkLines = 3   // of each side
	maxDiffChars = 160 // of a line
	// maxDiffInput bounds the lines that are aligned, from the first that differs.
	maxDiffInput = 2000
)

// shortDiff shows the first few changes between two texts that differ.
func shortDiff(before, after string) string {
	start := strings.LastIndexByte(before[:commonPrefix(before, after)], '\n') + 1
	header := ""
	if start > 0 { // the line above, such as a table's heading or a key
		header = "  " + excerpt(before[strings.LastIndexByte(before[:start-1], '\n')+1:start-1], 0, maxDiffChars) + "\n"
	}
	a, b := head(before[start:]), head(after[start:])
	var out strings.Builder
	edits := joinAdjacent(udiff.Lines(a, b))
	for i, edit := range edits[:min(len(edits), maxHunks)] {
		if i > 0 {
			out.WriteString("  ...\n")
		}
		removed, added := linesOf(a[edit.Start:edit.End]), linesOf(edit.New)
		writeSide(&out, "-", removed, added)
		writeSide(&out, "+", added, removed)
	}
	if len(edits) > maxHunks || before[start+len(a):] != after[start+len(b):] {
		out.WriteString("  ... and more\n")
	}
	return header + strings.TrimSuffix(out.String(), "\n")
}

func joinAdjacent(edits []udiff.Edit) (joined []udiff.Edit) {
	for _, edit := range edits {
		if last := len(joined) - 1; last >= 0 && joined[last].End == edit.Start {
			joined[last].End, joined[last].New = edit.End, joined[last].New+edit.New
		} else {
			joined = append(joined, edit)
		}
	}
	return joined
}

func head(text string) string {
	var size, count int
	for line := range strings.Lines(text) {
		if size, count = size+len(line), count+1; count == maxDiffInput {
			break
		}
	}
	return text[:size]
}

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// writeSide shows a long line from just before where it departs from its counterpart.
func writeSide(out *strings.Builder, sign string, lines, others []string) {
	for i, line := range lines[:min(len(lines), maxHunkLines)] {
		from := 0
		if i < len(others) {
			if same := commonPrefix(line, others[i]); same > maxDiffChars*3/4 {
				from = same - maxDiffChars/4
			}
		}
		fmt.Fprintf(out, "%s %s\n", sign, excerpt(line, from, maxDiffChars))
	}
	if len(lines) > maxHunkLines {
		fmt.Fprintf(out, "%s ...\n", sign)
	}
}

func commonPrefix(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// excerpt returns at most limit bytes of a line, and marks each cut.
func excerpt(line string, from, limit int) string {
	to := min(len(line), from+limit)
	text := strings.ToValidUTF8(line[from:to], "")
	if from > 0 {
		text = "..." + text
	}
	if to < len(line) {
		text += "..."
	}
	return text
}
