// Package rlang reads the facts of a cell of R.
package rlang

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/tokens"
)

// Read returns the facts of R source. A call that is piped into has a first argument of kind Other.
func Read(source string) facts.Cell {
	s := scanner{tokens.NewScanner("r", source)}
	defer s.Release()
	s.scan()
	s.Collect(tokens.Dialect{Joins: joins, Member: "$", Pipes: pipes})
	for _, call := range s.Cell.Calls {
		s.Cell.Imports = appendImports(s.Cell.Imports, call)
	}
	slices.SortStableFunc(s.Cell.Imports, func(a, b facts.Import) int { return cmp.Compare(a.Line, b.Line) })
	return s.Cell
}

func joins(function string) bool {
	switch strings.TrimPrefix(function, "base.") {
	case "paste", "paste0", "file.path", "str_c", "stringr.str_c", "glue", "glue.glue", "fs.path", "sprintf":
		return true
	}
	return false
}

func pipes(operator string) bool {
	return operator == "|>" || operator == "%>%" || operator == "%<>%" || operator == "%T>%"
}

// appendImports adds the packages that a call loads.
func appendImports(imports []facts.Import, call facts.Call) []facts.Import {
	bare, several, optional := true, false, false
	switch strings.TrimPrefix(call.Name, "base.") {
	case "library", "require":
	case "requireNamespace":
		bare, optional = false, true
	case "loadNamespace":
		bare = false
	case "p_load", "pacman.p_load":
		several = true
	default:
		return imports
	}
	for _, argument := range call.Arguments {
		if argument.Keyword == "character.only" && argument.Text != "FALSE" && argument.Text != "F" {
			bare = false
		}
	}
	for _, argument := range call.Arguments {
		if argument.Keyword != "" && argument.Keyword != "package" {
			continue
		}
		if argument.Text != "" && (argument.Kind == facts.Text || argument.Kind == facts.Name && bare) {
			imports = append(imports, facts.Import{Module: argument.Text, Line: call.Line, Optional: optional})
		}
		if !several {
			break
		}
	}
	return imports
}
