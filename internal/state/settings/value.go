package settings

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is a settings file.
type source struct {
	path    string
	trusted bool // the user's own, not the workspace's
}

// value is a YAML node that knows its dotted name and where it was written.
type value struct {
	source
	name string
	line int
	node *yaml.Node // never an alias
}

func newValue(src source, name string, node *yaml.Node) value {
	v := value{source: src, name: name, line: node.Line, node: node}
	if node.Alias != nil {
		v.node = node.Alias
	}
	return v
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (v value) position() string { return fmt.Sprintf("%s:%d", v.path, v.line) }

func (v value) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", v.position(), fmt.Errorf(format, args...))
}

// mustBe is the error for a value of the wrong type or range.
func (v value) mustBe(wanted string) error {
	found := quote(v.node.Value)
	switch {
	case v.node.Kind == yaml.MappingNode:
		found = "a mapping"
	case v.node.Kind == yaml.SequenceNode:
		found = "a list"
	case v.name == "": // the file may be some other one, and hold a secret
		found = "plain text"
	case v.node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		found = "the quoted text " + found
	}
	name := v.name
	if name == "" {
		name = "a settings file"
	}
	return v.errorf("%s must be %s, not %s", name, wanted, found)
}

// quote shows a user's text in a message: escaped, and short.
func quote(s string) string {
	const most = 60
	if runes := []rune(s); len(runes) > most {
		s = string(runes[:most]) + "..."
	}
	return strconv.Quote(s)
}

// text returns a scalar as it was written, so that a folder may be called 2024.
func (v value) text(wanted string) (string, error) {
	if v.node.Kind != yaml.ScalarNode || isNull(v.node) || strings.TrimSpace(v.node.Value) == "" {
		return "", v.mustBe(wanted)
	}
	if strings.ContainsRune(v.node.Value, utf8.RuneError) {
		return "", v.errorf("%s is not valid UTF-8; save the file as UTF-8", v.name)
	}
	return v.node.Value, nil
}

// boolean also takes YAML 1.1's yes, no, on and off.
func (v value) boolean() (bool, error) {
	var b bool
	if v.node.Decode(&b) != nil {
		return false, v.mustBe("true or false")
	}
	return b, nil
}

func (v value) positiveInteger(wanted string) (int64, error) {
	var exact float64
	var n int64
	if v.node.Decode(&exact) != nil || exact != math.Trunc(exact) || v.node.Decode(&n) != nil || n <= 0 {
		return 0, v.mustBe(wanted)
	}
	return n, nil
}

func (v value) list(wanted string) ([]value, error) {
	if v.node.Kind != yaml.SequenceNode {
		return nil, v.mustBe(wanted)
	}
	items := make([]value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = newValue(v.source, fmt.Sprintf("%s[%d]", v.name, i), node)
	}
	return items, nil
}
