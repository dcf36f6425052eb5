// Package facts is what the rules need to know of a cell's code, in terms that fit every language.
// Lines count from 1 within the cell.
package facts

// Cell holds the facts of one code cell, each list in source order.
type Cell struct {
	// Language is that of the code that was read: "python", "r", "julia" or "shell". It is
	// "" for a cell in any other, which has no facts.
	Language string
	HasCode  bool // there is more than comments and blank lines
	Unparsed bool // the code is malformed, so its facts may be incomplete

	Imports     []Import
	Calls       []Call
	Strings     []String
	Assignments []Assignment
	Definitions []Definition
	Commands    []Command
	Magics      []Magic
	Comments    []Comment
}

// Import is one module or package that the code loads.
type Import struct {
	Module   string // its first component; "" for a relative import
	Path     string // in Python, the whole module: a.b for "import a.b" and "from a.b import c"
	Line     int
	Optional bool // guarded, so that its absence is handled
	// Binds says what local name stands for what dotted path, as np does for numpy.
	// The name "*" takes in all of the path's names.
	Binds []Binding
}

// Binding is a local name for a dotted path.
type Binding struct {
	Name, Path string
}

// Call is one call.
type Call struct {
	// Name is the callee as a dotted path, with R's :: as a dot too. It starts with a dot when
	// the receiver is not a plain name, as in f(x).sample(). The driver resolves aliases in it.
	Name      string
	Arguments []Value
	Line      int
	Receiver  int  // 1 + the index in Calls of the call whose result this is a method of; 0 for none
	Imported  bool // set by the driver when Name starts with something that the notebook imports
}

// Keyword returns the argument passed by a name.
func (c *Call) Keyword(name string) (Value, bool) {
	for _, argument := range c.Arguments {
		if argument.Keyword == name {
			return argument, true
		}
	}
	return Value{}, false
}

// Positional returns the argument at a position, counted from 0 among those without a name.
func (c *Call) Positional(index int) (Value, bool) {
	for _, argument := range c.Arguments {
		if argument.Keyword != "" {
			continue
		}
		if index == 0 {
			return argument, true
		}
		index--
	}
	return Value{}, false
}

// ValueKind is the form of an expression.
type ValueKind uint8

// The forms.
const (
	Other    ValueKind = iota
	Text               // one string literal; Value.Text is its value
	Template           // a string with interpolation, whose holes are {} in Value.Text
	Number
	Null // None, NULL, nothing
	Name // a dotted name, True and False included
	Spread
)

// Value is an argument, or the right side of an assignment.
type Value struct {
	Keyword string // "" for a positional argument
	Kind    ValueKind
	Text    string // the source text, except for strings
	Call    int    // 1 + the index in Calls, when the whole value is one call; else 0
}

// String is a string literal, other than a docstring.
type String struct {
	Text     string // its value; holes of a template are {}
	Line     int
	Template bool
	Call     int  // 1 + the index in Calls of the innermost call that it is inside; 0 for none
	Follows  bool // it is appended to something else, by + or as a later part of a join
}

// Assignment binds a plain name.
type Assignment struct {
	Name  string
	Value Value
	Local bool // it is in the body of a function or class
	Line  int
}

// Definition is a function or class that the code defines, other than a method or an inner one.
type Definition struct {
	Name string
	Line int
}

// Command is one simple shell command, from a shell line or cell, or a magic that stands for one, such as %pip or %cd.
type Command struct {
	Words []string // unquoted; a redirection is two words, such as ">" and its file
	Text  string   // as written
	Line  int
}

// Magic is an IPython magic.
type Magic struct {
	Name      string // without percent signs
	Arguments string
	Line      int
	Cell      bool // it takes the rest of the cell
}

// Comment is a comment's text after its marker.
type Comment struct {
	Text string
	Line int
}
