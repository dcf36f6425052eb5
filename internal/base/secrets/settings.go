package secrets

import (
	"regexp"
	"strings"
)

// Printed settings have no quotes to tell a value from code or prose, so all that is found here is doubtful.
var (
	// What stands between a name and its value in {'name': 'DB_PASSWORD', 'type': 'x', 'value': ...}, or in YAML.
	toValueField = regexp.MustCompile(`^\\?['"]?(?:,\s*\\?['"]?[Tt]ype\\?['"]?[:=] ?\S+?)?(?:,|\s|\\n)+\\?['"]?(\w*[vV]alue)\\?['"]? ?[:=]`)
	nameField    = regexp.MustCompile(`(?i)(?:name|key|variable|setting)\\?['"]? ?[:=] ?\\?['"]?[\w./-]*$`)
	lineStart    = regexp.MustCompile(`(?:^|\\n)[ \t]*(?:[-*>] +)?[\w.]*$`)
	// Code names a variable or a type, and prose says what became of the credential.
	identifierPath = regexp.MustCompile(`^[a-z_]+\d?(?:\.[A-Za-z_]+\d?)+$|^_*[a-z]+(?:_[a-z]+)+\d?$|^[A-Z]+(?:_[A-Z]+)+$`)
	aboutIt        = regexp.MustCompile(`(?i)^(?:[a-z]+(?:ed|ing|tion|str|bytes)|optional|unknown|invalid|incorrect|correct|valid|wrong|empty|found|reset|length|strength|policy|manager|success|successful|failure|error|boolean|integer|object|lambda|await|true|false|none|null|unset|hidden|present|absent)[.!:]?$`)
	prose          = regexp.MustCompile(`(?i)\b(?:the|an?|to|for|of|is|was|be|or|and|not|no|if|in|from|with|must|your|str|string|password|secret|token|key)\b|[=(\[|]`)
)

// printedSetting finds the value that a listing of settings gives the name at text[start:end].
func (s *scanner) printedSetting(start, end int) {
	name := s.text[start:end]
	if s.at(end) == '>' {
		s.element(name, end+1)
		return
	}
	if c := s.at(end); c > ' ' && strings.IndexByte(`:='"\,`, c) < 0 || !SensitiveName(name) || strings.EqualFold(name, "pw") {
		return
	}
	before, whole := s.lineBefore(start)
	if at := toValueField.FindStringSubmatchIndex(s.text[end:min(end+longestName, len(s.text))]); at != nil && nameField.MatchString(before) {
		first := s.skipBlanks(end + at[1])
		v, quoted := s.quotedValue(first)
		if !quoted {
			v = value{start: first, end: first + len(strings.TrimRight(s.restOfLine(first, ""), " ,}])"))}
		}
		s.addSetting(name, v.start, v.end)
		return
	}
	operator := s.skipBlanks(end)
	first := operator
	if c := s.at(first); c == ':' || c == '=' {
		first++
	} else if strings.HasPrefix(s.text[first:], "-> ") {
		first += len("->")
	}
	bare, spaced := first == operator, s.at(first) == ' ' || s.at(first) == '\t'
	if first = s.skipBlanks(first); first == end || s.at(operator) == ':' && !spaced || operator == end && s.at(operator) == '=' && spaced {
		return
	}
	line := strings.TrimRight(s.restOfLine(first, before), " \t")
	if line == "" || strings.IndexByte(`'"\=([{<`, line[0]) >= 0 || len(line) > 1 && isQuote(line[1]) {
		return
	}
	word := line[:strings.IndexAny(line+" ", " \t")]
	alone := word == line || strings.HasPrefix(strings.TrimSpace(line[len(word):]), "#")
	leads := lineStart.MatchString(before) && (whole || strings.Contains(before, `\n`)) || isQuote(s.at(start-1))
	_, last := lastWord(name)
	switch tight := first == end+1 && !bare; {
	case last == "cookie" && s.at(end) == ':':
		if strings.Contains(word, "=") {
			s.addSetting(name, first, first+len(line))
		}
	case bare && name == "password" && strings.Contains(before, "login ") && containsAny(before, "machine ", "default "): // .netrc
		s.addSetting(name, first, first+len(word))
	case bare && (!leads || !alone), strings.IndexByte("?&;", s.at(start-1)) >= 0:
	case tight && leads && name == strings.ToUpper(name) && !strings.HasSuffix(line, ",") && !strings.ContainsAny(word, "(["): // NAME=value
		if !strings.Contains(line[len(word):], "=") && !alone && !prose.MatchString(line) {
			word = line
		}
		s.addSetting(name, first, first+len(word))
	case leads && !alone && s.at(end) == ':' && meaningOf(name) == aPassword && !prose.MatchString(line) && (!aboutIt.MatchString(word) || strings.Count(line, " ") > 1):
		s.addSetting(name, first, first+len(line))
	default:
		if !leads || !alone || strings.HasSuffix(word, ",") || strings.HasSuffix(word, ")") {
			word = strings.TrimRight(word, ",;)}]:")
		}
		if isBareCredential(name, word, leads && alone) {
			s.addSetting(name, first, first+len(word))
		}
	}
}

// element finds the text from first on, if it is that of an XML element which has a credential's name.
func (s *scanner) element(name string, first int) {
	if !SensitiveName(name) {
		return
	}
	text, rest, _ := strings.Cut(s.restOfLine(first, ""), "<")
	if strings.HasPrefix(rest, "/"+name+">") && (!mayBeLanguage(name) || looksRandom(text)) {
		s.addSetting(name, first, first+len(text))
	}
}

// restOfLine ends at a line break, also an escaped one, or where the string that is open in before ends.
func (s *scanner) restOfLine(i int, before string) string {
	line := s.text[i:min(i+longestCredential, len(s.text))]
	for end := range len(line) {
		c := line[end]
		if c == '\n' || c == '\r' || c == '\\' && (s.at(i+end+1) == 'n' || s.at(i+end+1) == 'r') ||
			isQuote(c) && end > 0 && strings.Count(before, line[end:end+1])%2 == 1 {
			return line[:end]
		}
	}
	return line
}

func (s *scanner) addSetting(name string, start, end int) {
	if value := s.text[start:end]; value != "" && !isConstant(value) && !isReference(value) && !isHarmless(name, value) || len(value) >= 6 && strings.Trim(value, "0123456789") == "" {
		s.add(start, end, kinds[meaningOf(name)], false)
	}
}

// isBareCredential tells a value from code and prose. A plain word counts only on a line that has nothing else.
func isBareCredential(name, word string, ownLine bool) bool {
	const shortest = 6
	if len(word) < shortest || strings.ContainsAny(word, `([{'"`) || identifierPath.MatchString(word) || aboutIt.MatchString(word) || isStockPassword(word) {
		return false
	}
	if mayBeLanguage(name) {
		return strings.ContainsAny(word, "0123456789") && !isConstant(word)
	}
	return ownLine || strings.ContainsAny(word, "0123456789!@#$%^&*")
}
