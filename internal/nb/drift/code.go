package drift

import (
	"hash/maphash"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/lang/python"
	"github.com/kerneltap/kerneltap/internal/nb/scope"
)

// key stands for code without its layout and comments, or for a value.
type key uint64

var seed = maphash.MakeSeed()

func keyOf(text string) key { return key(maphash.String(seed, text)) }

func (k key) with(other key) key { return key(maphash.Comparable(seed, [2]key{k, other})) }

// code is a cell's source, as top-level statements.
type code struct {
	key        key
	statements []*statement
	malformed  bool
	// blankLines is how many lines IPython drops from the top before it numbers them.
	blankLines int
	cellMagic  bool
}

type statement struct {
	key       key
	text      string
	firstLine int32
	effects   []scope.Effect
	compound  bool // it can fail after it has had an effect
	branches  bool // it can leave a name that it assigns as it was
	imports   map[string]key
	store     *store
}

// The cell that asks for the comparison takes no part in it.
var ownMagic = regexp.MustCompile(`(?m)^%kerneltap\b.*$`)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readCode(source string, dialect python.Dialect) *code {
	source = lineEnds.Replace(source)
	c := &code{blankLines: strings.Count(source[:len(source)-len(strings.TrimLeft(source, " \t\n"))], "\n")}
	if strings.Contains(source, "%kerneltap") {
		source = ownMagic.ReplaceAllString(source, "")
	}
	for _, tokens := range splitStatements(source, dialect) {
		s := newStatement(source, tokens)
		c.statements, c.key = append(c.statements, s), c.key.with(s.key)
		c.cellMagic = c.cellMagic || tokens[0].Kind == python.CellMagic
	}
	if len(c.statements) == 0 {
		return c
	}
	read := scope.ReadWithCalls(source, dialect)
	c.malformed = read.Malformed
	for _, effect := range read.Effects {
		s := c.statements[c.statementAt(int(effect.Line))]
		s.effects = append(s.effects, effect)
	}
	return c
}

// statementAt returns the index of the statement that holds a line.
func (c *code) statementAt(line int) int {
	return max(sort.Search(len(c.statements), func(i int) bool { return int(c.statements[i].firstLine) > line })-1, 0)
}

// splitStatements returns the tokens of each top-level statement, without comments.
func splitStatements(source string, dialect python.Dialect) [][]python.Token {
	var scanner python.Scanner
	scanner.Reset(source, dialect)
	var all [][]python.Token
	depth, decorated := 0, false
	for line := scanner.Next(); len(line) > 0; line = scanner.Next() {
		atStart := true
		for _, token := range line {
			switch {
			case token.Kind == python.Comment:
				continue
			case token.Kind == python.Indent:
				depth++
			case token.Kind == python.Dedent:
				depth--
			case atStart:
				continues := depth > 0 || decorated || token.Is("else") || token.Is("elif") || token.Is("except") || token.Is("finally")
				if !continues || len(all) == 0 {
					all = append(all, nil)
				}
				atStart, decorated = false, token.Is("@")
			}
			if len(all) > 0 {
				all[len(all)-1] = append(all[len(all)-1], token)
			}
		}
	}
	return all
}

func newStatement(source string, tokens []python.Token) *statement {
	for last := len(tokens) - 1; last > 0 && (tokens[last].Text == "" || tokens[last].Is(";")); last-- {
		tokens = tokens[:last]
	}
	first := tokens[0]
	s := &statement{firstLine: first.Line, text: source[first.Offset:tokens[len(tokens)-1].End()]}
	for i, token := range tokens {
		if !isSpareComma(tokens, i) {
			s.key = s.key.with(key(token.Kind)).with(keyOf(normalised(token)))
		}
		startsLine := i == 0 || tokens[i-1].Text == ""
		s.compound = s.compound || token.Kind == python.Indent || token.Is(";") || token.Is(":=")
		if startsLine && (token.Is("if") || token.Is("try") || token.Is("while") || token.Text == "case") {
			s.branches = true
		}
	}
	s.compound = s.compound || s.branches || first.Is("for") || first.Is("with") || first.Is("del")
	switch {
	case first.Is("def") || first.Is("class") || first.Is("@"):
		s.compound, s.branches = false, false
	case s.compound:
	case first.Is("import") || first.Is("from"):
		s.imports, s.compound = importKeys(tokens), true
	default:
		s.store = storeOf(tokens)
	}
	return s
}

// isSpareComma finds the comma that a formatter puts before the bracket that ends a line of its own.
func isSpareComma(tokens []python.Token, i int) bool {
	if !tokens[i].Is(",") || i+1 == len(tokens) {
		return false
	}
	next := tokens[i+1]
	return next.Line > tokens[i].Line && (next.Is(")") || next.Is("]") || next.Is("}"))
}

// normalised hides what a formatter changes: the kind of quotes, and the blanks after a magic.
func normalised(token python.Token) string {
	switch token.Kind {
	case python.String:
		if start := strings.IndexAny(token.Text, `'"`); start >= 0 && strings.Count(token.Text, `'`)+strings.Count(token.Text, `"`) == 2 {
			return strings.ReplaceAll(token.Text, `'`, `"`)
		}
	case python.TemplateStart, python.TemplateEnd:
		return strings.ReplaceAll(token.Text, `'`, `"`)
	case python.LineMagic, python.CellMagic, python.MagicBody, python.Shell, python.Help:
		return strings.TrimSpace(token.Text)
	}
	return token.Text
}

// importKeys gives each imported name a key of its own, so that one more name in the list changes no other.
func importKeys(tokens []python.Token) map[string]key {
	keys := map[string]key{}
	split := slices.IndexFunc(tokens, func(t python.Token) bool { return t.Is("import") }) + 1
	var module key
	for _, token := range tokens[:split] {
		module = module.with(keyOf(token.Text))
	}
	item, name, renamed := module, "", false
	for _, token := range tokens[split:] {
		switch {
		case token.Is(","):
			item, name, renamed = module, "", false
		case token.Is("as"):
			renamed = true
		case token.Kind != python.Name:
		case renamed:
			keys[token.Text] = item
		case name == "": // "import a.b" binds a, whatever b is
			item, name = item.with(keyOf(token.Text)), token.Text
			keys[name] = item
		default:
			item = item.with(keyOf(token.Text))
		}
	}
	return keys
}
