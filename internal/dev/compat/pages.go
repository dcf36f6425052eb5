package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// RequireFile compares a generated file, named from the repository's root, with what it should hold.
func RequireFile(t testing.TB, name, want string) {
	t.Helper()
	path := filepath.Join(kerneltest.Root(t), name)
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o600))
	}
	found, err := os.ReadFile(path)
	must(t, err)
	if diff := cmp.Diff(string(found), want); diff != "" {
		t.Errorf("%s is out of date; run `make snapshots`:\n%s", name, diff)
	}
}

// RequireSection is RequireFile for the part of a page in docs between <!-- generated: NAME --> and <!-- end -->.
func RequireSection(t testing.TB, page, name, want string) {
	t.Helper()
	page = filepath.Join("docs", page)
	text, err := os.ReadFile(filepath.Join(kerneltest.Root(t), page))
	must(t, err)
	start, end := "<!-- generated: "+name+" -->", "<!-- end -->"
	before, rest, _ := strings.Cut(string(text), start)
	_, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s lacks %s and %s", page, start, end)
	}
	RequireFile(t, page, before+start+"\n\n"+strings.TrimSpace(want)+"\n\n"+end+after)
}

// Table returns a Markdown table whose first row is its header.
func Table(rows [][]string) string {
	var table strings.Builder
	for i, row := range rows {
		for _, cell := range row {
			table.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		table.WriteString("|\n")
		if i == 0 {
			table.WriteString(strings.Repeat("| --- ", len(row)) + "|\n")
		}
	}
	return table.String()
}
