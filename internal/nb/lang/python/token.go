// Package python reads the cells of Python notebooks: Python 2 and 3 with IPython's additions.
// A Scanner gives their tokens, and Read their facts. Nothing fails: malformed code gives
// Error tokens, and reading goes on after them.
package python

// Kind is the class of a Token.
type Kind uint8

// The kinds of Python's own tokens.
const (
	Error   Kind = iota // text that starts no token; empty where something is missing
	Name                // soft keywords too, and True, False and None
	Keyword             // a word that can never be a name
	Number
	String // with its prefix and quotes
	Operator
	Comment
	Newline // ends a logical line; its Text is empty
	Indent  // its Text is empty
	Dedent  // its Text is empty
	Omitted // the content of a bracket, or the rest of a line, that has too many tokens to list

	// An f-string or t-string is a TemplateStart, then TemplateText and holes, then a TemplateEnd.
	// A hole is the Operator "{", the tokens of its expression, conversion and format, and "}".
	TemplateStart // the prefix and the opening quotes
	TemplateText  // as written, with its escapes and doubled braces
	TemplateEnd   // the closing quotes; empty if the string is malformed

	// The rest are IPython's. Each starts a statement, or follows the first "=" of one.

	// LineMagic is a line magic with its arguments; an automagic has no percent sign. Where the
	// magic runs Python, as %time does, Text stops before that code, whose tokens follow it.
	LineMagic
	// CellMagic is the same for the first line of a cell magic. A body in Python, which may start
	// with another CellMagic, comes as the following lines. Any other comes as one MagicBody.
	CellMagic
	MagicBody // the rest of the cell, just before the Newline of its CellMagic
	Shell     // from "!" or "!!" to the end of the line, with its continuations
	Help      // a whole line that starts or ends with "?"
	Autocall  // a whole line that starts with ",", ";" or "/"
)

// Token is one token. Its Text is always source[Offset:Offset+len(Text)].
type Token struct {
	Text   string
	Offset int
	Line   int32 // where it starts, from 1
	Kind   Kind
}

// End returns the offset just past the token.
func (t Token) End() int {
	return t.Offset + len(t.Text)
}

// Is reports whether the token is a given operator or keyword.
func (t Token) Is(text string) bool {
	return t.Text == text && (t.Kind == Operator || t.Kind == Keyword)
}

func isKeyword(word string) bool {
	switch word {
	case "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del", "elif", "else",
		"except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal", "not",
		"or", "pass", "raise", "return", "try", "while", "with", "yield":
		return true
	}
	return false
}
