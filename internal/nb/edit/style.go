package edit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// style is how a file writes its JSON. Margins begin with a line ending, and are empty in a file
// that has its cells on one line each.
type style struct {
	margin       string // before a cell's closing brace
	unit         string // one more level of it
	colon, comma string
	stringSource bool // a source is one string, not a list of lines
	escapes      escapes
	keys         map[string][]string // in their order, by the type of cell
}

// styleOf learns from the first cell of each type, or else from the top level.
func styleOf(data []byte, top, list *container, cells []ipynb.Cell) style {
	s := style{escapes: escapesOf(data), keys: map[string][]string{}}
	s.learnLayout(top)
	if s.margin != "" {
		s.margin += s.unit + s.unit
	}
	sawSource := false
	for i, cell := range cells {
		if !begins(list.items[i].value, '{') || s.keys[cell.Type] != nil && (sawSource || cell.Source == "") {
			continue
		}
		model := split(list.items[i].value)
		if len(s.keys) == 0 && len(model.items) > 1 {
			s.learnLayout(model)
		}
		if s.keys[cell.Type] == nil {
			for _, member := range model.items {
				s.keys[cell.Type] = append(s.keys[cell.Type], member.key)
			}
		}
		if !sawSource && cell.Source != "" {
			sawSource, s.stringSource = true, begins(model.get("source"), '"')
		}
	}
	return s
}

func (s *style) learnLayout(object *container) {
	label := object.items[0].label
	s.colon, s.comma = string(label[bytes.LastIndexByte(label, '"')+1:]), ","
	inner := lastMargin(object.head[strings.IndexByte(object.head, '{'):])
	s.margin, s.unit = "", ""
	if inner != "" {
		s.margin = lastMargin(object.tail[:strings.IndexByte(object.tail, '}')])
		if s.margin == "" || !strings.HasPrefix(inner, s.margin) {
			s.margin = inner
		}
		s.unit = inner[len(s.margin):]
	}
	if len(object.gaps) > 0 {
		s.comma = strings.TrimSuffix(object.gaps[0], inner)
	}
}

// lastMargin returns the last line ending in white space, with the indent after it.
func lastMargin(space string) string {
	at := strings.LastIndexByte(space, '\n')
	if at < 0 {
		return ""
	}
	return space[len(strings.TrimSuffix(space[:at], "\r")):]
}

// at returns the margin of a value that is depth levels into a cell.
func (s *style) at(depth int) string { return s.margin + strings.Repeat(s.unit, depth) }

// join lays out the items of an object or array.
func (s *style) join(brackets string, items []string, depth int) string {
	if len(items) == 0 {
		return brackets
	}
	inner := s.at(depth + 1)
	return brackets[:1] + inner + strings.Join(items, s.comma+inner) + s.at(depth) + brackets[1:]
}

// encode writes what encoding/json has decoded, with sorted keys as Jupyter has them.
func (s *style) encode(value any, depth int) string {
	var items []string
	switch value := value.(type) {
	case string:
		return s.quote(value)
	case []any:
		for _, element := range value {
			items = append(items, s.encode(element, depth+1))
		}
		return s.join("[]", items, depth)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, s.quote(key)+s.colon+s.encode(value[key], depth+1))
		}
		return s.join("{}", items, depth)
	}
	scalar, _ := json.Marshal(value)
	return string(scalar)
}

// set gives a cell's member a value. A new member goes where the file's cells of that type have it.
func (s *style) set(cell *container, cellType, key, value string) {
	if at := cell.index(key); at >= 0 {
		cell.items[at].value = []byte(value)
		return
	}
	order := s.keys[cellType]
	for _, other := range []string{ipynb.Code, ipynb.Markdown, ipynb.Raw} {
		if order == nil {
			order = s.keys[other]
		}
	}
	at := slices.IndexFunc(cell.items, func(member item) bool {
		if slices.IsSorted(order) {
			return member.key > key
		}
		return slices.Contains(order, key) && !slices.Contains(order[:slices.Index(order, key)], member.key)
	})
	if at < 0 {
		at = len(cell.items)
	}
	cell.insert(at, item{key, []byte(s.quote(key) + s.colon), []byte(value)}, s.comma+s.at(1))
}

// escapes says which characters a file escapes although JSON does not require it.
type escapes struct {
	nonASCII bool // as Python's json.dump does by default
	html     bool // as Go's does
}

func escapesOf(data []byte) (e escapes) {
	for rest := data; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 || at+6 > len(rest) {
			break
		}
		if rest[at+1] == 'u' {
			code := strings.ToLower(string(rest[at+2 : at+6]))
			e.nonASCII = e.nonASCII || code >= "0080"
			e.html = e.html || code == "003c" || code == "003e" || code == "0026"
		}
		rest = rest[at+2:]
	}
	e.nonASCII = e.nonASCII && utf8.RuneCount(data) == len(data)
	e.html = e.html && !bytes.ContainsAny(data, "<>&")
	return e
}

func (s *style) quote(text string) string { return `"` + s.escape(text) + `"` }

// escape is by hand because no encoder has both of these choices, and Go's always escapes U+2028.
func (s *style) escape(text string) string {
	var body strings.Builder
	for _, r := range text {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			body.WriteString(`\` + `"\bfnrt`[short:short+1])
		case r < ' ', r > '~' && s.escapes.nonASCII, s.escapes.html && strings.ContainsRune("<>&", r):
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&body, `\u%04x`, unit)
			}
		default:
			body.WriteRune(r)
		}
	}
	return body.String()
}
