package capture

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// rawJSON is a JSON value that is taken apart only as far as needed, without copying.
// A validating decoder looks at every byte of an image; this jumps from quote to quote.
// Whatever is malformed or of another type reads as empty.
type rawJSON []byte

const (
	chunkBytes = 32 << 10
	nameBytes  = 256
	separators = " \t\r\n,:"
)

// cutValue splits off the first value, after any separators.
func cutValue(data []byte) (value rawJSON, rest []byte) {
	data = bytes.TrimLeft(data, separators)
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			if i = closingQuote(data, i); i < 0 {
				return nil, nil
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return data[:i], nil
			}
		case ',', ' ', '\t', '\r', '\n':
			if depth == 0 {
				return data[:i], data[i:]
			}
		default:
			continue
		}
		if depth == 0 {
			return data[:i+1], data[i+1:]
		}
	}
	return nil, nil
}

func closingQuote(data []byte, open int) int {
	for i := open; ; {
		n := bytes.IndexByte(data[i+1:], '"')
		if n < 0 {
			return -1
		}
		if i += n + 1; !escaped(data, i) {
			return i
		}
	}
}

// escaped reports whether an odd number of backslashes comes before data[i].
func escaped(data []byte, i int) bool {
	return (i-len(bytes.TrimRight(data[:i], `\`)))%2 == 1
}

func (v rawJSON) is(opening byte) bool { return len(v) > 1 && v[0] == opening }

func (v rawJSON) items() iter.Seq[rawJSON] {
	return func(yield func(rawJSON) bool) {
		if !v.is('[') {
			return
		}
		item, rest := cutValue(v[1:])
		for len(item) > 0 && yield(item) {
			item, rest = cutValue(rest)
		}
	}
}

func (v rawJSON) members() iter.Seq2[string, rawJSON] {
	return func(yield func(string, rawJSON) bool) {
		if !v.is('{') {
			return
		}
		var name, value rawJSON
		for rest := []byte(v[1:]); ; {
			name, rest = cutValue(rest)
			value, rest = cutValue(rest)
			if len(value) == 0 || !yield(name.text(nameBytes), value) {
				return
			}
		}
	}
}

// get follows a path of member names.
func (v rawJSON) get(path ...string) rawJSON {
	if len(path) == 0 {
		return v
	}
	for name, value := range v.members() {
		if name == path[0] {
			return value.get(path[1:]...)
		}
	}
	return nil
}

// chunks yields the text of a string, or of a list of strings, in small pieces of valid UTF-8.
func (v rawJSON) chunks() iter.Seq[string] {
	return func(yield func(string) bool) {
		if v.is('"') {
			unquote(v, yield)
		}
		for item := range v.items() {
			if item.is('"') && !unquote(item, yield) {
				return
			}
		}
	}
}

func unquote(quoted []byte, yield func(string) bool) bool {
	var piece, text []byte
	for body := quoted[1 : len(quoted)-1]; len(body) > 0; {
		n := chunkEnd(body)
		decoded := body[:n]
		if bytes.IndexByte(decoded, '\\') >= 0 || !utf8.Valid(decoded) {
			piece = append(append(append(piece[:0], '"'), decoded...), '"')
			// The error only reports what became U+FFFD, or where a malformed string stopped.
			text, _ = jsontext.AppendUnquote(text[:0], piece)
			decoded = text
		}
		if !yield(string(decoded)) {
			return false
		}
		body = body[n:]
	}
	return true
}

// chunkEnd returns a place to split a string's body that is not inside a character, an escape or a surrogate pair.
func chunkEnd(body []byte) int {
	const longestEscape = len(`\ud83d`)
	if len(body) <= chunkBytes+longestEscape {
		return len(body)
	}
	for i := chunkBytes; i > chunkBytes-longestEscape; i-- {
		if body[i] == '\\' && !escaped(body, i) {
			if code, err := strconv.ParseUint(string(body[i+2:i+6]), 16, 16); err == nil && body[i+1] == 'u' && code>>10 == 0xdc00>>10 {
				if before := i - longestEscape; body[before] == '\\' && !escaped(body, before) {
					return before
				}
			}
			return i
		}
	}
	end := chunkBytes
	for end > chunkBytes-utf8.UTFMax && !utf8.RuneStart(body[end]) {
		end--
	}
	return end
}

// text returns at most limit bytes of a string or a list of strings.
func (v rawJSON) text(limit int) string {
	if v.is('"') && len(v) <= min(limit, nameBytes) && bytes.IndexByte(v, '\\') < 0 && utf8.Valid(v) {
		return string(v[1 : len(v)-1])
	}
	var text strings.Builder
	text.Grow(min(len(v), limit))
	for chunk := range v.chunks() {
		if room := limit - text.Len(); len(chunk) > room {
			text.WriteString(strings.ToValidUTF8(chunk[:room], ""))
			break
		}
		text.WriteString(chunk)
	}
	return text.String()
}

// resolve writes the text to b as terminal output.
func (v rawJSON) resolve(b *termtext.Buffer) {
	for chunk := range v.chunks() {
		b.WriteString(chunk)
	}
}

func (v rawJSON) field() string {
	b := newField()
	v.resolve(&b)
	return b.String()
}

func (v rawJSON) key() key { return keyOf(v.text(chunkBytes)) }

// count returns an execution count, or 0.
func (v rawJSON) count() int {
	n, err := strconv.ParseInt(string(v), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

func newField() termtext.Buffer { return termtext.New(limits.FieldBytes/2, limits.FieldBytes/2) }
