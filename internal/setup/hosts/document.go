package hosts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// syntax is a file format.
type syntax interface {
	parse(text string) (*node, error)
	// decode reads the values without regard to positions, to check an edit.
	decode(text string) (map[string]any, error)
	// add returns the text with a new member in the table at path, which exists.
	add(d document, path []string, m member) string
}

type kind int

const (
	otherKind kind = iota
	stringKind
	listKind
	tableKind
)

// node is a value and its place in the text.
type node struct {
	kind       kind
	name       string // its key, in a table
	text       string // of a string
	lead       int    // where its key starts, or else the value
	start, end int    // of the value; end is 0 for a TOML table without braces
	children   []*node

	// A TOML table without braces takes a new key on the line after anchor, behind prefix.
	anchor int
	prefix []string
}

// find follows keys, and returns nil if one is missing. Of two equal keys the last counts.
func (n *node) find(path ...string) *node {
	if n == nil || len(path) == 0 {
		return n
	}
	for _, child := range slices.Backward(n.children) {
		if child.name == path[0] {
			return child.find(path[1:]...)
		}
	}
	return nil
}

// member is a key to be written. Its value is a string, a literal, a []string or a []member.
type member struct {
	name  string
	value any
}

// literal is a number or a boolean, as it is written.
type literal string

// lineError says what is wrong where. It never quotes the file, which may hold credentials.
type lineError struct {
	line    int
	problem string
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.problem) }

// document is a parsed file. Its methods return the edited text.
type document struct {
	text string
	root *node
}

func parse(s syntax, text string) (document, error) {
	root, err := s.parse(text)
	if err != nil {
		return document{}, err
	}
	d := document{text, root}
	return d, d.require(shape{root, tableKind, "the file should hold an object"})
}

// shape is the kind that a value must have, if it is there.
type shape struct {
	node    *node
	kind    kind
	problem string
}

func (d document) require(shapes ...shape) error {
	for _, want := range shapes {
		if want.node != nil && want.node.kind != want.kind {
			return d.errorAt(want.node, "%s", want.problem)
		}
	}
	return nil
}

func (d document) errorAt(n *node, format string, args ...any) error {
	return &lineError{1 + strings.Count(d.text[:n.lead], "\n"), fmt.Sprintf(format, args...)}
}

func (d document) newline() string {
	if line, _, _ := strings.Cut(d.text, "\n"); strings.HasSuffix(line, "\r") {
		return "\r\n"
	}
	return "\n"
}

// indentAt returns the indentation of the line that offset is in, and whether only that precedes it.
func (d document) indentAt(offset int) (indent string, first bool) {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	rest := strings.TrimLeft(line, " \t")
	return line[:len(line)-len(rest)], rest == ""
}

func (d document) insert(offset int, text string) string {
	return d.text[:offset] + text + d.text[offset:]
}

func (d document) replace(n *node, value any) string {
	return d.text[:n.start] + inline(value, "") + d.text[n.end:]
}

// push adds a string to a list.
func (d document) push(list *node, text string) string {
	if n := len(list.children); n > 0 && list.children[n-1].kind != stringKind {
		// The TOML parser does not say where such an item ends.
		return d.insert(list.start+1, quote(text)+", ")
	}
	return d.appendItem(list, quote(text), quote(text))
}

// terminated returns the text, ready for another line.
func (d document) terminated() string {
	if d.text == "" || strings.HasSuffix(d.text, "\n") {
		return d.text
	}
	return d.text + d.newline()
}

// afterContent returns the place for a new last line between brackets: after all items and comments.
func (d document) afterContent(container *node) int {
	closing := container.end - 1
	end := len(strings.TrimRight(d.text[:closing], " \t\r\n"))
	return end + max(0, strings.IndexAny(d.text[end:closing], "\r\n"))
}

var comments = regexp.MustCompile(`//.*|#.*|/\*(?s:.*?)\*/`)

// appendItem adds a last item between brackets, laid out like the one before it. The item is inline
// if that shares its line, and else block, whose lines are separated by \n.
func (d document) appendItem(container *node, inline, block string) string {
	if len(container.children) == 0 {
		return d.insert(container.start+1, inline)
	}
	last := container.children[len(container.children)-1]
	indent, ownLine := d.indentAt(last.lead)
	if !ownLine {
		return d.insert(last.end, ", "+inline)
	}
	at := d.afterContent(container)
	block = strings.ReplaceAll("\n"+block, "\n", d.newline()+indent)
	if trailing := comments.ReplaceAllString(d.text[last.end:at], ""); strings.Contains(trailing, ",") {
		return d.insert(at, block+",")
	}
	return d.text[:last.end] + "," + d.text[last.end:at] + block + d.text[at:]
}

// quote writes valid UTF-8 as a JSON string, which is a TOML string too.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return string(quoted)
}

// inline writes a value on one line, with pair as the format of a key and its value.
func inline(value any, pair string) string {
	var items []string
	switch value := value.(type) {
	case []member:
		for _, m := range value {
			items = append(items, m.inline(pair))
		}
		return "{ " + strings.Join(items, ", ") + " }"
	case literal:
		return string(value)
	case []string:
		for _, item := range value {
			items = append(items, quote(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return quote(value.(string))
}

func (m member) inline(pair string) string {
	return fmt.Sprintf(pair, m.name, inline(m.value, pair))
}
