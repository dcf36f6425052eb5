package ipynb

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

var simpleEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexEscape returns the code unit of the \uXXXX that starts b, or -1.
func hexEscape(b []byte) rune {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return -1
	}
	var r rune
	for _, c := range b[2:6] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// escaped decodes the valid escape that starts b. A lone surrogate becomes U+FFFD.
func escaped(b []byte) (r rune, size int) {
	if c := simpleEscapes[b[1]]; c != 0 {
		return rune(c), 2
	}
	r = hexEscape(b)
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if r = utf16.DecodeRune(r, hexEscape(b[6:])); r != utf8.RuneError {
		return r, 12
	}
	return r, 6
}

// unescape decodes the body of one valid string.
func unescape(body []byte) string {
	if bytes.IndexByte(body, '\\') < 0 && utf8.Valid(body) {
		return string(body)
	}
	var text strings.Builder
	for p := (pieces{data: body, end: len(body), close: len(body), inside: true}); p.next(); {
		text.Write(p.bytes())
	}
	return text.String()
}

// multiline is the place of a text that is saved as a string or as a list of strings.
type multiline struct {
	start, end int
	separate   bool // the strings are lines without their endings
}

// multiline skips a value, and reports whether it is a string or a list of them.
func (s *scanner) multiline() (m multiline, ok bool) {
	c := s.peek()
	m.start = s.pos
	for len(s.passed) > 0 && int(s.passed[0].start) < s.pos {
		s.passed = s.passed[1:]
	}
	switch {
	case len(s.passed) > 0 && int(s.passed[0].start) == s.pos:
		s.pos, ok = int(s.passed[0].end), true
	case c == '[':
		ok = s.list()
	default:
		s.skip()
		ok = c == '"'
	}
	m.end = s.pos
	return m, ok
}

// inOldFormat applies the rule of formats 2 and 3: a list whose first line has no ending has none at all.
func (m multiline) inOldFormat(data []byte) multiline {
	if open := bytes.IndexByte(data[m.start:m.end], '"'); open > 0 {
		start := m.start + open + 1
		last := byte(0)
		for p := (multiline{start: start - 1, end: closingQuote(data, start) + 1}).pieces(data); p.next(); {
			last = p.bytes()[len(p.bytes())-1]
		}
		m.separate = last != '\n' && last != '\r'
	}
	return m
}

func (m multiline) pieces(data []byte) pieces {
	return pieces{data: data, pos: m.start, end: m.end, separate: m.separate}
}

// decode returns the text as it was saved.
func (m multiline) decode(data []byte) string {
	var text strings.Builder
	text.Grow(m.end - m.start)
	for p := m.pieces(data); p.next(); {
		text.Write(p.bytes())
	}
	return text.String()
}

// decodeLines returns the text with "\n" as its only line ending.
func (m multiline) decodeLines(data []byte) string {
	if text, ok := m.appendCommon(nil, data); ok && bytes.IndexByte(text, '\r') < 0 {
		return view(text)
	}
	var text strings.Builder
	text.Grow(m.end - m.start)
	p := m.pieces(data)
	for p.unixLines = true; p.next(); {
		text.Write(p.bytes())
	}
	return text.String()
}

// appendCommon is a faster decode. It gives up, and returns buffer as it was, on bytes that are
// not UTF-8 and at the very end of the file.
func (m multiline) appendCommon(buffer, data []byte) (text []byte, ok bool) {
	if m.end+8 > len(data) {
		return buffer, false
	}
	// No text is longer than its JSON, and whole words are copied before they are looked at.
	n := len(buffer)
	text = slices.Grow(buffer, m.end-m.start+8)
	text = text[:cap(text)]
	for i, started := m.start, false; i < m.end; {
		quotes := equal(load(data, i), '"')
		if i += firstMarked(quotes); quotes == 0 || i >= m.end {
			continue
		}
		if started && m.separate {
			text[n] = '\n'
			n++
		}
		started = true
		for i++; data[i] != '"'; {
			w := load(data, i)
			binary.LittleEndian.PutUint64(text[n:], w)
			stops := equal(w, '"') | equal(w, '\\') | w&highs
			if stops == 0 {
				i, n = i+8, n+8
				continue
			}
			plain := firstMarked(stops)
			switch i, n = i+plain, n+plain; {
			case data[i] == '"':
			case data[i] != '\\':
				_, size := utf8.DecodeRune(data[i:])
				if size == 1 {
					return buffer, false
				}
				i, n = i+size, n+copy(text[n:], data[i:i+size])
			case data[i+1] != 'u':
				text[n] = simpleEscapes[data[i+1]]
				i, n = i+2, n+1
			default:
				r, size := escaped(data[i:])
				i, n = i+size, n+utf8.EncodeRune(text[n:], r)
			}
		}
		i++
	}
	return text[:n], true
}

