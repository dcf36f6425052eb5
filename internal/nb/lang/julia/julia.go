// Package julia reads the facts of a cell of Julia.
package julia

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens"
)

// PackageMode is the first word of a command given to the package manager, as in "]add Plots".
const PackageMode = "]"

// Read returns the facts of Julia source. Commands come from backticks and from IJulia's shell and package modes.
func Read(source string) facts.Cell {
	s := scanner{tokens.NewScanner("julia", source)}
	defer s.Release()
	if s.mode() {
		return s.Cell
	}
	s.scan()
	s.Collect(tokens.Dialect{Joins: joins, Concatenation: "*", Member: "."})
	s.imports()
	return s.Cell
}

func joins(function string) bool { return function == "joinpath" || function == "string" }

// mode reads the leading comments, and then a cell that starts with ";", "]" or "?". It reports whether the cell does.
func (s *scanner) mode() bool {
	for s.At < len(s.Source) && strings.IndexByte(" \t\n#", s.Source[s.At]) >= 0 && !strings.HasPrefix(s.Rest(), "#=") {
		s.Common()
	}
	rest := s.Rest()
	if rest == "" || strings.IndexByte(";]?", rest[0]) < 0 {
		return false
	}
	s.Cell.HasCode = true
	if rest[0] == '?' {
		return true
	}
	s.commands(rest[1:], rest[0] == ']')
	return true
}

// commands reads text that is meant for the shell, or for the package manager.
func (s *scanner) commands(text string, packages bool) {
	commands, comments := shell.Commands(text, s.Line)
	for _, command := range commands {
		if packages {
			words := strings.ReplaceAll(strings.TrimPrefix(strings.Join(command.Words, " "), PackageMode), ",", " ")
			command.Words = append([]string{PackageMode}, strings.Fields(words)...)
			command.Text = PackageMode + strings.TrimPrefix(command.Text, PackageMode)
		}
		s.Cell.Commands = append(s.Cell.Commands, command)
	}
	s.Cell.Comments = append(s.Cell.Comments, comments...)
}

func (s *scanner) imports() {
	var defined map[string]bool // old Julia loads a cell's own module without a leading dot
	guarded := false
	for i, token := range s.Tokens {
		if token.Kind != tokens.Keyword {
			continue
		}
		switch token.Text {
		case "try":
			guarded = true
		case "catch", "finally", "end":
			guarded = false
		case "module", "baremodule":
			if defined == nil {
				defined = map[string]bool{}
			}
			defined[s.Token(i+1).Text] = true
		case "using", "import":
			first := len(s.Cell.Imports)
			s.importList(i+1, token.Text == "using")
			for j := range s.Cell.Imports[first:] {
				added := &s.Cell.Imports[first+j]
				added.Optional = guarded
				if defined[added.Module] {
					added.Module = ""
				}
			}
		}
	}
}

// importList reads "A, B.C as D" or "A: b, c as d", starting at a token.
func (s *scanner) importList(i int, using bool) {
	parent := ""
	for {
		for i < len(s.Tokens) && s.Tokens[i].Kind == tokens.Newline {
			i++
		}
		relative := false
		for ; s.Token(i).Is(tokens.Operator, ".") || s.Token(i).Is(tokens.Operator, "..."); i++ {
			relative = true
		}
		path := s.Token(i)
		if path.Kind != tokens.Name {
			return
		}
		binding := facts.Binding{Name: path.Text[strings.LastIndexByte(path.Text, '.')+1:], Path: parent + path.Text}
		if i++; s.Token(i).Is(tokens.Name, "as") {
			binding.Name = s.Token(i + 1).Text
			i += 2
		}
		selects := parent == "" && s.Token(i).Is(tokens.Operator, ":")
		if parent == "" {
			module, _, _ := strings.Cut(path.Text, ".")
			if relative {
				module = ""
			}
			s.Cell.Imports = append(s.Cell.Imports, facts.Import{Module: module, Line: path.Line})
		}
		current := &s.Cell.Imports[len(s.Cell.Imports)-1]
		switch {
		case selects:
			parent = path.Text + "."
		case using && parent == "":
			current.Binds = append(current.Binds, binding, facts.Binding{Name: "*", Path: path.Text})
		default:
			current.Binds = append(current.Binds, binding)
		}
		if !selects && s.Token(i).Kind != tokens.Comma {
			return
		}
		i++
	}
}
