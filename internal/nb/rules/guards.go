package rules

import (
	"slices"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// guard is some lines of Python that a header or a conditional expression governs.
type guard struct {
	keyword   string   // "if" for its elif and else too, and "except" for the else of a try
	names     []string // the words of the conditions; for a try, what its handlers catch
	from, to  int
	never     bool  // it is "if False:" or "if 0:"
	onVersion *bool // whether it tests a version; nil until asked
}

// guards are those of one cell, outer ones first.
type guards []*guard

// guardsAt returns the guards around a line. Few cells are ever asked about, so each is read again when it is.
func (n *Notebook) guardsAt(cell *CodeCell, line int) (around guards) {
	if n.guarded.cell != cell {
		n.guarded.cell, n.guarded.guards = cell, findGuards(cell.Source)
	}
	for _, g := range n.guarded.guards {
		if g.from <= line && line <= g.to {
			around = append(around, g)
		}
	}
	return around
}

// maxGuards keeps a cell of many findings and many blocks from taking quadratic time.
const maxGuards = 2000

func findGuards(source string) (found guards) {
	var scanner python.Scanner
	scanner.Reset(source, python.IPython)
	var open guards      // the blocks around the line
	var last *guard      // the block of the line before, at this line's depth
	chain := guards{nil} // at each depth: the first clause of the latest compound statement
	for tokens := scanner.Next(); len(tokens) > 0; tokens = scanner.Next() {
		for ; len(tokens) > 0 && (tokens[0].Kind == python.Indent || tokens[0].Kind == python.Dedent); tokens = tokens[1:] {
			if tokens[0].Kind == python.Indent {
				open, chain = append(open, last), append(chain, nil)
			} else if len(open) > 0 {
				open, chain = open[:len(open)-1], chain[:len(open)]
			}
		}
		if len(tokens) == 0 || tokens[0].Kind == python.Comment {
			continue
		}
		end := int(tokens[len(tokens)-1].Line)
		for _, outer := range open {
			if outer != nil {
				outer.to = end
			}
		}
		if last = guardOf(tokens, &chain[len(open)]); last == nil {
			continue
		}
		last.from, last.to = int(tokens[0].Line), end
		if found = append(found, last); len(found) == maxGuards {
			return append(found, &guard{keyword: "except", from: last.from, to: len(source)})
		}
	}
	return found
}

// guardOf returns the guard that a logical line starts, or nil. first is the clause that an elif, else or except continues.
func guardOf(tokens []python.Token, first **guard) *guard {
	keyword := tokens[0].Text
	if keyword == "async" && len(tokens) > 1 {
		keyword = tokens[1].Text
	}
	header := wordListed(" if elif else for while try except finally with def class ", keyword) ||
		keyword == "case" && slices.ContainsFunc(tokens, func(t python.Token) bool { return t.Is(":") })
	if !header {
		if !slices.ContainsFunc(tokens, func(t python.Token) bool {
			return t.Kind == python.Keyword && wordListed(" if and or for lambda ", t.Text)
		}) {
			return nil
		}
		return &guard{keyword: "if", names: namesIn(tokens)}
	}
	g := &guard{keyword: keyword, names: namesIn(tokens)}
	g.never = keyword == "if" && len(tokens) > 2 && tokens[1].Kind != python.String && wordListed(" False 0 ", tokens[1].Text) && tokens[2].Is(":")
	switch earlier := *first; {
	case keyword == "try":
		g.names, *first = nil, g
	case earlier == nil || !wordListed(" elif else except finally ", keyword):
		*first = g
	case keyword == "except" && tokens[1].Is(":"):
		earlier.names = append(earlier.names, "BaseException")
	case keyword == "except":
		earlier.names = append(earlier.names, g.names...)
	case keyword == "else" && earlier.keyword == "try":
		g.keyword = "except"
	case keyword != "finally":
		g.keyword, g.names = "if", append(earlier.names[:len(earlier.names):len(earlier.names)], g.names...)
		if len(g.names) < maxGuards {
			*first = g
		}
	}
	return g
}

func namesIn(tokens []python.Token) (names []string) {
	for _, token := range tokens {
		if token.Kind == python.Name || token.Kind == python.String {
			names = append(names, token.Text)
		}
	}
	return names
}

// handle reports whether one of some exceptions, in the form that wordListed takes, is caught here, or whether this is a fallback or dead code.
func (around guards) handle(exceptions string) bool {
	return slices.ContainsFunc(around, func(g *guard) bool {
		catches := g.keyword == "try" || g.keyword == "with" && slices.ContainsFunc(g.names, func(name string) bool { return name == "suppress" || name == "raises" })
		return g.keyword == "except" || g.never || catches && slices.ContainsFunc(g.names, func(name string) bool {
			return name == "Exception" || name == "BaseException" || wordListed(exceptions, name)
		})
	})
}

// maySkip reports whether the cell can run to its end without running the line.
func (around guards) maySkip() bool {
	return slices.ContainsFunc(around, func(g *guard) bool { return !wordListed(" try finally with class ", g.keyword) })
}
