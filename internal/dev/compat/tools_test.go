package compat

import (
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
)

func registered() []*tool.Tool {
	return slices.SortedFunc(slices.Values(builtin.Tools), func(a, b *tool.Tool) int { return strings.Compare(a.Name, b.Name) })
}

// flatten gives each member of a nested argument a name of its own, such as edits[].op.
func flatten(prefix string, parameters []tool.Parameter) (all []tool.Parameter) {
	for _, p := range parameters {
		p.Name = prefix + p.Name
		all = append(append(all, p), flatten(p.Name+".", p.Fields)...)
		if p.Items != nil {
			all = append(all, flatten(p.Name+"[].", p.Items.Fields)...)
		}
	}
	return all
}

func TestFrozenTools(t *testing.T) {
	var lines []string
	for _, one := range registered() {
		var required []string
		for _, p := range flatten("", one.Parameters) {
			lines = append(lines, fmt.Sprintf("%s takes %s: %s", one.Name, p.Name, typeOf(p)))
			for _, word := range p.Enum {
				lines = append(lines, fmt.Sprintf("%s takes %s = %s", one.Name, p.Name, word))
			}
			if p.Required {
				required = append(required, p.Name)
			}
		}
		// On one line, since requiring more is a break.
		lines = append(lines, fmt.Sprintf("%s requires %v", one.Name, sortedSet(required)))
		if one.Effect == tool.Reads {
			lines = append(lines, one.Name+" only reads")
		}
	}
	Require(t, "tools.txt", lines)
}

func typeOf(p tool.Parameter) string {
	switch {
	case p.Type == tool.TypeArray:
		return "array of " + p.Items.Type + "s"
	case p.Max > 0:
		return fmt.Sprintf("%s from %d to %d", p.Type, p.Min, p.Max)
	case p.Min > 0:
		return fmt.Sprintf("%s from %d", p.Type, p.Min)
	}
	return p.Type
}

func TestToolsPage(t *testing.T) {
	sections := map[bool]string{}
	for _, one := range registered() {
		text := fmt.Sprintf("**`%s`**: %s\n\n", one.Name, one.Description)
		for _, p := range flatten("", one.Parameters) {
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
		sections[one.Kernel != tool.NoKernel] += strings.TrimSpace(text) + "\n\n"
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
