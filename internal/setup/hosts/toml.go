package hosts

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const tomlPair = "%s = %s"

type tomlSyntax struct{}

func (tomlSyntax) decode(text string) (map[string]any, error) {
	values := map[string]any{}
	err := toml.Unmarshal([]byte(text), &values)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return nil, &lineError{line, fmt.Sprintf("invalid TOML or a repeated key at column %d", column)}
	}
	return values, err
}

func (s tomlSyntax) parse(text string) (*node, error) {
	// The parser alone does not notice a key that is defined twice.
	if _, err := s.decode(text); err != nil {
		return nil, err
	}
	root := &node{kind: tableKind}
	section := root
	var parser unstable.Parser
	for parser.Reset([]byte(text)); parser.NextExpression(); {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			section.define(text, expression)
			continue
		}
		path, start, end := tomlKey(expression)
		section = root
		for _, name := range path {
			section = section.subtable(name, start)
		}
		section.anchor = end
		if expression.Kind == unstable.ArrayTable {
			section.kind = otherKind
		}
	}
	return root, parser.Error()
}

func tomlKey(expression *unstable.Node) (path []string, start, end int) {
	for parts := expression.Key(); parts.Next(); {
		part := parts.Node()
		if path == nil {
			start = int(part.Raw.Offset)
		}
		path, end = append(path, string(part.Data)), int(part.Raw.Offset+part.Raw.Length)
	}
	return path, start, end
}

func (n *node) subtable(name string, lead int) *node {
	table := n.find(name)
	if table == nil {
		table = &node{kind: tableKind, name: name, lead: lead}
		n.children = append(n.children, table)
	}
	return table
}

// define adds a key, which may be dotted, and its value to a table.
func (n *node) define(text string, pair *unstable.Node) {
	path, lead, keyEnd := tomlKey(pair)
	end := int(pair.Raw.Offset + pair.Raw.Length)
	n.anchor = end
	table := n
	for i, name := range path[:len(path)-1] {
		table = table.subtable(name, lead)
		table.anchor, table.prefix = end, path[:i+1]
	}
	value := tomlNode(text, pair.Value())
	value.name, value.lead = path[len(path)-1], lead
	value.start, value.end = len(text)-len(strings.TrimLeft(text[keyEnd:], " \t=")), end
	table.children = append(table.children, value)
}

func tomlNode(text string, value *unstable.Node) *node {
	start := int(value.Raw.Offset)
	n := &node{lead: start, start: start, end: start + int(value.Raw.Length)}
	switch value.Kind {
	case unstable.String:
		n.kind, n.text = stringKind, string(value.Data)
	case unstable.Array:
		n.kind = listKind
		for items := value.Children(); items.Next(); {
			n.children = append(n.children, tomlNode(text, items.Node()))
		}
	case unstable.InlineTable:
		n.kind = tableKind
		for pairs := value.Children(); pairs.Next(); {
			n.define(text, pairs.Node())
		}
	}
	return n
}

func (s tomlSyntax) add(d document, path []string, m member) string {
	// Nothing outside an inline table may add to it.
	for depth := len(path); depth > 0; depth-- {
		if braces := d.root.find(path[:depth]...); braces.end > 0 {
			pair := dotted(path[depth:], m).inline(tomlPair)
			if len(braces.children) == 0 {
				return d.insert(braces.start+1, " "+pair+" ")
			}
			return d.insert(braces.anchor, ", "+pair)
		}
	}
	if members, isTable := m.value.([]member); isTable {
		return s.addSection(d, append(slices.Clip(path), m.name), members)
	}
	table := d.root.find(path...)
	if table.anchor == 0 {
		return s.addSection(d, path, []member{m})
	}
	indent, _ := d.indentAt(table.anchor)
	lineEnd := table.anchor + strings.IndexAny(d.text[table.anchor:]+"\n", "\r\n")
	return d.insert(lineEnd, d.newline()+indent+dotted(table.prefix, m).inline(tomlPair))
}

func (s tomlSyntax) addSection(d document, path []string, members []member) string {
	if inner, isTable := members[0].value.([]member); isTable && len(members) == 1 {
		return s.addSection(d, append(slices.Clip(path), members[0].name), inner)
	}
	text, newline := d.terminated(), d.newline()
	if strings.TrimSpace(text) != "" && !strings.HasSuffix(text, newline+newline) {
		text += newline
	}
	text += "[" + strings.Join(path, ".") + "]" + newline
	for _, m := range members {
		text += m.inline(tomlPair) + newline
	}
	return text
}

func dotted(prefix []string, m member) member {
	return member{strings.Join(append(slices.Clip(prefix), m.name), "."), m.value}
}
