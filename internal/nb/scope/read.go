package scope

import (
	"math"
	"sync"

	"github.com/kerneltap/kerneltap/internal/nb/arena"
	"github.com/kerneltap/kerneltap/internal/nb/facts"
	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
)

// maxPooledTokens keeps the buffers of a huge cell from living on.
const maxPooledTokens = 1 << 14

var (
	parsers  = sync.Pool{New: func() any { return new(parser) }}
	scanners = sync.Pool{New: func() any { return new(python.Scanner) }}
)

// Memory holds the lists of the cells that are read with it. Its zero value is ready to use.
type Memory struct {
	Facts   facts.Memory
	effects arena.Of[Effect]
	names   arena.Of[string]
}

// Reset ends the use of those cells.
func (m *Memory) Reset() {
	m.Facts.Reset()
	m.effects.Reset()
	m.names.Reset()
}

// Read returns what a cell does.
func Read(source string, dialect python.Dialect) Cell { return read(source, dialect, false) }

func read(source string, dialect python.Dialect, listsCalls bool) Cell {
	p, scanner := newParser(source, dialect, new(Memory)), scanners.Get().(*python.Scanner)
	p.listsCalls = listsCalls
	scanner.Reset(source, dialect)
	for line := scanner.Next(); len(line) > 0; line = scanner.Next() {
		p.take(line)
	}
	if len(p.tokens) <= maxPooledTokens {
		scanners.Put(scanner)
	}
	return p.finish()
}

// ReadWithFacts is Read and python.Read in one pass of the tokenizer.
func ReadWithFacts(source string, dialect python.Dialect, memory *Memory) (Cell, facts.Cell) {
	p := newParser(source, dialect, memory)
	found := python.ReadSharing(source, dialect, &memory.Facts, p.take)
	return p.finish(), found
}

// Unknown returns a cell of which nothing is known, so that it may define any name.
func Unknown(cause string) Cell {
	return Cell{Effects: []Effect{{Kind: Open, Name: cause, Line: 1}}}
}

func newParser(source string, dialect python.Dialect, memory *Memory) *parser {
	p := parsers.Get().(*parser)
	*p = parser{
		source: source, dialect: dialect, memory: memory, discarded: -1, frame: frame{returned: -1, jumped: -1},
		tokens: p.tokens[:0], brackets: p.brackets, events: p.events[:0], parameters: p.parameters[:0], names: p.names,
	}
	return p
}

func (p *parser) finish() Cell {
	var cell Cell
	line := int32(1)
	if len(p.tokens) > 0 {
		line = p.tokens[len(p.tokens)-1].line
	}
	p.tokens = append(p.tokens, token{symbol: end, line: line}, token{symbol: end, line: line})
	switch {
	case len(p.source) > math.MaxInt32 || len(p.tokens) > python.MaxTokens:
		return Unknown("a cell too large to read")
	case p.attempt(p.cell):
		cell = Cell{Effects: p.export(p.events), LazyAnnotations: p.lazyAnnotations, Syntax: p.diagnoseMagics()}
	default:
		cell = Unknown("a cell that is not valid Python 3")
		cell.Malformed, cell.Effects[0].Line = true, p.tokens[p.pos].line
		cell.Syntax = p.diagnose()
	}
	if len(p.tokens) <= maxPooledTokens && len(p.source) <= 16*maxPooledTokens {
		parsers.Put(p)
	}
	return cell
}

// PostponeAnnotations makes the cell's annotations lazy, as they are from Python 3.14 on and after
// any cell with LazyAnnotations.
func (c *Cell) PostponeAnnotations() { postponeAnnotations(c.Effects) }

func postponeAnnotations(effects []Effect) {
	for i := range effects {
		e := &effects[i]
		if e.Is(Annotation) {
			e.Flags |= Lazy | Guarded
		}
		if e.Body != nil {
			postponeAnnotations(e.Body.Effects)
			for _, method := range e.Body.Methods {
				postponeAnnotations(method.Body.Effects)
			}
		}
	}
}
