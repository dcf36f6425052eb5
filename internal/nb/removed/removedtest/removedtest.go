// Package removedtest checks the table of removed names against real libraries.
package removedtest

import (
	"bytes"
	_ "embed" // for the script
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/kerneltap/kerneltap/internal/nb/removed"
)

//go:embed check.py
var script string

// Current checks that all that the table lists for some packages is gone from those of a Python, and that the replacements are there.
func Current(t *testing.T, python string, packages ...string) {
	t.Helper()
	check(t, python, true, packages)
}

// Older checks that older releases lack exactly what the table says was removed by then.
func Older(t *testing.T, python string, packages ...string) {
	t.Helper()
	check(t, python, false, packages)
}

func check(t *testing.T, python string, current bool, packages []string) {
	t.Helper()
	var entries []map[string]string
	for _, entry := range removed.Load().Entries {
		if slices.Contains(packages, entry.Package) {
			entries = append(entries, map[string]string{"package": entry.Package, "old": entry.Old(), "version": entry.Version, "new": entry.New})
		}
	}
	returns := map[string]string{}
	for function, class := range removed.Load().Returns {
		if module, _, _ := strings.Cut(function, "."); current && slices.Contains(packages, module) {
			returns[function] = class
		}
	}
	request, err := json.Marshal(map[string]any{"entries": entries, "returns": returns, "current": current})
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	command := exec.CommandContext(t.Context(), python, "-I", "-c", script)
	command.Stdin, command.Stderr, command.Dir = bytes.NewReader(request), &log, t.TempDir()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s%s", err, output, &log)
	}
	if said := string(output); len(entries) == 0 || strings.Count(said, "\n") != 1 || current && said != fmt.Sprintln(len(entries), "gone") {
		t.Errorf("of %d entries:\n%s", len(entries), said)
	}
}
