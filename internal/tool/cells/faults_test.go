package cells

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

func TestAnEditNamesOnlyTheFaultsThatItBringsIn(t *testing.T) {
	const book = `{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [
 {"id": "c1", "cell_type": "code", "metadata": {}, "outputs": [], "source": "total = 1"},
 {"id": "c2", "cell_type": "code", "metadata": {}, "outputs": [], "source": "print(total, old)"},
 {"id": "c3", "cell_type": "code", "metadata": {}, "outputs": [], "source": "a b\nc d"}
]}`
	const undefined = "Now undefined in a run from the top, though a live kernel may hold it: "
	for _, c := range []struct{ cell, source, want string }{
		{"c1", "total = 2", ""},
		{"c1", "total = sum([1, 2", "New syntax error: `[` is never closed (cell 1, line 1)"},
		{"c1", "sum = 1", undefined + "`total` (cell 2, line 1)"},
		{"c2", "1\nprint(totl, old)", undefined + "`totl` (cell 2, line 2)"},
		{"c2", "print total", "New syntax error: `print` as a statement, as in Python 2 (cell 2, line 1)"},
		{"c3", "# note\na b\nc d", ""},
		{"c3", "c d", ""},
		{"c3", "e f", "New syntax error: unexpected `f` (cell 3, line 1)"},
		{"c3", "%%bash\na b", ""},
	} {
		s := serve(t, policy.Allow, fakekernel.Options{})
		s.WriteFile("a.ipynb", book)
		s.Call(saved.Read, args{"path": "a.ipynb"})
		reply := s.Call(Edit, args{"path": "a.ipynb", "edits": []args{{"op": "replace", "cell": c.cell, "source": c.source}}})
		reply.Has("replaced cell")
		if got := strings.Join(strings.Split(strings.TrimSpace(reply.Text), "\n")[2:], "\n"); got != c.want {
			t.Errorf("%q in %s:\n got %s\nwant %s", c.source, c.cell, got, c.want)
		}
	}
}

func TestAnEditInATabNamesItsFaults(t *testing.T) {
	s, _ := withTab(t, policy.Allow, "a = 1")
	s.Call(Edit, args{"path": "a.ipynb", "edits": []args{{"op": "insert", "source": "a + b"}}}).Has("may hold it: `b` (cell 2, line 1)")
}
