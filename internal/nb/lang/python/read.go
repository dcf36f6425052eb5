package python

import (
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/shell"
)

// maxPooledTokens keeps the buffers of a huge cell from living on.
const maxPooledTokens = 1 << 14

// MaxTokens bounds the memory that one cell can take. The rest of a longer cell gives no facts.
const MaxTokens = 1 << 20

// reader gathers the facts of one cell. Its lists are buffers, copied out at their final size.
type reader struct {
	scanner Scanner
	source  string
	cell    facts.Cell

	calls       []facts.Call
	literals    []facts.String
	assignments []facts.Assignment
	arguments   []facts.Value // of the calls that are closed
	pending     []facts.Value // of those that are open
	brackets    []bracket
	lastCall    span

	blocks []block // the innermost is last
	opened block   // what the last header opens
	closed block   // what the last Dedent, or the end of a one-line block, closed
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// Read returns the facts of a cell. Names in them are as the cell spells them.
func Read(source string) facts.Cell {
	return ReadSharing(source, IPython, new(facts.Memory), func([]Token) {})
}

// ReadSharing is Read in any dialect. It shows each line of tokens to share, which must not keep or
// change it, so that one pass of the Scanner serves two readers.
func ReadSharing(source string, dialect Dialect, memory *facts.Memory, share func(line []Token)) facts.Cell {
	r := readers.Get().(*reader)
	r.scanner.Reset(source, dialect)
	r.source, r.cell = source, facts.Cell{Language: "python"}
	r.calls, r.literals, r.assignments, r.arguments = r.calls[:0], r.literals[:0], r.assignments[:0], r.arguments[:0]
	r.blocks, r.opened, r.closed = append(r.blocks[:0], block{}), block{}, block{}
	tokens := 0
	for line := r.scanner.Next(); len(line) > 0; line = r.scanner.Next() {
		share(line)
		if tokens += len(line); tokens > MaxTokens {
			r.cell.Unparsed = true
			continue
		}
		r.statements(r.code(line))
	}

	cell := r.cell
	memory.Keep(&cell, r.calls, r.literals, r.assignments)
	if cap(r.scanner.tokens) <= maxPooledTokens && len(source) <= 16*maxPooledTokens {
		readers.Put(r)
	}
	return cell
}

// code takes a line's layout, comments and magics, and returns what is left. A magic or shell
// line that gives an assignment its value stays, as that value.
func (r *reader) code(line []Token) []Token {
	kept := line[:0]
	var magic Magic
	for i := range line {
		token := &line[i]
		switch token.Kind {
		case Newline:
			continue
		case Indent:
			r.cell.Unparsed = r.cell.Unparsed || !r.opened.header
			r.enter()
			continue
		case Dedent:
			r.leave()
			continue
		case Comment:
			r.cell.Comments = append(r.cell.Comments, facts.Comment{Text: token.Text[1:], Line: int(token.Line)})
			continue
		case Error:
			r.cell.Unparsed = true
		case LineMagic, CellMagic:
			magic = r.magic(*token)
		case MagicBody:
			if magic.Runs == RunsShell {
				r.shell(token.Text, token.Line)
			}
		case Shell:
			// IPython joins continued lines with a space, which a shell does not.
			r.shell(strings.ReplaceAll(strings.TrimLeft(token.Text, "!"), "\\\n", " \\\n"), token.Line)
		}
		r.cell.HasCode = true
		switch {
		case token.Kind >= LineMagic && len(kept) == 0:
		case len(kept) == i: // it is in its place already
			kept = line[:i+1]
		default:
			kept = append(kept, *token)
		}
	}
	return kept
}

func (r *reader) magic(token Token) Magic {
	magic := token.Magic()
	cell := token.Kind == CellMagic
	r.cell.Magics = append(r.cell.Magics, facts.Magic{Name: magic.Name, Arguments: magic.Argument, Line: int(token.Line), Cell: cell})
	switch {
	case cell && magic.Runs == RunsOther:
		r.cell.Language = ""
	case cell && magic.Runs == RunsShell:
		r.cell.Language = "shell"
		if !strings.HasPrefix(token.Text, "%%") && !strings.HasPrefix(magic.Argument, "-") {
			r.shell(magic.Argument, token.Line) // the script of %sh may start on its own line
		}
	case magic.Runs == RunsShell:
		r.shell(magic.Argument, token.Line)
	case magic.Runs == RunsCommand:
		r.shell(strings.TrimPrefix(token.Text, "%"), token.Line)
	}
	return magic
}

func (r *reader) shell(script string, line int32) {
	commands, comments := shell.Commands(script, int(line))
	r.cell.Commands = append(r.cell.Commands, commands...)
	r.cell.Comments = append(r.cell.Comments, comments...)
}
