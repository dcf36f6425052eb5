package compat

import (
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

func registered(t *testing.T) []*tools.Tool {
	t.Setenv("KERNELTAP_STATE_DIR", t.TempDir())
	registry := tools.NewRegistry(settings.Settings{Workspace: t.TempDir(), Notebook: settings.Notebook{Enabled: true}}, tools.Agent, tools.Options{})
	defer registry.Close()
	return slices.SortedFunc(slices.Values(registry.Tools()), func(a, b *tools.Tool) int { return strings.Compare(a.Name, b.Name) })
}

func isLive(tool *tools.Tool) bool {
	return slices.ContainsFunc(tool.Parameters, func(p tools.Parameter) bool { return p.Name == "kernel" })
}

func TestFrozenTools(t *testing.T) {
	var lines []string
	for _, tool := range registered(t) {
		var required []string
		for _, p := range tool.Parameters {
			lines = append(lines, fmt.Sprintf("%s takes %s: %s", tool.Name, p.Name, typeOf(p)))
			for _, word := range p.Enum {
				lines = append(lines, fmt.Sprintf("%s takes %s = %s", tool.Name, p.Name, word))
			}
			if p.Required {
				required = append(required, p.Name)
			}
		}
		// On one line, since requiring more is a break.
		lines = append(lines, fmt.Sprintf("%s requires %v", tool.Name, sortedSet(required)))
		if tool.ReadOnly {
			lines = append(lines, tool.Name+" only reads")
		}
	}
	Require(t, "tools.txt", lines)
}

func typeOf(p tools.Parameter) string {
	switch {
	case p.Type == tools.TypeStrings:
		return "array of strings"
	case p.Max > 0:
		return fmt.Sprintf("%s from %d to %d", p.Type, p.Min, p.Max)
	case p.Min > 0:
		return fmt.Sprintf("%s from %d", p.Type, p.Min)
	}
	return p.Type
}

func TestToolsPage(t *testing.T) {
	sections := map[bool]string{}
	for _, tool := range registered(t) {
		text := fmt.Sprintf("**`%s`**: %s\n\n", tool.Name, tool.Description)
		for _, p := range tool.Parameters {
			kind := typeOf(p)
			if len(p.Enum) > 0 {
				kind = "`" + strings.Join(p.Enum, "`, `") + "`"
			}
			if p.Required {
				kind += ", required"
			}
			if p.Name != "kernel" {
				text += fmt.Sprintf("- `%s` (%s): %s\n", p.Name, kind, p.Help)
			}
		}
		sections[isLive(tool)] += strings.TrimSpace(text) + "\n\n"
	}
	RequireSection(t, "tools.md", "live tools", sections[true])
	RequireSection(t, "tools.md", "notebook tools", sections[false])

	RequireSection(t, "tools.md", "kept", Table([][]string{
		{"Kept for each kernel", "Limit"},
		{"Images", fmt.Sprintf("The newest %d; %d MiB in all, %d MiB each", limits.Images, limits.ImageBytes>>20, limits.OneImageBytes>>20)},
		{"Runs", fmt.Sprintf("The newest %d; %d MiB of text in all", limits.Runs, limits.TextBytes>>20)},
		{"One run's output", "Its first and last " + strconv.Itoa(limits.OutputBytes/2>>10) + " KiB"},
	}))

	faults := load(t, "internal/base/fault")
	rows := [][]string{{"Code", "Cause"}}
	each(faults.files["fault.go"], func(spec *ast.ValueSpec) {
		rows = append(rows, []string{"`" + faults.text(spec.Values[0]) + "`", strings.TrimSpace(spec.Comment.Text())})
	})
	RequireSection(t, "tools.md", "errors", Table(rows))
}