// maxPiece keeps a piece small enough to buffer.
const maxPiece = 16 << 10

// pieces decodes a multiline bit by bit, so that each byte of the text can be traced to the file.
// A piece is a run of the file's own bytes, or one character. A copy resumes from the same place.
type pieces struct {
	data      []byte
	pos, end  int
	separate  bool
	unixLines bool // every line ending becomes a piece of its own, "\n"

	inside, started, afterReturn bool
	close                        int // the end of the current string

	offset int // of the current piece, which ends at pos
	run    []byte
	char   [utf8.UTFMax]byte
	size   int
}

func (p *pieces) bytes() []byte {
	if p.run != nil {
		return p.run
	}
	return p.char[:p.size]
}

func (p *pieces) next() bool {
	for {
		if p.inside && p.pos == p.close {
			p.inside = false
			p.pos++
		}
		p.offset, p.run = p.pos, nil
		r := '\n'
		if p.inside {
			if r = p.advance(); p.run != nil {
				p.afterReturn = false
				return true
			}
		} else {
			if !p.enter() {
				return false
			}
			first := !p.started
			p.started = true
			if first || !p.separate {
				continue
			}
			p.offset-- // the closing quote stands for the line ending
		}
		if p.unixLines {
			second := p.afterReturn && r == '\n'
			if p.afterReturn = r == '\r'; p.afterReturn {
				r = '\n'
			}
			if second {
				continue
			}
		}
		p.size = utf8.EncodeRune(p.char[:], r)
		return true
	}
}

// enter moves into the next string, if there is one.
func (p *pieces) enter() bool {
	for ; p.pos < p.end; p.pos++ {
		if p.data[p.pos] == '"' {
			p.pos++
			p.inside, p.close = true, closingQuote(p.data, p.pos)
			return true
		}
	}
	return false
}

// advance takes a run of plain bytes, or else returns one character.
func (p *pieces) advance() rune {
	if p.data[p.pos] == '\\' {
		r, size := escaped(p.data[p.pos:p.close])
		p.pos += size
		return r
	}
	rest := p.data[p.pos:p.close]
	n, limit := 0, min(len(rest), maxPiece)
	for n < limit {
		if n += plainPrefix(rest[n:limit]); n == limit || rest[n] < utf8.RuneSelf {
			break
		}
		_, size := utf8.DecodeRune(rest[n:])
		if size == 1 {
			break
		}
		n += size
	}
	if n == 0 {
		// A byte that is not UTF-8 most likely comes from an editor that saved as Latin-1.
		p.pos++
		return charmap.Windows1252.DecodeByte(rest[0])
	}
	p.run = rest[:n]
	p.pos += n
	return 0
}

// plainPrefix counts the leading ASCII bytes that are neither a backslash nor a carriage return.
func plainPrefix(b []byte) int {
	i := 0
	for ; i+8 <= len(b); i += 8 {
		w := load(b, i)
		if stops := w&highs | equal(w, '\\') | equal(w, '\r'); stops != 0 {
			return i + firstMarked(stops)
		}
	}
	for i < len(b) && b[i] < utf8.RuneSelf && b[i] != '\\' && b[i] != '\r' {
		i++
	}
	return i
}
