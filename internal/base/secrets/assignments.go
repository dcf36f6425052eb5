package secrets

import "strings"

var kinds = [...]string{someKey: "API key", aKey: "API key", aToken: "access token", aSecret: "secret", aPassword: "password"}

const curveKeyLength = 40

func nameDetectors() []detector {
	var list []detector
	for _, part := range [...]string{"key", "token", "secret", "pass", "pwd", "_pw", "pw ", "pw=", "pw:", "pw'", `pw"`, "cred", "auth", "cookie", "_pat", "pat=", "pat:"} {
		list = append(list, detector{part, (*scanner).assignment})
	}
	return list
}

// value is the place of what a name is given.
type value struct {
	start, end int
	literal    bool // it cannot be a variable or an expression
}

// assignment finds a value by the name that is around at.
func (s *scanner) assignment(at int) {
	if at < s.nameEnd {
		return
	}
	start, end := at, s.run(at, urlSafe)
	for start > s.nameEnd && at-start < longestName && urlSafe.has(s.text[start-1]) {
		start--
	}
	if s.at(start-1) == '\\' {
		start = min(start+1, at)
	}
	// Hadoop puts an account's host after the name: fs.azure.account.key.NAME.blob.core.windows.net.
	name, azure := s.text[start:end], s.at(end) == '.' && strings.HasSuffix(s.text[:end], "azure.account.key")
	if azure {
		end = s.run(end, dotted)
	}
	s.nameEnd = end
	if s.doubtful {
		s.printedSetting(start, end)
	}
	v, ok := s.assignedValue(start, end)
	if !ok || v.start == v.end {
		return
	}
	if s.at(start-1) == '.' && strings.EqualFold(name, "key") {
		name = s.text[max(0, start-16):min(end, start+len("key"))]
	}
	if m := meaningOf(name); m != ordinary {
		s.judge(start, name, m, v)
	}
}

func (s *scanner) judge(at int, name string, m meaning, v value) {
	text, kind := s.text[v.start:v.end], kinds[m]
	// %connect_info prints this one. Z85 has ${ and {} in it, which would pass for a template.
	if name == "curve_secretkey" && v.literal {
		s.add(v.start, v.end, kinds[aSecret], len(text) == curveKeyLength)
		return
	}
	if !v.literal && m != someKey && isCode(text) { // the commonest case, so it comes before the costly tests
		return
	}
	if isReference(text) || isLocation(text) && (m != aPassword || strings.EqualFold(name, "pwd")) {
		return
	}
	if isQuote(s.at(v.start-1)) && isWordToken(name, text) || isAuthMethod(name, text) {
		return
	}
	_, word := lastWord(name)
	sure := isSurelyKey(text) && !isLooseWord(word)
	switch {
	case strings.EqualFold(name, "pw"): // also a petal's or a pulse's width, so only a string is redacted, and none reported
		if sure = false; !isQuote(s.at(v.start - 1)) {
			return
		}
	case m == someKey:
		if !sure || len(text) < 20 {
			return
		}
		if len(text) == 32 && s.near(at, "username") {
			kind = "Kaggle API key"
		} else if sure = len(name) > len("_KEY") && name == strings.ToUpper(name); !sure && s.at(at-1) != '?' && s.at(at-1) != '&' && !strings.ContainsAny(sample(text), "GHJKLMNPQRSTUVWXYZ") {
			return // most likely a hash
		}
	case !v.literal:
		sure = sure && len(text) >= 16
	case m == aPassword:
		sure = isSurelyPassword(text)
	case !sure && isPlaceholder(text) && !looksRandom(text):
		return
	}
	if name == "AccountKey" || name == "SharedAccessKey" {
		kind = "Azure key"
	}
	s.add(v.start, v.end, kind, sure && (s.at(at-1) != '&' || !s.inSignedURL(at)))
}

// isCode reports whether a word without quotes reads as a variable, an attribute or a small number.
func isCode(word string) bool {
	word = sample(word)
	if strings.Trim(word, "0123456789.-") == "" {
		return len(word) < 6
	}
	hasDigit := false
	for _, c := range []byte(word) {
		switch {
		case isLower(c | 0x20), c == '_', c == '.', c == '-', c == '$', c == ':', c == '=':
		case isDigit(c):
			hasDigit = true
		default:
			return false
		}
	}
	return !hasDigit || !looksRandom(word) && (strings.ContainsAny(word, "._$") || isStockPassword(strings.TrimRight(word, "0123456789")))
}

