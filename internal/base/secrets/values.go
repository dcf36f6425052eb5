package secrets

import (
	"slices"
	"strings"
)

// class is a set of bytes.
type class uint8

const (
	alphanumeric class = iota
	urlSafe            // with - and _
	dotted             // with . too
	base64             // the standard alphabet, without padding
	bearer             // what a token in a header or a URL is made of
	unquoted           // what a value without quotes may hold
	blank
)

// classMembers is has as a table, for runs as long as an encoded image.
var classMembers = func() (members [blank + 1][256]bool) {
	for k := range members {
		for c := range members[k] {
			members[k][c] = class(k).has(byte(c))
		}
	}
	return members
}()

func (k class) has(c byte) bool {
	switch {
	case k == blank:
		return c == ' ' || c == '\t'
	case isLower(c|0x20) || isDigit(c):
		return true
	}
	switch k {
	case urlSafe:
		return c == '-' || c == '_'
	case dotted:
		return c == '-' || c == '_' || c == '.'
	case base64:
		return c == '+' || c == '/'
	case bearer:
		return strings.IndexByte("-_.~+/=%", c) >= 0
	case unquoted:
		return c > ' ' && strings.IndexByte("\"'`,;&|<>()[]{}\\", c) < 0
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isQuote(c byte) bool { return c == '"' || c == '\'' }

func lower(c byte) byte {
	if isUpper(c) {
		return c | 0x20
	}
	return c
}

// sample is as much of a value as is needed to judge it.
func sample(value string) string { return value[:min(len(value), 96)] }

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// looksRandom tells generated text from words and numbers, by how often it changes between kinds of character.
func looksRandom(value string) bool {
	value = sample(value)
	changes, run, longest := 0, 0, 0
	for i := range len(value) {
		c := value[i]
		if !alphanumeric.has(c) {
			run = 0
			continue
		}
		if run++; run > 1 && (isDigit(c) != isDigit(value[i-1]) || isUpper(c) && isLower(value[i-1])) {
			changes++
		}
		longest = max(longest, run)
	}
	return longest >= 8 && changes >= 3 && (changes*7 >= len(value) || strings.ContainsAny(value, "0123456789") && changes*12 >= len(value))
}

// isReference reports whether a value stands for one that is kept elsewhere, or has been hidden already.
func isReference(value string) bool {
	value = sample(value)
	if strings.Trim(value, "*.•·…xX#-_? ") == "" || strings.HasPrefix(value, Redacted) {
		return true
	}
	first, last := value[0], value[len(value)-1]
	switch {
	case first == '<' && last == '>', first == '[' && last == ']', first == '{' && last == '}', first == '%' && last == '%':
		return true
	case first == '$':
		name := value[1:]
		return name == "" || !strings.ContainsAny(name, "0123456789!@#%^&*") || name == strings.ToUpper(name) && isUpper(name[0]) || name[0] == '{' || name[0] == '('
	}
	return value == "%s" || strings.HasPrefix(value, "%(") || containsAny(value, "{{", "${", "{}")
}

// isPlaceholder reports whether a value shows where a credential would go. Its words are long
// enough to be unlikely in a real one.
func isPlaceholder(value string) bool {
	if isReference(value) {
		return true
	}
	value = strings.ToLower(sample(value))
	return containsAny(value, "your", "xxxx", "****", "...", "…", "example", "placeholder", "changeme", "change_me", "change-me",
		"replace", "insert", "paste", "redacted", "removed", "hidden", "dummy", "sample", "_here", "-here", "goeshere", "fake_", "fake-",
		"abcdefg", "1234567890", "0123456789", "00000000", "aaaaaaaa")
}

// isStockPassword reports whether a password is one that documentation and defaults use, or the name of one.
func isStockPassword(value string) bool {
	value = strings.ToLower(sample(value))
	if containsAny(value, "password", "passwd", "passphrase", "secret", "token", "apikey", "api_key", "api-key") && !strings.ContainsAny(value, "0123456789") {
		return true
	}
	switch strings.TrimPrefix(strings.TrimPrefix(value, "my"), "_") {
	case "pass", "pwd", "none", "null", "true", "false", "test", "todo", "empty", "user", "username", "root", "admin", "guest", "string",
		"postgres", "sql", "neo4j", "tiger", "default", "required", "optional", "unknown", "text", "foobar", "x-oauth-basic":
		return true
	}
	return false
}

// isLocation reports whether a value says where a credential is.
func isLocation(value string) bool {
	value = sample(value)
	if strings.Contains(value, "://") || strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "../") ||
		strings.HasPrefix(value, "arn:") || strings.HasPrefix(value, "projects/") || strings.Contains(value, `:\`) {
		return true
	}
	if dot := strings.LastIndexByte(value, '.'); dot > 0 {
		switch value[dot+1:] {
		case "json", "txt", "pem", "key", "env", "yaml", "yml", "p12", "cfg", "ini", "pickle", "pkl", "csv", "py":
			return true
		}
	}
	folder, _, _ := strings.Cut(strings.TrimPrefix(value, "/"), "/")
	return strings.HasPrefix(value, "/") && (folder == "Users" || !strings.ContainsAny(folder, "0123456789") && folder == strings.ToLower(folder))
}

func isSurelyKey(value string) bool {
	return len(value) >= 12 && looksRandom(value) && !strings.ContainsAny(sample(value), " \t{<") && !isPlaceholder(value) && !isLocation(value)
}

func isSurelyPassword(value string) bool {
	head := sample(value)
	isVariableName := strings.Contains(head, "_") && strings.Trim(head, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	isHash := strings.HasPrefix(head, "sha1:") || strings.HasPrefix(head, "argon2:") || strings.HasPrefix(head, "$2") && len(head) == 60
	return len(value) >= 4 && !strings.ContainsAny(head, " \t") && !isVariableName && !isHash &&
		!isPlaceholder(value) && !isStockPassword(value) && !isLocation(value)
}
