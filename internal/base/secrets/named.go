package secrets

import (
	"regexp"
	"strconv"
	"strings"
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
	if value == "" || value == Redacted || isWordToken(name, value) || isAuthMethod(name, value) {
		return true
	}
	mayBePath := meaningOf(name) != aPassword || strings.EqualFold(name, "pwd")
	return mayBePath && isLocation(value) && !strings.Contains(value, "://") && !looksRandom(value)
}

var (
	// A word or a piece of one, in one case or capitalised; a short number; or a contract's public address.
	languageToken = regexp.MustCompile(`^(?:\pL[^\PL\p{Lu}]*|\p{Lu}+)(?:[-'’_ .](?:\pL[^\PL\p{Lu}]*|\p{Lu}+))?$|^[\d.,]{0,5}$|^0x[[:xdigit:]]{40}$`)
	unspeakable   = regexp.MustCompile(`(?i)[b-df-hj-np-tv-xz]{6}|q[b-df-hj-np-tv-xz]|secret|passw|letmein|qwerty`)
)

// isWordToken reports whether a token is a piece of language or a ticker. Nobody issues such keys.
func isWordToken(name, value string) bool {
	const longestMark = 3
	if !mayBeLanguage(name) {
		return false
	}
	longest := 20
	if name == strings.ToUpper(name) { // a setting
		longest = 5
	}
	word := strings.Trim(value, " #ĠĊ▁<>[]|/.,@-")
	if strings.HasPrefix(word, "0x") {
		return languageToken.MatchString(word)
	}
	return utf8.RuneCountInString(value) <= longestMark ||
		utf8.RuneCountInString(word) <= longest && languageToken.MatchString(word) && !unspeakable.MatchString(word)
}

// isAuthMethod reports whether an `auth` says how to log in.
func isAuthMethod(name, value string) bool {
	switch strings.ToLower(value) {
	case "none", "nosasl", "basic", "digest", "bearer", "token", "password", "ldap", "kerberos", "ntlm", "oauth", "oauth2", "sso", "iam", "custom":
		_, word := lastWord(name)
		return word == "auth"
	}
	return false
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
		if m := meaningOf(label); m > most || m > someKey && mayBeLanguage(name) {
			name, most = label, m
		}
	}
	return name
}
