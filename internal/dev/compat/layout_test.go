package compat

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// layers is the import rule of docs/architecture.md: a package imports its own group, or a group of an earlier layer.
var layers = [][]string{
	{"internal/base"},
	{"kernelproto", "internal/nb"},
	{"capture", "inspect", "notebook"},
	{"internal/state"},
	{"internal/jupyter", "internal/audit", "internal/image"},
	{"internal/kernel"},
	{"internal/tool"},
	{"mcp", "internal/panel", "internal/setup"},
	{"cmd"},
	{"internal/dev"},
}

// onlyImporters keeps a library from spreading.
var onlyImporters = map[string][]string{
	"github.com/mark3labs/mcp-go": {"mcp", "internal/tool/mount"},
	"github.com/go-zeromq/zmq4":   {"kernelproto/internal/zmtp"},
	"github.com/spf13/cobra":      {"cmd/kerneltap"},
}

func within(name, parent string) bool { return strings.HasPrefix(name+"/", parent+"/") }

// groupOf returns a package's group and its layer, which is -1 if it is in no group.
func groupOf(name string) (group string, layer int) {
	for layer, groups := range layers {
		for _, group := range groups {
			if within(name, group) {
				return group, layer
			}
		}
	}
	return "", -1
}

func mayImport(name, imported string) bool {
	group, layer := groupOf(name)
	importedGroup, importedLayer := groupOf(imported)
	return group == importedGroup || importedLayer < layer
}

func TestImportRule(t *testing.T) {
	for _, c := range []struct {
		name, imported string
		want           bool
	}{
		{"internal/kernel/targets", "internal/kernel", true},
		{"internal/kernel", "internal/base/fault", true},
		{"internal/kernel", "internal/tool", false},
		{"internal/audit/report", "internal/image/charts", false},
		{"cmd/kerneltap", "internal/dev/kerneltest", false},
	} {
		if got := mayImport(c.name, c.imported); got != c.want {
			t.Errorf("mayImport(%s, %s) = %v", c.name, c.imported, got)
		}
	}
}

func TestImportsGoOneWay(t *testing.T) {
	list := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir = kerneltest.Root(t)
	listing, err := list.Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		name := strings.TrimPrefix(fields[0], module)
		if _, layer := groupOf(name); layer < 0 {
			t.Errorf("%s is in no group of docs/architecture.md", name)
		}
		for _, imported := range fields[1:] {
			if ours, isOurs := strings.CutPrefix(imported, module); isOurs && !mayImport(name, ours) {
				t.Errorf("%s imports %s, which is neither in its group nor in an earlier layer", name, ours)
			}
			for library, importers := range onlyImporters {
				if within(imported, library) && !slices.Contains(importers, name) {
					t.Errorf("%s imports %s, which is for %v alone", name, imported, importers)
				}
			}
		}
	}
}
