package cellgraph

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// maxLabelNames keeps an arrow's label readable.
const maxLabelNames = 6

// Mermaid returns a flowchart. What the view lacks is said in comments.
func (v View) Mermaid(remedy string) string {
	lines := []string{"flowchart TD"}
	focused := setOf(v.Focus)
	for _, cell := range v.nodes() {
		lines = append(lines, fmt.Sprintf(`  c%d["cell %[1]d"]`, cell))
		if focused[cell] {
			lines = append(lines, fmt.Sprintf("  style c%d stroke-width:3px", cell))
		}
	}
	for _, edge := range v.Edges {
		lines = append(lines, fmt.Sprintf(`  c%d -->|"%s"| c%d`, edge.From, mermaidText(label(edge.Names)), edge.To))
	}
	for _, line := range append(v.answer(), v.caveats(remedy)...) {
		lines = append(lines, "  %% "+comment(line))
	}
	return strings.Join(lines, "\n")
}

// DOT returns a digraph for Graphviz. What the view lacks is said in comments.
func (v View) DOT(remedy string) string {
	lines := []string{"digraph cells {", "  node [shape=box];"}
	focused := setOf(v.Focus)
	for _, cell := range v.nodes() {
		style := ""
		if focused[cell] {
			style = ", penwidth=3"
		}
		lines = append(lines, fmt.Sprintf(`  c%d [label="cell %[1]d"%s];`, cell, style))
	}
	for _, edge := range v.Edges {
		lines = append(lines, fmt.Sprintf(`  c%d -> c%d [label="%s"];`, edge.From, edge.To, dotText.Replace(label(edge.Names))))
	}
	for _, line := range append(v.answer(), v.caveats(remedy)...) {
		lines = append(lines, "  // "+comment(line))
	}
	return strings.Join(append(lines, "}"), "\n")
}

// nodes are the cells that do something with a name, the focus, and the ends of every edge.
func (v View) nodes() []int {
	nodes, focused := map[int]bool{}, setOf(v.Focus)
	for _, cell := range v.Cells {
		if focused[cell.Cell] || len(cell.Defines)+len(cell.Uses) > 0 {
			nodes[cell.Cell] = true
		}
	}
	for _, edge := range v.Edges {
		nodes[edge.From], nodes[edge.To] = true, true
	}
	return slices.Sorted(maps.Keys(nodes))
}

func label(names []string) string {
	text := strings.Join(names[:min(len(names), maxLabelNames)], ", ")
	if more := len(names) - maxLabelNames; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

var dotText = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\n", " ")

// mermaidText spells as an entity what could be syntax, HTML or Markdown. An underscore within a word is none.
func mermaidText(text string) string {
	var out strings.Builder
	runes := []rune(text)
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		if isWord(i) || r == ',' || r == ' ' || r == '_' && isWord(i-1) && isWord(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}

// comment drops what could end a comment, a Markdown fence around it, or start a Mermaid directive.
func comment(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) || strings.ContainsRune("{}`<>\\\"", r) {
			return '?'
		}
		return r
	}, text)
}
