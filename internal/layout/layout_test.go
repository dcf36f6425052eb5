// Package layout holds the rule of which package may import which, as docs/architecture.md gives it.
package layout

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/kerneltap/kerneltap/"

// leaves are the helpers under internal/ that any package may use. They import only each other.
var leaves = []string{"hiddenstate", "hooks", "limits", "packed", "pause", "probecall", "secrets", "termtext", "textfile"}

// below gives what each layer may import, besides itself and the leaves.
var below = map[string][]string{
	"leaf":        nil,
	"kernelproto": nil,
	"capture":     {"kernelproto"},
	"inspect":     {"kernelproto"},
	"notebook":    nil,
	"internal":    {"kernelproto", "capture", "inspect", "notebook"},
	"mcp":         {"internal"},
	"cmd":         {"kernelproto", "capture", "inspect", "notebook", "internal", "mcp"},
}

// onlyImporters keeps a library, or the registry, from spreading.
var onlyImporters = map[string][]string{
	"github.com/mark3labs/mcp-go": {"mcp"},
	"github.com/go-zeromq/zmq4":   {"kernelproto/internal/zmtp"},
	"github.com/spf13/cobra":      {"cmd/kerneltap"},
	module + "internal/tools":     {"mcp", "cmd/kerneltap", "internal/panel"},
}

func layerOf(name string) string {
	top, rest, _ := strings.Cut(name, "/")
	if top == "internal" && slices.Contains(leaves, rest) {
		return "leaf"
	}
	return top
}

func TestImportsGoOneWay(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../../...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list: %v", err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		name := strings.TrimPrefix(fields[0], module)
		layer := layerOf(name)
		if _, known := below[layer]; !known {
			t.Errorf("%s is a new top-level package, whose names would be promised for ever", name)
		}
		for _, imported := range fields[1:] {
			if ours, isOurs := strings.CutPrefix(imported, module); isOurs && !slices.Contains(append(below[layer], layer, "leaf"), layerOf(ours)) {
				t.Errorf("%s imports %s, which is neither below it nor a leaf", name, ours)
			}
			for kept, importers := range onlyImporters {
				if strings.HasPrefix(imported+"/", kept+"/") && !slices.Contains(importers, name) {
					t.Errorf("%s imports %s, which is for %v alone", name, imported, importers)
				}
			}
		}
	}
}
