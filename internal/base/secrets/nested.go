package secrets

import "strings"

// redactNested hides what a printed dictionary, record or pair holds under a credential's name
// when that is more than one plain string: {'secret': ['a']}, Login(token=('a',)), ('password', 'a').
func redactNested(text string) string {
	var found []Match
	for i := 0; i < len(text); {
		next := strings.IndexAny(text[i:], "[{(")
		if next < 0 {
			break
		}
		open := i + next
		i = open + 1
		start, name := open, nameBefore(text[:open])
		if name == "" && text[open] == '(' {
			start, name = pairAt(text, open)
		}
		if !SensitiveName(name) {
			continue
		}
		i = closing(text, open)
		for _, m := range valuesIn(name, text[start:i]) {
			found = append(found, Match{Start: start + m.Start, End: start + m.End})
		}
	}
	return Replace(text, found)
}

// nameBefore returns the name in a final `'name': ` or `name=`.
func nameBefore(text string) string {
	end := len(text)
	switch {
	case strings.HasSuffix(text, "': "), strings.HasSuffix(text, `": `):
		end -= len("': ")
	case strings.HasSuffix(text, "="):
		end--
	default:
		return rNameBefore(text)
	}
	start := end
	for start > 0 && end-start < longestName && urlSafe.has(text[start-1]) {
		start--
	}
	return text[start:end]
}

// pairAt returns the name of a tuple that starts ('name', and where the rest starts. A call is no tuple.
func pairAt(text string, open int) (rest int, name string) {
	s := scanner{text: text}
	if urlSafe.has(s.at(open-1)) || !isQuote(s.at(open+1)) {
		return 0, ""
	}
	end := s.run(open+2, urlSafe)
	if !isQuote(s.at(end)) || s.at(end+1) != ',' {
		return 0, ""
	}
	return end + 2, text[open+2 : end]
}

// closing returns the end of the bracket that opens at i, or of the line if it was cut.
func closing(text string, i int) int {
	depth, quote := 0, byte(0)
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' && (quote != 0 || strings.IndexByte(",[{(", text[i-1]) < 0):
			return i
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case isQuote(c):
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
