package outputs

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// stream is text with carriage returns and backspaces carried out, as JupyterLab saves it, so that
// a progress bar stays one line. Colours are kept.
type stream struct {
	text   []byte
	cursor int // in the last line
	cutAt  int
	cut    int64 // bytes dropped at cutAt
}

// Resolve carries out the carriage returns and backspaces in a stream's text, as a Collector does.
func Resolve(text string) string {
	if !strings.ContainsAny(text, "\r\b") {
		return text
	}
	var s stream
	s.write(text)
	return s.String()
}

func (s *stream) write(text string) {
	for text != "" {
		stops := "\r\b"
		if s.cursor < len(s.text) {
			stops = "\r\b\n"
		}
		n := strings.IndexAny(text, stops)
		if n < 0 {
			s.put(text)
			return
		}
		s.put(text[:n])
		switch text[n] {
		case '\r':
			s.cursor = s.cutAt + bytes.LastIndexByte(s.text[s.cutAt:s.cursor], '\n') + 1
		case '\n':
			s.text = append(s.text, '\n')
			s.cursor = len(s.text)
		case '\b':
			if r, size := utf8.DecodeLastRune(s.text[s.cutAt:s.cursor]); r != '\n' {
				s.text = slices.Delete(s.text, s.cursor-size, s.cursor)
				s.cursor -= size
			}
		}
		text = text[n+1:]
	}
}

// put writes over what follows the cursor.
func (s *stream) put(text string) {
	if s.cursor == len(s.text) {
		s.text = append(s.text, text...)
	} else {
		end := s.cursor
		for range text {
			_, size := utf8.DecodeRune(s.text[end:])
			end += size
		}
		s.text = slices.Replace(s.text, s.cursor, end, []byte(text)...)
	}
	s.cursor += len(text)
}

// writeWithin is write, and drops the middle of a text that outgrows the limit.
func (s *stream) writeWithin(text string, limit int) {
	for text != "" {
		piece := text[:runeStart(text, min(len(text), limit/4))]
		text = text[len(piece):]
		if s.write(piece); len(s.text) <= limit {
			continue
		}
		if s.cut == 0 {
			s.cutAt = runeStart(s.text, limit/2)
		}
		end := max(s.cutAt, runeStart(s.text, len(s.text)-limit/4))
		s.text = slices.Delete(s.text, s.cutAt, end)
		s.cut += int64(end - s.cutAt)
		s.cursor = max(s.cutAt, s.cursor-(end-s.cutAt))
	}
}

func (s *stream) String() string {
	if s.cut == 0 {
		return string(s.text)
	}
	return fmt.Sprintf("%s\n[kerneltap: %d bytes of output were left out here]\n%s", s.text[:s.cutAt], s.cut, s.text[s.cutAt:])
}

// runeStart returns the last character boundary at or before i.
func runeStart[T string | []byte](text T, i int) int {
	for i > 0 && i < len(text) && !utf8.RuneStart(text[i]) {
		i--
	}
	return i
}
