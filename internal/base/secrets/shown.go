package secrets

import (
	"regexp"
	"strings"
)

var (
	printCall     = regexp.MustCompile(`(?:\b(?:p?print|display|echo|printenv|stdout\.write)\b|(?:^|[^\w.])(?:cat|message|writeLines|dput)\()(.*)`)
	bareValue     = regexp.MustCompile(`^(?:%env \w+|(?:(?:str|repr|os\.getenv|getenv)\()?[\w.]+(?:\[[^\]]*\]\]?|[.$@]\w+|\((?:['"][^)]*)?\)|, *\w+)*\)?|f['"].*['"])\s*(?:#.*)?$`)
	namedInQuotes = regexp.MustCompile(`(?:\[|\bget(?:env)?\()\s*['"]([^'"]+)['"]|\{([\w.]+)|\$(\w+)`)
	notShown      = regexp.MustCompile(`'[^']*'|"[^"]*"|#.*|\w+=[\w.]+`)
	libraryCall   = regexp.MustCompile(`\b(?:auth|creds|cookies)\.`) // only a part is shown, which has its own name
	printedWord   = regexp.MustCompile(`\S+`)
)

// Shown returns the name of a credential that code prints, and of one that is its last line's value; or "".
func Shown(code string) (printed, result string) {
	if !hasTrigger(code) {
		return "", ""
	}
	last := ""
	for line := range strings.Lines(code) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		last = line
		if !hasTrigger(line) {
			continue
		}
		if call := printCall.FindStringSubmatch(line); call != nil {
			if name := sensitiveIn(call[1]); name != "" && (printed == "" || mayBeLanguage(printed)) {
				printed = name
			}
		}
	}
	if last = strings.TrimSpace(last[strings.LastIndexByte(last, ';')+1:]); bareValue.MatchString(last) {
		result = sensitiveIn(last)
	}
	return printed, result
}

func sensitiveIn(expression string) string {
	expression = libraryCall.ReplaceAllString(expression, "")
	names := notShown.ReplaceAllString(expression, " ")
	for _, groups := range namedInQuotes.FindAllStringSubmatch(expression, -1) {
		names += " " + strings.Join(groups[1:], "")
	}
	if name := NameIn(names); SensitiveName(name) {
		return name
	}
	return ""
}

// RedactPrinted redacts the output of code that prints the credential of this name. Any word may be
// the one, so only numbers and the words of the code itself, which is redacted already, stay.
func RedactPrinted(name, code, output string) string {
	const punctuation = `'"()[]{},:=`
	labels := map[string]bool{}
	for _, label := range strings.FieldsFunc(code, func(r rune) bool { return r <= ' ' || strings.ContainsRune(punctuation, r) }) {
		labels[label] = true
	}
	var found []Match
	next := 0
	for line := range strings.Lines(output) {
		offset, joined := next, false
		if next += len(line); cutLine.MatchString(line) {
			continue
		}
		for _, at := range printedWord.FindAllStringIndex(line, -1) {
			bare := strings.Trim(line[at[0]:at[1]], punctuation)
			switch {
			case labels[bare] || isConstant(bare) || isHarmless(name, bare):
				joined = false
			case joined:
				found[len(found)-1].End = offset + at[1]
			default:
				found, joined = append(found, Match{Start: offset + at[0], End: offset + at[1]}), true
			}
		}
	}
	return Replace(output, found)
}
