package live

import (
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// writeVariables writes as many as fit. Unless they were searched for, imports share one line.
func (l Variables) writeVariables(text *page.Builder, to tool.Audience) (shown int) {
	var unfolded page.Builder
	unfolded.Line(text.String())
	written := make([]string, len(l.Variables))
	shown = unfolded.Fill(len(l.Variables), func(i int) string {
		written[i] = "  " + l.Variables[i].String()
		return written[i]
	})
	var imports []Variable
	var lines []string
	for i, v := range l.Variables[:shown] {
		if v.Module != "" && l.Filter == "" {
			imports = append(imports, v)
		} else {
			lines = append(lines, written[i])
		}
	}
	if len(imports) > 0 {
		text.Line("  " + importLine(imports))
	}
	if len(lines) == 0 {
		return shown
	}
	exact := strings.Join(lines, "\n")
	if rounded, ok := roundFloats(exact); ok && to == tool.Agent {
		text.Line(rounded + "\nFloats are rounded: inspect_variable gives them exactly.")
	} else {
		text.Line(exact)
	}
	return shown
}

// importLine names classes and functions by their package, since the module that defines one is often private.
func importLine(imports []Variable) string {
	var modules, parts []string
	members := map[string][]string{}
	for _, v := range imports {
		switch root, _, _ := strings.Cut(v.Module, "."); {
		case !strings.HasPrefix(v.Preview, "<module "):
			members[root] = append(members[root], v.Name)
		case v.Module == v.Name:
			modules = append(modules, v.Name)
		default:
			modules = append(modules, v.Module+" as "+v.Name)
		}
	}
	if len(modules) > 0 {
		parts = append(parts, strings.Join(modules, ", "))
	}
	for _, root := range slices.Sorted(maps.Keys(members)) {
		parts = append(parts, strings.Join(members[root], ", ")+" from "+root)
	}
	return "Imported " + strings.Join(parts, "; ")
}
