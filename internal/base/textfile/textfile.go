// Package textfile turns the Unicode encodings that editors and shells write into UTF-8.
package textfile

import (
	"bytes"
	"fmt"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// The names that Encoding.Name takes.
const (
	UTF8    = "UTF-8"
	UTF16LE = "UTF-16LE"
	UTF16BE = "UTF-16BE"
	UTF32LE = "UTF-32LE"
	UTF32BE = "UTF-32BE"
)

// Encoding is how a file was stored.
type Encoding struct {
	Name string
	BOM  bool // it began with a byte order mark
}

// Plain reports whether the file was UTF-8 without a byte order mark.
func (e Encoding) Plain() bool { return e == Encoding{Name: UTF8} }

func (e Encoding) String() string {
	if e.BOM {
		return e.Name + " with a byte order mark"
	}
	return e.Name
}

// wide lists UTF-32 first, since its little-endian mark begins with UTF-16's.
var wide = []struct {
	name  string
	mark  string
	low   int // where a code unit has its least significant byte
	codec encoding.Encoding
}{
	{UTF32LE, "\xff\xfe\x00\x00", 0, utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{UTF32BE, "\x00\x00\xfe\xff", 3, utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{UTF16LE, "\xff\xfe", 0, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{UTF16BE, "\xfe\xff", 1, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// Decode returns data as UTF-8 without a byte order mark, and the encoding that it found.
//
// UTF-16 and UTF-32 without a mark are recognised when the text begins with an ASCII
// character, as JSON and YAML do. Their unpaired surrogates become U+FFFD, and a text that
// ends inside a code unit is an error. Anything else is taken for UTF-8, and is neither
// copied nor validated.
func Decode(data []byte) ([]byte, Encoding, error) {
	if text, ok := bytes.CutPrefix(data, []byte("\xef\xbb\xbf")); ok {
		return text, Encoding{Name: UTF8, BOM: true}, nil
	}
	for _, w := range wide {
		unit := len(w.mark)
		body, marked := bytes.CutPrefix(data, []byte(w.mark))
		if !marked && !startsWithASCII(data, unit, w.low) {
			continue
		}
		found := Encoding{Name: w.name, BOM: marked}
		if len(body)%unit != 0 {
			return nil, found, fmt.Errorf("the text is %s but ends in the middle of a character; save it again as UTF-8", w.name)
		}
		text, err := w.codec.NewDecoder().Bytes(body)
		if err != nil {
			return nil, found, fmt.Errorf("decoding %s: %w", w.name, err)
		}
		return text, found, nil
	}
	return data, Encoding{Name: UTF8}, nil
}

// startsWithASCII reports whether the first code unit is printable ASCII or white space.
func startsWithASCII(data []byte, unit, low int) bool {
	if len(data) < unit || bytes.Count(data[:unit], []byte{0}) != unit-1 {
		return false
	}
	c := data[low]
	return c >= ' ' && c <= '~' || c == '\t' || c == '\n' || c == '\r'
}
