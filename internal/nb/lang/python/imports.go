package python

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// importStatement reads what follows "import". A malformed one, such as a line of prose, imports nothing.
func (r *reader) importStatement(tokens []Token) {
	before := len(r.cell.Imports)
	for length := dottedLength(tokens); length > 0; length = dottedLength(tokens) {
		module, line := tokens[0].Text, tokens[0].Line
		path := r.dotted(tokens[:length])
		binding := facts.Binding{Name: module, Path: module}
		alias, rest := cutAlias(tokens[length:])
		if alias != "" {
			binding = facts.Binding{Name: alias, Path: path}
		}
		r.addImport(module, path, line, []facts.Binding{binding})
		if len(rest) == 0 {
			return
		}
		if !rest[0].Is(",") {
			break
		}
		tokens = rest[1:]
	}
	r.cell.Imports, r.cell.Unparsed = r.cell.Imports[:before], true
}

func (r *reader) fromStatement(tokens []Token) {
	start := 1
	for start < len(tokens) && (tokens[start].Is(".") || tokens[start].Is("...")) {
		start++
	}
	end := start + dottedLength(tokens[start:])
	if end == 1 || end+1 >= len(tokens) || !tokens[end].Is("import") {
		r.cell.Unparsed = true
		return
	}
	module, path := "", r.dotted(tokens[1:end])
	if start == 1 {
		module = tokens[1].Text
	}
	var bindings []facts.Binding
	for names := tokens[end+1:]; len(names) > 0; {
		name := names[0]
		names = names[1:]
		switch {
		case name.Is("*"):
			bindings = append(bindings, facts.Binding{Name: "*", Path: path})
		case name.Kind == Name:
			var alias string
			if alias, names = cutAlias(names); alias == "" {
				alias = name.Text
			}
			// No module's path is this long, and a copy for each name would take quadratic time.
			if len(path) < 256 {
				bindings = append(bindings, facts.Binding{Name: alias, Path: strings.TrimSuffix(path, ".") + "." + name.Text})
			}
		}
	}
	r.addImport(module, path, tokens[0].Line, bindings)
}

func (r *reader) addImport(module, path string, line int32, bindings []facts.Binding) {
	optional := r.blocks[len(r.blocks)-1].optional
	r.cell.Imports = append(r.cell.Imports, facts.Import{Module: module, Path: path, Line: int(line), Optional: optional, Binds: bindings})
}

func cutAlias(tokens []Token) (alias string, rest []Token) {
	if len(tokens) > 1 && tokens[0].Is("as") && tokens[1].Kind == Name {
		return tokens[1].Text, tokens[2:]
	}
	return "", tokens
}

// dottedLength returns how many tokens the dotted name at the start takes.
func dottedLength(tokens []Token) int {
	if len(tokens) == 0 || tokens[0].Kind != Name {
		return 0
	}
	length := 1
	for length+1 < len(tokens) && tokens[length].Is(".") && tokens[length+1].Kind == Name {
		length += 2
	}
	return length
}

// dotted returns the text of tokens without the space between them.
func (r *reader) dotted(tokens []Token) string {
	size := 0
	for _, token := range tokens {
		size += len(token.Text)
	}
	if text := r.text(tokens); len(text) == size {
		return text
	}
	var name strings.Builder
	for _, token := range tokens {
		name.WriteString(token.Text)
	}
	return name.String()
}

func (r *reader) text(tokens []Token) string {
	return r.source[tokens[0].Offset:tokens[len(tokens)-1].End()]
}
