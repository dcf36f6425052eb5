package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

// The most characters shown of each kind of text.
const (
	maxName     = 60
	maxSource   = 160
	maxSentence = 500
	maxPath     = 1024
)

// plain returns text as one redacted line of at most limit characters, all of them visible.
func plain(text string, limit int) string {
	text = secrets.Redact(text)
	if !isVisible(text) {
		// Overwriting would hide text. Dropping an escape sequence can join the halves of a credential.
		text = strings.NewReplacer("\r", " ", "\b", " ").Replace(text)
		text = spellHidden(secrets.Redact(termtext.Clean(text)))
	}
	text = strings.TrimSpace(text)
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		return fmt.Sprintf("%.*s...", limit-3, text)
	}
	return text
}

func isVisible(text string) bool {
	for text != "" && ' ' <= text[0] && text[0] <= '~' {
		text = text[1:]
	}
	return !strings.ContainsFunc(text, isHidden) && utf8.ValidString(text)
}

// isHidden holds for controls, and for format characters such as those that reverse the direction of text.
func isHidden(r rune) bool {
	return r < ' ' || r > '~' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

func spellHidden(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n' || r == '\t':
			out.WriteByte(' ')
		case isHidden(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// code returns text as a Markdown code span, in which nothing is markup. It is not safe in a table.
func code(text string, limit int) string {
	return span(plain(text, limit))
}

// CodePath returns a path as a Markdown code span.
func CodePath(path string) string { return code(path, maxPath) }

func span(line string) string {
	longest, run := 0, 0
	for i := range len(line) {
		if run++; line[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	if longest > 0 || line == "" {
		line = " " + line + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + line + fence
}

// prose returns a sentence as Markdown for the middle of a line. Words that could be markup become
// code spans, since backslashes do not stop a forge from making links, mentions or emoji of them.
func prose(text string, limit int) string {
	var words []string
	for rest := plain(text, limit); rest != ""; rest = strings.TrimLeft(rest, " ") {
		if quoted, after, ok := strings.Cut(rest[1:], "`"); rest[0] == '`' && ok && quoted != "" {
			tail, next, _ := strings.Cut(after, " ")
			if strings.Trim(tail, closers) == "" {
				words, rest = append(words, span(quoted)+tail), next
				continue
			}
		}
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		if core := strings.TrimRight(word, ".,;:"); strings.ContainsAny(core, "\\`*_[]<>&|~#$@:/{}") || strings.Contains(core, ".") {
			word = span(core) + word[len(core):]
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

const closers = ".,;:)"

// sarifText escapes placeholders, and brackets where they would make an embedded link.
func sarifText(line string) string {
	if strings.Contains(line, "](") {
		line = linkEscaper.Replace(line)
	}
	return placeholderEscaper.Replace(line)
}

var (
	linkEscaper        = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
	placeholderEscaper = strings.NewReplacer("{", "{{", "}", "}}")
)
