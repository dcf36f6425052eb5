package ipynb

import "bytes"

// maxDepth is about where Python's json module, and so Jupyter, gives up.
const maxDepth = 1000

// syntaxError is the first place where the text is not JSON. Its problem never quotes the text.
type syntaxError struct {
	offset  int
	problem string
}

const tooDeep = "it is nested more than 1,000 levels deep"

// scanner walks JSON in place. After an error every method returns at once.
//
// It is written by hand because most of a notebook is long strings that only need skipping,
// which bytes.IndexByte does several times faster than jsontext (see BenchmarkSkip), and because
// it must accept NaN and Infinity as Python does. Beyond those, it differs from jsontext only in
// letting strings hold control characters other than a line feed; FuzzScanner holds it to that.
type scanner struct {
	data  []byte
	pos   int
	depth int
	err   *syntaxError

	checked   bool // the text was scanned before, so strings need no validation
	nonFinite int  // the offset of the latest NaN or Infinity, until the reader takes note of it

	passed []span // texts whose ends an earlier scan found, in order
}

func (s *scanner) fail(problem string) {
	if s.err == nil {
		s.err = &syntaxError{s.pos, problem}
	}
	s.pos = len(s.data)
}

// peek moves past white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	data, i := s.data, s.pos
	for i < len(data) {
		c := data[i]
		if c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			s.pos = i
			return c
		}
		i++
		if c == '\n' && i+8 <= len(data) {
			i += leadingSpaces(load(data, i))
		}
	}
	s.pos = i
	return 0
}

// skip moves past one value.
func (s *scanner) skip() {
	switch s.peek() {
	case '"':
		s.quoted()
	case '{':
		for more := s.open('}'); more; more = s.next('}') {
			s.key()
			s.skip()
		}
	case '[':
		s.list()
	default:
		s.scalar()
	}
}

// list moves past the array at the position, and reports whether it holds strings alone.
func (s *scanner) list() (onlyStrings bool) {
	onlyStrings = true
	for more := s.open(']'); more; more = s.next(']') {
		if s.peek() != '"' {
			onlyStrings = false
			s.skip()
			continue
		}
		s.quoted()
		for s.atNextLine() {
			s.quoted()
		}
	}
	return onlyStrings
}

// atNextLine is a short cut to a list's next string, where that is laid out as Jupyter writes it.
func (s *scanner) atNextLine() bool {
	data, i := s.data, s.pos+len(",\n")
	if i+8 >= len(data) || data[i-2] != ',' || data[i-1] != '\n' {
		return false
	}
	if i += leadingSpaces(load(data, i)); data[i] != '"' {
		return false
	}
	s.pos = i
	return true
}

// open enters the object or array at the position, and reports whether it has a first member.
func (s *scanner) open(closer byte) bool {
	if s.depth == maxDepth {
		s.fail(tooDeep)
		return false
	}
	s.pos++
	if s.peek() == closer {
		s.pos++
		return false
	}
	s.depth++
	return true
}

// next reports whether another member follows, and otherwise leaves the object or array.
func (s *scanner) next(closer byte) bool {
	switch s.peek() {
	case ',':
		comma := s.pos
		s.pos++
		if s.peek() != closer {
			return true
		}
		s.pos = comma
		s.fail("a comma has nothing after it")
	case closer:
		s.pos++
		s.depth--
	default:
		s.fail("a comma or " + string(closer) + " is missing")
	}
	return false
}

// key reads a member's name, still escaped, and its colon.
func (s *scanner) key() []byte {
	if s.peek() != '"' {
		s.fail("a key in double quotes is missing")
		return nil
	}
	name := s.quoted()
	if s.peek() != ':' {
		s.fail("a colon is missing")
		return nil
	}
	s.pos++
	return name
}

// name is key with its escapes undone.
func (s *scanner) name() []byte {
	key := s.key()
	if bytes.IndexByte(key, '\\') < 0 {
		return key
	}
	return []byte(unescape(key))
}

