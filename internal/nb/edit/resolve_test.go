package edit

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func TestStepsFollowTheBatch(t *testing.T) {
	steps, after, err := Resolve(cellsOf(t, notebookOf(5, "x = 1", "y = 2", "z")), []Request{
		swap("a", "1", "10\r\n"), swap("a", "10", "11"), add("a", "w"), {Op: Move, Cell: "c", After: Top}, remove("b"),
		{Op: Replace, Cell: "c", Type: "raw"},
	}, allShown, nil)
	must(t, err)
	equal(t, steps, []Step{
		{Op: Replace, Cell: "a", Expect: "x = 1", Source: "x = 10\n"},
		{Op: Replace, Cell: "a", Expect: "x = 10\n", Source: "x = 11\n"},
		{Op: Insert, Cell: after[2].ID, Source: "w", Type: "code", After: "a"},
		{Op: Move, Cell: "c", After: Top},
		{Op: Delete, Cell: "b", Expect: "y = 2"},
		{Op: Replace, Cell: "c", Expect: "z", Source: "z", Type: "raw"},
	})
	equal(t, sourcesOf(after), []string{"z", "x = 11\n", "w"})
}

func TestEmptyFieldsCountAsLeftOut(t *testing.T) {
	for _, c := range []struct{ op, cell, source, old, text, cellType, want string }{
		{Replace, "a", "y", "", "", "", "y"},
		{Replace, "a", "", " = 1", "", "code", "x"},
		{Replace, "a", "", "", "", "markdown", "x = 1"},
		{Replace, "a", "", "", "", "", ""},
		{Insert, "", "y", "", "", "", "x = 1|y"},
		{Delete, "a", "", "", "", "code", ""},
	} {
		_, after, err := Resolve(cellsOf(t, notebookOf(5, "x = 1")), []Request{{c.op, c.cell, &c.source, &c.old, &c.text, c.cellType, ""}}, allShown, nil)
		must(t, err)
		equal(t, strings.Join(sourcesOf(after), "|"), c.want)
	}
}

func TestBadRequestsAreNamed(t *testing.T) {
	cells, text := cellsOf(t, notebookOf(5, "aaa", "b")), new("b")
	for words, c := range map[string]struct {
		request Request
		code    fault.Code
	}{
		"op must be":            {Request{Op: "run"}, fault.InvalidInput},
		"type must be":          {Request{Op: Insert, Source: text, Type: "sql"}, fault.InvalidInput},
		"insert needs source":   {Request{Op: Insert}, fault.InvalidInput},
		"its place as after":    {Request{Op: Insert, Cell: "a", Source: text}, fault.InvalidInput},
		"delete needs cell":     {Request{Op: Delete}, fault.InvalidInput},
		"delete takes no sourc": {Request{Op: Delete, Cell: "a", Old: text}, fault.InvalidInput},
		"replace takes no afte": {Request{Op: Replace, Cell: "a", Source: text, After: Top}, fault.InvalidInput},
		"move needs after":      {Request{Op: Move, Cell: "a", After: "a"}, fault.InvalidInput},
		"either source, or":     {Request{Op: Replace, Cell: "a", Source: text, Old: text, New: text}, fault.InvalidInput},
		"go together":           {Request{Op: Replace, Cell: "a", Old: text}, fault.InvalidInput},
		"more than once":        {swap("a", "aa", "c"), fault.InvalidInput},
		"does not occur":        {swap("a", "b", "c"), fault.Conflict},
		`the id "1"`:            {remove("1"), fault.NotFound},
		`the id "b"`:            {add("b", "c"), fault.NotFound},
	} {
		_, _, err := Resolve(cells, []Request{remove("b"), c.request}, allShown, nil)
		requireFault(t, err, c.code, words)
		requireFault(t, err, c.code, "edits[1]: ")
	}
	_, _, err := Resolve(cells, nil, allShown, nil)
	requireFault(t, err, fault.InvalidInput, "empty")
	_, _, err = Resolve(cells, slices.Repeat([]Request{add("", "x")}, maxEdits+1), allShown, nil)
	requireFault(t, err, fault.TooLarge, "several calls")
	_, _, err = Resolve(cells, []Request{add("", strings.Repeat("x", maxSentBytes+1))}, allShown, nil)
	requireFault(t, err, fault.TooLarge, "several calls")
}

func TestOverwritingNeedsThePresentText(t *testing.T) {
	cells := cellsOf(t, notebookOf(5, "one", "two", "three", "four"))
	requests := []Request{swap("a", "one", "1"), whole("a", "x"), whole("a", "y"), remove("b"), swap("c", "three", "3"), remove("d")}
	_, _, err := Resolve(cells, requests, func(cell Cell) bool { return cell.Source == "four" }, nil)
	unseen, ok := errors.AsType[*Unseen](err)
	equal(t, ok, true)
	equal(t, unseen.Cells, cells[:2])
}
