// Package shell splits shell text into simple commands. It accepts any text, since a notebook's
// shell lines are templates for IPython and may be meant for Windows. Nothing is expanded.
package shell

import (
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/facts"
)

// maxDepth bounds the nesting of command substitutions that are read as commands.
const maxDepth = 8

// Commands returns the simple commands and the comments of text, whose first line is firstLine.
// Reserved words such as "then" are left out. A substitution stays in its word as written, and its
// commands come before the one that holds it.
func Commands(text string, firstLine int) ([]facts.Command, []facts.Comment) {
	s := scanner{text: text, line: firstLine}
	s.list(0)
	return s.commands, s.comments
}

// IsRedirection reports whether a word of a command is an operator such as ">" or "2>>", whose target is the next word.
func IsRedirection(word string) bool {
	return word != "" && redirectionLength(word) == len(word)
}

type scanner struct {
	text      string
	at, line  int
	depth     int
	plainTo   int // no brace before this offset opens an IPython expression
	documents []hereDocument
	commands  []facts.Command
	comments  []facts.Comment
}

// hereDocument is one whose body starts on the next line.
type hereDocument struct {
	delimiter string
	indented  bool
}

// list reads commands up to and including closer, or to the end of the text if closer is 0.
func (s *scanner) list(closer byte) {
	var command facts.Command
	start, end, subshells := 0, 0, 0
	add := func(word string, from, line int) {
		if command.Words == nil {
			start, command.Line, command.Words = from, line, make([]string, 0, 4)
		}
		command.Words, end = append(command.Words, word), s.at
	}
	finish := func() {
		if command.Words != nil {
			command.Text = s.text[start:end]
			s.commands = append(s.commands, command)
			command = facts.Command{}
		}
	}
	defer finish()
	for s.at < len(s.text) {
		from, line, rest := s.at, s.line, s.text[s.at:]
		if n := redirectionLength(rest); n > 0 {
			s.at += n
			add(rest[:n], from, line)
			if operator := strings.TrimLeft(rest[:n], "0123456789"); operator == "<<" || operator == "<<-" {
				s.at = len(s.text) - len(strings.TrimLeft(rest[n:], " \t"))
				delimiter := s.word(closer)
				add(delimiter, from, line)
				s.documents = append(s.documents, hereDocument{delimiter, operator == "<<-"})
			}
			continue
		}
		switch c := rest[0]; {
		case c == closer && c != 0 && (subshells == 0 || c == '`'):
			s.at++
			return
		case c == ' ' || c == '\t' || c == '\r':
			s.at++
		case strings.HasPrefix(rest, "\\\n"):
			s.at += 2
			s.line++
		case c == '\n':
			finish()
			s.at++
			s.line++
			s.skipDocuments()
		case c == '#':
			comment, _, _ := strings.Cut(rest, "\n")
			s.comments = append(s.comments, facts.Comment{Text: comment[1:], Line: line})
			s.at += len(comment)
		case strings.HasPrefix(rest, "((") && command.Words == nil:
			s.skipArithmetic()
		case strings.IndexByte(";&|()", c) >= 0:
			finish()
			s.at++
			if c == '(' {
				subshells++
			} else if c == ')' && subshells > 0 {
				subshells--
			}
		default:
			if word := s.word(closer); command.Words != nil || !isReserved(s.text[from:s.at]) {
				add(word, from, line)
			}
		}
	}
}

func isReserved(word string) bool {
	switch word {
	case "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "!", "{", "}":
		return true
	}
	return false
}

// redirectionLength returns the length of the redirection operator that starts text, or 0.
func redirectionLength(text string) int {
	n := 0
	if c := text[0]; c == '&' || '0' <= c && c <= '9' {
		n = 1
	}
	if n == len(text) || text[n] != '>' && (text[n] != '<' || text[0] == '&') {
		return 0
	}
	for _, operator := range [...]string{"<<<", "<<-", "<<", "<&", "<>", ">>", ">&", ">|"} {
		if strings.HasPrefix(text[n:], operator) {
			return n + len(operator)
		}
	}
	return n + 1
}

func (s *scanner) skipDocuments() {
	for _, document := range s.documents {
		for s.at < len(s.text) {
			line, rest, more := strings.Cut(s.text[s.at:], "\n")
			s.at = len(s.text) - len(rest)
			if more {
				s.line++
			}
			if document.indented {
				line = strings.TrimLeft(line, "\t")
			}
			if line == document.delimiter {
				break
			}
		}
	}
	s.documents = s.documents[:0]
}

// skipArithmetic passes over ((...)), in which << is a shift and not a here-document.
func (s *scanner) skipArithmetic() {
	for open := 0; s.at < len(s.text) && s.text[s.at] != '\n'; {
		switch s.text[s.at] {
		case '(':
			open++
		case ')':
			open--
		}
		s.at++
		if open == 0 {
			return
		}
	}
}