// quoted moves past the string at the position, and returns what is between its quotes.
func (s *scanner) quoted() []byte {
	start := s.pos + 1
	if end, ok := shortString(s.data, start); ok {
		s.pos = end + 1
		return s.data[start:end]
	}
	end := closingQuote(s.data, start)
	body := s.data[start:end]
	if !s.checked {
		if at, problem := stringFault(body); problem != "" && (end < len(s.data) || body[at] == '\n' && at < len(body)-1) {
			s.pos = start + at
			s.fail(problem)
			return nil
		}
	}
	if end == len(s.data) {
		s.pos = end
		s.fail("a string is not closed")
		return nil
	}
	s.pos = end + 1
	return body
}

// shortString finds the end of a valid string in one pass, which is faster than three searches
// up to some length. It gives up on a longer string, and on a faulty one.
func shortString(data []byte, start int) (end int, ok bool) {
	const longest = 256
	for i, last := start, min(start+longest, len(data)-10); i <= last; {
		w := load(data, i)
		stops := equal(w, '"') | equal(w, '\\') | equal(w, '\n')
		if stops == 0 {
			i += 8
			continue
		}
		switch i += firstMarked(stops); {
		case data[i] == '"':
			return i, true
		case data[i] == '\n', simpleEscapes[data[i+1]] == 0 && hexEscape(data[i:]) < 0:
			return 0, false
		case data[i+2] == '"': // as most lines end
			return i + 2, true
		}
		i += 2
	}
	return 0, false
}

// closingQuote returns the offset of the quote that ends a string, or the length of data.
func closingQuote(data []byte, start int) int {
	for i := start; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n
		first := i
		for first > start && data[first-1] == '\\' {
			first--
		}
		if (i-first)%2 == 0 {
			return i
		}
	}
}

// stringFault finds a line break or a bad escape in the body of a string.
func stringFault(body []byte) (at int, problem string) {
	if i := bytes.IndexByte(body, '\n'); i >= 0 {
		return i, "a string is not closed on its line"
	}
	for i := 0; i < len(body); i += 2 {
		n := bytes.IndexByte(body[i:], '\\')
		if n < 0 {
			break
		}
		i += n
		if i+1 == len(body) || simpleEscapes[body[i+1]] == 0 && hexEscape(body[i:]) < 0 {
			return i, "a backslash starts no valid escape"
		}
	}
	return 0, ""
}

// scalar moves past a number or a word, and returns it.
func (s *scanner) scalar() []byte {
	rest := s.data[s.pos:]
	n := numberLength(rest)
	if n == 0 {
		for i, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
			if len(rest) >= len(word) && string(rest[:len(word)]) == word {
				n = len(word)
				if i >= 3 {
					s.nonFinite = s.pos
				}
				break
			}
		}
	}
	if n == 0 {
		s.fail("a value is missing or malformed")
	}
	s.pos += n
	return rest[:n]
}

// numberLength returns the length of the number that starts b, or 0.
func numberLength(b []byte) int {
	digits := func(i int) int {
		for i < len(b) && b[i]-'0' <= 9 {
			i++
		}
		return i
	}
	start := 0
	if len(b) > 0 && b[0] == '-' {
		start++
	}
	end := digits(start)
	if end == start || b[start] == '0' && end > start+1 {
		return 0
	}
	if end < len(b) && b[end] == '.' {
		start = end + 1
		if end = digits(start); end == start {
			return 0
		}
	}
	if end < len(b) && b[end]|0x20 == 'e' {
		start = end + 1
		if start < len(b) && (b[start] == '+' || b[start] == '-') {
			start++
		}
		if end = digits(start); end == start {
			return 0
		}
	}
	return end
}

// word reads a short string, such as a name. Any other value is skipped and gives "".
func (s *scanner) word() string {
	const longest = 1024
	if s.peek() != '"' {
		s.skip()
		return ""
	}
	body := s.quoted()
	if len(body) > longest {
		return ""
	}
	for _, common := range [...]string{Code, Markdown, Stream, DisplayData, ExecuteResult} {
		if string(body) == common {
			return common
		}
	}
	return unescape(body)
}