// assignedValue reads what follows the name at text[start:end], in the ways that code, shells,
// settings files, URLs and connection strings give a name a value.
func (s *scanner) assignedValue(start, end int) (value, bool) {
	i := end
	if s.at(i) == '\\' && isQuote(s.at(i+1)) {
		i++
	}
	quotedName := isQuote(s.at(i))
	if quotedName {
		for i++; s.at(i) == ']' && i < end+4; {
			i++
		}
	}
	operator := s.skipBlanks(i)
	rest := s.text[operator:]
	flag := strings.HasPrefix(s.text[start:], "--")
	switch {
	case strings.HasPrefix(rest, "::"), strings.HasPrefix(rest, "://"):
		return value{}, false
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "!="):
		v, ok := s.quotedValue(s.skipBlanks(operator + 2))
		return v, ok && looksRandom(s.text[v.start:v.end])
	case strings.HasPrefix(rest, "<-"), strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"):
		i = operator + 2
	case strings.HasPrefix(rest, "="):
		i = operator + 1
	case strings.HasPrefix(rest, ":"):
		i = s.afterAnnotation(operator + 1)
	case strings.HasPrefix(rest, ",") && quotedName && (flag || s.inSetter(start)):
		v, ok := s.quotedValue(s.skipSpace(operator + 1))
		return v, ok && s.at(v.start) != '-'
	case operator > end && !quotedName && (flag && s.at(operator) != '-' || strings.HasSuffix(s.text[:start], "%env ")):
		i = operator
	default:
		return value{}, false
	}
	first := s.skipBlanks(i)
	if s.at(first) == '(' && s.at(first-1) == ' ' { // a formatter has wrapped a long line
		return s.quotedValue(s.skipSpace(first + 1))
	}
	if v, ok := s.quotedValue(first); ok {
		return v, quotedName || !s.closesString(v.start-1)
	}
	v := value{start: first, end: s.run(first, unquoted)}
	tight := first == end+1 && s.at(end) == '='
	v.literal = flag || s.isSetting(start, v.end, tight)
	if v.literal && first > i && s.at(i-1) == '=' && operator == end {
		return v, false // NAME= is empty, and this is the next word
	}
	next := s.at(v.end)
	return v, next != '(' && next != '[' && next != '{' && !isQuote(s.at(first+1)) || v.literal && next != '{' && next != '('
}

func (s *scanner) skipSpace(i int) int {
	if i = s.skipBlanks(i); s.at(i) == '\r' {
		i++
	}
	if s.at(i) == '\n' {
		i++
	}
	return s.skipBlanks(i)
}

// afterAnnotation moves past the type in `name: type = value`, if there is one.
func (s *scanner) afterAnnotation(i int) int {
	for j := i; j < i+40; j++ {
		c := s.at(j)
		if c == '=' && s.at(j-1) == ' ' {
			return j + 1
		}
		if !dotted.has(c) && strings.IndexByte(" []|", c) < 0 {
			break
		}
	}
	return i
}

// inSetter reports whether the quoted name at i is the first argument of a call that takes its value next.
func (s *scanner) inSetter(i int) bool {
	for limit := i - longestName; i > limit && dotted.has(s.at(i-1)); {
		i--
	}
	if i < 2 {
		return false
	}
	before, _ := s.lineBefore(i - 1)
	if strings.TrimSpace(before) == "" {
		before = strings.TrimSpace(s.text[max(0, i-64) : i-1])
	}
	before, isCall := strings.CutSuffix(before, "(")
	rest, word := lastWord(before)
	switch word {
	case "set", "setdefault", "putenv", "setenv", "getenv", "option", "config", "property", "header":
		return isCall
	}
	return isCall && word == "get" && strings.HasSuffix(rest, "environ.")
}

// isSetting reports whether a name without quotes is in a shell line, a URL or a connection
// string, where the value needs none either.
func (s *scanner) isSetting(start, valueEnd int, tight bool) bool {
	before, whole := s.lineBefore(start)
	command := strings.TrimLeft(before, " \t!")
	if command == "%env " || command == "%set_env " {
		return true
	}
	if !tight {
		return false
	}
	if c := s.at(start - 1); c == '?' || c == '&' || c == ';' {
		return true
	}
	name, _, _ := strings.Cut(sample(s.text[start:]), "=")
	endsWord := s.at(valueEnd) <= ' '
	return strings.HasSuffix(before, "export ") || strings.HasSuffix(before, " -e ") || command == "ENV " ||
		endsWord && whole && command == "" && name == strings.ToUpper(name) ||
		(endsWord || isQuote(s.at(valueEnd))) && strings.HasSuffix(before, " ") && !strings.Contains(before, ",") && containsAny(before, "user=", "dbname=", "host=")
}

// closesString reports whether the quote at i ends a string, as in input("Password: ").
func (s *scanner) closesString(i int) bool {
	before, whole := s.lineBefore(i)
	return whole && s.at(i-1) != '\\' && s.at(i-1) != s.at(i) && strings.Count(before, s.text[i:i+1])%2 == 1 &&
		strings.IndexByte(" ),+.%;]}", s.at(i+1)) >= 0
}

// quotedValue reads the string that starts at i, whose quotes may be escaped. If it is not closed,
// it was cut short and runs to the end of its line.
func (s *scanner) quotedValue(i int) (value, bool) {
	template := s.at(i) == 'f'
	escaped := s.at(i) == '\\'
	if strings.IndexByte("rbuf\\", s.at(i)) >= 0 {
		i++
	}
	quote := s.at(i)
	if !isQuote(quote) {
		return value{}, false
	}
	if s.at(i+1) == quote && s.at(i+2) == quote {
		i += 2
	}
	v := value{start: i + 1, end: i + 1, literal: true}
	for ; v.end < len(s.text); v.end++ {
		c := s.text[v.end]
		if c == quote || c == '\n' || c == '\r' || c == '\\' && escaped && s.at(v.end+1) == quote {
			break
		}
		if c == '\\' && s.at(v.end+1) >= ' ' {
			v.end++
		}
	}
	return v, !template || !strings.Contains(s.text[v.start:v.end], "{")
}
