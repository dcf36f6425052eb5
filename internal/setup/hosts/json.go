package hosts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const jsonPair = "%q: %s"

// jsonSyntax is JSON with comments and trailing commas, unless the host refuses those.
type jsonSyntax struct{ noComments, noTrailingCommas bool }

// parseJSON reads a file that has only comments and spaces as an empty object after its end.
func parseJSON(text string) (hujson.Value, error) {
	// The parser wants a newline after a last comment.
	value, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return value, nil
	}
	if empty, err := hujson.Parse([]byte(text + "\n{}")); err == nil {
		return empty, nil
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	if last := 1 + strings.Count(strings.TrimRight(text, "\r\n"), "\n"); line > last {
		return value, &lineError{last, "the JSON ends before a bracket, string or comment is closed"}
	}
	return value, &lineError{line, fmt.Sprintf("invalid JSON at column %d", column)}
}

func (s jsonSyntax) parse(text string) (*node, error) {
	value, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	root := jsonNode(value)
	value.Standardize()
	return root, s.refuseExtras(text, value.Pack())
}

// refuseExtras finds comments and trailing commas where the standard form of the text has spaces.
func (s jsonSyntax) refuseExtras(text string, standard []byte) error {
	for at := 0; at < len(text); at++ {
		var extra string
		switch {
		case text[at] == standard[at]:
			continue
		case text[at] == ',' && s.noTrailingCommas:
			extra = "a trailing comma"
		case text[at] == ',':
			continue
		case s.noComments:
			extra = "a comment"
		default:
			at += max(len(comments.FindString(text[at:]))-1, 0)
			continue
		}
		return &lineError{1 + strings.Count(text[:at], "\n"), "the host refuses a file that has " + extra}
	}
	return nil
}

func jsonNode(value hujson.Value) *node {
	n := &node{lead: value.StartOffset, start: value.StartOffset, end: value.EndOffset}
	switch value := value.Value.(type) {
	case *hujson.Object:
		n.kind = tableKind
		for _, m := range value.Members {
			child := jsonNode(m.Value)
			child.name, child.lead = jsonNode(m.Name).text, m.Name.StartOffset
			n.children = append(n.children, child)
		}
	case *hujson.Array:
		n.kind = listKind
		for _, element := range value.Elements {
			n.children = append(n.children, jsonNode(element))
		}
	case hujson.Literal:
		if value.Kind() == '"' {
			n.kind, n.text = stringKind, value.String()
		}
	}
	return n
}

func (jsonSyntax) decode(text string) (values map[string]any, err error) {
	value, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	value.Standardize()
	// This decoder takes the last of two equal keys, as hosts do. Version 2 would merge them.
	decoder := json.NewDecoder(bytes.NewReader(value.Pack()))
	decoder.UseNumber() // which no number overflows
	err = decoder.Decode(&values)
	return values, err
}

func (jsonSyntax) add(d document, path []string, m member) string {
	newline, unit := d.newline(), "  "
	if len(d.root.children) > 0 {
		indent, _ := d.indentAt(d.root.children[0].lead)
		unit = cmp.Or(indent, unit)
	}
	table, block := d.root.find(path...), jsonBlock(m, unit)
	switch {
	case table.start > len(d.text):
		return d.terminated() + strings.ReplaceAll("{\n"+indented(block, unit)+"\n}\n", "\n", newline)
	case len(table.children) > 0:
		return d.appendItem(table, m.inline(jsonPair), block)
	}
	indent, _ := d.indentAt(table.start)
	at := d.afterContent(table)
	block = "\n" + indented(block, indent+unit)
	if !strings.Contains(d.text[at:table.end], "\n") {
		block += "\n" + indent
	}
	return d.insert(at, strings.ReplaceAll(block, "\n", newline))
}

// jsonBlock writes a member with each key on a line of its own.
func jsonBlock(m member, unit string) string {
	members, isTable := m.value.([]member)
	if !isTable {
		return m.inline(jsonPair)
	}
	var blocks []string
	for _, inner := range members {
		blocks = append(blocks, indented(jsonBlock(inner, unit), unit))
	}
	return fmt.Sprintf(jsonPair, m.name, "{\n"+strings.Join(blocks, ",\n")+"\n}")
}

func indented(lines, indent string) string {
	return indent + strings.ReplaceAll(lines, "\n", "\n"+indent)
}
