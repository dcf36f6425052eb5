// Package secrets finds and redacts credentials in text, by their pattern or by the name they are given.
//
// It expects text without terminal escapes, which would come between a name and its value.
package secrets

import (
	"slices"
	"strings"
	"sync"
)

// Redacted is what Redact puts in the place of a credential.
const Redacted = "[REDACTED]"

// Match is one credential: text[Start:End] is its value.
type Match struct {
	Start, End int
	Kind       string // such as "GitHub token"; never taken from the text
}

// Find returns what is almost surely a credential, in order and without overlaps.
func Find(text string) []Match {
	return scan(text, false)
}

// Suspects returns what Redact replaces, in order and without overlaps.
func Suspects(text string) []Match {
	return scan(text, true)
}

// Redact replaces all that Find finds, and what merely may be a credential. It keeps every line break.
func Redact(text string) string {
	return Replace(text, Suspects(text))
}

// appendMatch keeps the list ordered, and joins what overlaps. A name is seen before the pattern
// in its value, so the later kind is the more exact.
func appendMatch(list []Match, m Match) []Match {
	n := len(list)
	for n > 0 && list[n-1].Start >= m.End {
		n--
	}
	first := n
	for ; first > 0 && list[first-1].End > m.Start; first-- {
		m.Start, m.End = min(m.Start, list[first-1].Start), max(m.End, list[first-1].End)
	}
	return slices.Replace(list, first, n, m)
}

// detector looks closer wherever its trigger occurs, in any letter case.
type detector struct {
	trigger string // at least three bytes
	look    func(s *scanner, at int)
}

// index leads from three bytes to the detectors that may start there.
type index struct {
	group  [1 << 15]uint8
	groups [][]detector
}

// trigram adds a byte to a hash of the last three, by the five bits that both cases of a letter share.
func trigram(hash uint, c byte) uint { return (hash<<5 | uint(c&31)) & (1<<15 - 1) }

var detectors = sync.OnceValue(func() *index {
	x := &index{groups: make([][]detector, 1)}
	for _, d := range slices.Concat(tokenDetectors(), contextDetectors(), nameDetectors()) {
		hash := trigram(trigram(trigram(0, d.trigger[0]), d.trigger[1]), d.trigger[2])
		if x.group[hash] == 0 {
			x.group[hash] = uint8(len(x.groups))
			x.groups = append(x.groups, nil)
		}
		x.groups[x.group[hash]] = append(x.groups[x.group[hash]], d)
	}
	return x
})

// skip moves past trigrams that have no detectors, six at a time.
func (x *index) skip(text string, from int) int {
	const mask = 1<<15 - 1
	group := &x.group
	for ; from+8 <= len(text); from += 6 {
		b := text[from : from+8]
		w := uint64(b[0])<<56 | uint64(b[1])<<48 | uint64(b[2])<<40 | uint64(b[3])<<32 | uint64(b[4])<<24 | uint64(b[5])<<16 | uint64(b[6])<<8 | uint64(b[7])
		// The five low bits of each byte close up: in pairs, in fours, then all.
		w = w&0x001f001f001f001f | w>>3&0x03e003e003e003e0
		w = w&0x000003ff000003ff | w>>6&0x000ffc00000ffc00
		w = w&0xfffff | w>>12&0xfffff00000
		if group[w&mask]|group[w>>5&mask]|group[w>>10&mask]|group[w>>15&mask]|group[w>>20&mask]|group[w>>25&mask] != 0 {
			break
		}
	}
	return from
}

// next returns the end of the next trigram that has detectors, and its group; or group 0 at the end.
func (x *index) next(text string, from int) (end int, group uint8) {
	from = x.skip(text, from)
	if from+2 >= len(text) {
		return len(text), 0
	}
	hash := trigram(trigram(0, text[from]), text[from+1])
	for i := from + 2; i < len(text); i++ {
		hash = trigram(hash, text[i])
		if g := x.group[hash]; g != 0 {
			return i + 1, g
		}
	}
	return len(text), 0
}

type scanner struct {
	text     string
	doubtful bool // what merely may be a credential counts too
	found    []Match

	resume   int // nothing before it is looked at again
	nameEnd  int // of the last name that was judged
	lastRuns [8]struct{ start, end int }
}

// Most triggers lead to nothing, and then a scan allocates nothing.
var scanners = sync.Pool{New: func() any { return new(scanner) }}

func scan(text string, doubtful bool) []Match {
	x := detectors()
	var s *scanner
	for from := 0; ; {
		end, group := x.next(text, from)
		if group == 0 && s == nil {
			return nil
		}
		if group == 0 {
			found := s.found
			*s = scanner{}
			scanners.Put(s)
			return found
		}
		at := end - 3
		from = at + 1
		for _, d := range x.groups[group] {
			if hasPrefixFold(text[at:], d.trigger) {
				if s == nil {
					s = scanners.Get().(*scanner)
					s.text, s.doubtful = text, doubtful
				}
				d.look(s, at)
				from = max(from, s.resume)
			}
		}
	}
}

func (s *scanner) add(start, end int, kind string, sure bool) {
	if start < end && (sure || s.doubtful) {
		s.found = appendMatch(s.found, Match{start, end, kind})
	}
}

// at returns a byte of the text, or 0 outside it.
func (s *scanner) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

// run returns the end of the bytes of a class that start at i. It remembers the last run of each
// class, or a long run that is full of triggers would take quadratic time.
func (s *scanner) run(i int, c class) int {
	last := &s.lastRuns[c]
	if last.start <= i && i < last.end {
		return last.end
	}
	end, text, members := i, s.text, &classMembers[c]
	for end < len(text) && members[text[end]] {
		end++
	}
	last.start, last.end = i, end
	return end
}

func (s *scanner) skipBlanks(i int) int { return s.run(i, blank) }

// lineBefore returns the end of the line's text before i, and whether that is all of it.
func (s *scanner) lineBefore(i int) (text string, whole bool) {
	const most = 160
	text = s.text[max(0, i-most):i]
	start := strings.LastIndexByte(text, '\n')
	return text[start+1:], start >= 0 || i <= most
}

// near reports whether a word is within a short distance of i.
func (s *scanner) near(i int, word string) bool {
	const distance = 200
	return strings.Contains(s.text[max(0, i-distance):min(len(s.text), i+distance)], word)
}

// startsWord reports whether i is not in the middle of a word. Escapes such as \n, %3D and a
// terminal's colours end in a letter or digit, yet are no part of one.
func (s *scanner) startsWord(i int) bool {
	if !alphanumeric.has(s.at(i-1)) || s.at(i-2) == '\\' || s.at(i-3) == '%' {
		return true
	}
	j := i - 2
	for j > i-24 && (isDigit(s.at(j)) || s.at(j) == ';') {
		j--
	}
	return s.at(i-1) == 'm' && s.at(j) == '['
}

// hasPrefixFold ignores the case of ASCII letters.
func hasPrefixFold(text, prefix string) bool {
	if len(text) < len(prefix) {
		return false
	}
	for i := range len(prefix) {
		if lower(text[i]) != lower(prefix[i]) {
			return false
		}
	}
	return true
}
