package scope

import (
	"slices"
	"strings"
	"unicode"
)

// leadingName returns the identifier that text starts with, if any.
func leadingName(text string) string {
	for i, r := range text {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return text[:i]
		}
	}
	return text
}

func isName(word string) bool { return word != "" && leadingName(word) == word }

func isListSeparator(r rune) bool { return r == ',' || unicode.IsSpace(r) }

// operands returns the words of a magic's line that are not options, up to any comment.
func operands(argument string) []string {
	argument, _, _ = strings.Cut(argument, "#")
	return slices.DeleteFunc(strings.Fields(argument), func(word string) bool { return word[0] == '-' })
}

// optionValues returns the values of some options, given as "-o a,b" or "--out=a".
func optionValues(argument string, options ...string) (values []string) {
	words := strings.Fields(argument)
	for i, word := range words {
		option, value, joined := strings.Cut(word, "=")
		if !slices.Contains(options, option) {
			continue
		}
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		values = append(values, strings.FieldsFunc(value, isListSeparator)...)
	}
	return values
}

// expansions records the names in the "$name" and "{expression}" of a command. IPython leaves the
// command as it is when one is missing, so they are guarded.
func (p *parser) expansions(command string, at int) {
	if !strings.ContainsAny(command, "${") {
		return
	}
	line, braces := p.tokens[at].line, 0
	var quote byte
	for i := 0; i < len(command); i++ {
		name := ""
		switch c := command[i]; {
		case c == '\n':
			line++
			braces, quote = 0, 0
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '{':
			braces++
		case c == '}':
			braces = max(braces-1, 0)
		case c == '$' && strings.HasPrefix(command[i+1:], "$"):
			i++
		case c == '$':
			name = leadingName(command[i+1:])
			i += len(name)
		case braces == 0:
		case c == '"' || c == '\'':
			quote = c
		default:
			word := leadingName(command[i:])
			if before := command[i-1]; before != '.' && before != '!' && before != ':' && (before < '0' || before > '9') {
				name = word
			}
			i += max(len(word)-1, 0)
		}
		if name != "" && keywords[name] == 0 {
			p.recordName(Use, name, line, Guarded)
		}
	}
}
