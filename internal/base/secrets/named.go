package secrets

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// literalOrWord matches a quoted string, which a cut may have left open, or a long word outside one.
var literalOrWord = regexp.MustCompile(`'(?:[^'\\\n]|\\.?)*'?|"(?:[^"\\\n]|\\.?)*"?|[\w+/-]{12,}`)

// RedactValue redacts a value, written as Python shows it, that a variable, key or column of this name holds.
// Numbers, None, empty strings and the keys of a dictionary stay.
func RedactValue(name, text string) string {
	switch meaningOf(name) {
	case ordinary:
		return RedactCut(text)
	case someKey:
		return RedactCut(RedactWithin(name+" = ", text, ""))
	}
	return RedactCut(Replace(text, valuesIn(name, text)))
}

// valuesIn finds the strings and generated words in a value whose name marks it as a credential.
func valuesIn(name, text string) (found []Match) {
	for _, at := range literalOrWord.FindAllStringIndex(text, -1) {
		start, end := at[0], at[1]
		if quote := text[start]; isQuote(quote) {
			if start++; end > start && text[end-1] == quote {
				end--
			} else if strings.HasSuffix(text[start:end], "...") && end > start+len("...") {
				found = append(found, Match{Start: start, End: end - len("...")})
				continue
			}
			if strings.HasPrefix(text[at[1]:], ": ") || isHarmless(name, text[start:end]) {
				continue
			}
		} else if word := text[start:end]; !looksRandom(word) || !strings.ContainsAny(word, "0123456789") || strings.HasPrefix(word, "0x") || isConstant(word) {
			continue
		}
		found = append(found, Match{Start: start, End: end})
	}
	return found
}

// isHarmless reports whether a whole string is no credential in spite of its name.
func isHarmless(name, value string) bool {
	if value == "" || value == Redacted || isWordToken(name, value) {
		return true
	}
	mayBePath := meaningOf(name) != aPassword || strings.EqualFold(name, "pwd")
	return mayBePath && isLocation(value) && !strings.Contains(value, "://") && !looksRandom(value)
}

// isWordToken reports whether a plain `token` is a piece of language: one short word, or a mark. Nobody issues such keys.
func isWordToken(name, value string) bool {
	const longestMark, longestWord = 3, 5
	if name != "token" {
		return false
	}
	if utf8.RuneCountInString(value) <= longestMark {
		return true
	}
	word := strings.Trim(value, " #Ġ▁<>[]|/.,")
	_, first := utf8.DecodeRuneInString(word)
	oneCase := word[first:] == strings.ToLower(word[first:]) || word == strings.ToUpper(word)
	return oneCase && utf8.RuneCountInString(word) <= longestWord && !containsAny(strings.ToLower(word), "secret", "passw") &&
		!strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) })
}

func isConstant(word string) bool {
	switch word {
	case "NA", "NULL", "TRUE", "FALSE", "None", "True", "False", "NaT", "<NA>", "null", "...", "''", `""`:
		return true
	}
	_, err := strconv.ParseFloat(word, 64)
	return err == nil
}

var (
	pathStep = regexp.MustCompile(`'[^']*'|"[^"]*"|[\pL_][\pL\pN_]*`)
	rName    = regexp.MustCompile("`[^`]*`|\\w+(?:\\.\\w+)+") // one name of several words: api.key
)

// NameIn returns the step that says most of what a path such as cfg["password"][0] leads to, or "".
func NameIn(path string) string {
	name := Strongest(pathStep.FindAllString(path, -1)...)
	if whole := Strongest(rName.FindAllString(path, -1)...); !SensitiveName(name) && SensitiveName(whole) {
		return whole
	}
	return name
}

// Strongest returns, without its quotes, the label that most surely names a credential, or "".
func Strongest(labels ...string) string {
	name, most := "", ordinary
	for _, label := range labels {
		label = strings.Trim(label, `'"`)
		if m := meaningOf(label); m > most || m > someKey && name == "token" { // a plain token may be a word
			name, most = label, m
		}
	}
	return name
}
