package secrets

import "strings"

// meaning is what a name says of its value.
type meaning uint8

const (
	ordinary meaning = iota
	someKey          // a key, but perhaps of a dictionary or a cache
	aKey
	aToken
	aSecret
	aPassword
)

const longestName = 96

// SensitiveName reports whether a variable, key or setting of this name holds a credential.
func SensitiveName(name string) bool {
	return meaningOf(name) > someKey
}

// lastWord splits a name before its last word, which it returns in lower case.
// Words end at punctuation, digits and a change of case.
func lastWord(name string) (rest, word string) {
	end := len(name)
	for end > 0 && !isLower(name[end-1]|0x20) {
		end--
	}
	start := end
	for start > 0 && isLower(name[start-1]) {
		start--
	}
	if start == end {
		for start > 0 && isUpper(name[start-1]) {
			start--
		}
	} else if start > 0 && isUpper(name[start-1]) {
		start--
	}
	return name[:start], strings.ToLower(name[start:end])
}

// meaningOf goes by the last word, as token_count holds no token.
func meaningOf(name string) meaning {
	name = name[max(0, len(name)-longestName):]
	rest, word := lastWord(name)
	switch word {
	case "value", "str", "string", "prod", "dev", "test", "old", "new", "v", "b":
		rest, word = lastWord(rest)
	}
	_, before := lastWord(rest)
	switch before {
	case "is", "has", "use", "show", "hide", "ask", "need", "needs", "require", "no", "num", "n", "max", "min", "per", "public", "publishable", "hashed":
		return ordinary
	}
	ends := func(suffix string) bool { return strings.HasSuffix(word, suffix) }
	switch {
	case ends("password"), ends("passwd"), ends("passphrase"), word == "pwd", word == "pw" && before == "":
		return aPassword
	case word == "pass" || word == "pw":
		switch before {
		case "db", "database", "user", "admin", "root", "smtp", "mail", "email", "ftp", "ssh", "sql", "mysql", "pg", "postgres", "redis", "mongo", "proxy", "login":
			return aPassword
		}
	case isLooseWord(word) && strings.HasSuffix(rest, "-") && name == strings.ToLower(name) && before != "set": // a package: google-auth
	case ends("secret"), word == "credential", word == "credentials", isLooseWord(word):
		return aSecret
	case word == "pat": // a personal access token, or else a pattern
		if isIssuer(before) || name == "PAT" {
			return aToken
		}
	case word == "apikeys", word == "keys" && (before == "api" || before == "secret" || before == "access" || before == "private"):
		return aKey
	case word == "tokens" && (before == "api" || before == "access" || before == "auth" || before == "oauth" || before == "refresh" || before == "bearer"):
		return aToken
	case ends("apikey"), ends("accesskey"), ends("secretkey"), ends("privatekey"), word == "appkey":
		return aKey
	case word == "authtoken", word == "accesstoken", word == "apitoken":
		return aToken
	case word == "token" && (strings.HasSuffix(rest, "2") || strings.HasSuffix(rest, "2_")) && before != "oauth": // id2token
	case word == "token":
		return meaningOfToken(before)
	case word == "key":
		return meaningOfKey(before)
	}
	return ordinary
}

// isLooseWord reports whether a word names something that holds credentials among other things.
func isLooseWord(word string) bool {
	switch word {
	case "secrets", "passwords", "passwds", "pwds", "passphrases", "cred", "creds", "auth", "cookie", "cookies":
		return true
	}
	return false
}

// isIssuer reports whether a word before "token" or "pat" says who issues it, or what it lets in.
func isIssuer(word string) bool {
	switch word {
	case "github", "gh", "gitlab", "gl", "git", "azure", "ado", "devops", "databricks", "jira", "confluence", "bitbucket", "airtable", "tableau", "snowflake",
		"hf", "huggingface", "hub", "slack", "telegram", "discord", "bot", "aws", "vault", "jupyter", "ngrok", "openai", "mapbox",
		"api", "access", "auth", "oauth", "bearer", "refresh", "id", "session", "secret", "security", "private", "personal", "jwt", "csrf", "xsrf", "sas",
		"app", "client", "admin", "user", "login", "service":
		return true
	}
	return false
}

// mayBeLanguage reports whether a name is that of a token, with nothing to say that it is a credential.
func mayBeLanguage(name string) bool {
	rest, word := lastWord(name)
	if word == "str" || word == "string" || word == "value" || word == "new" || word == "old" {
		rest, word = lastWord(rest)
	}
	_, before := lastWord(rest)
	return word == "token" && !isIssuer(before)
}

func meaningOfToken(before string) meaning {
	switch before {
	case "pad", "padding", "eos", "bos", "unk", "unknown", "sep", "cls", "mask", "masked", "oov", "sos", "eot", "eod", "special", "start", "end", "stop",
		"next", "prev", "previous", "first", "last", "current", "cur", "page", "pagination", "continuation", "sync", "cancel", "cancellation",
		"word", "sub", "input", "output", "target", "source", "src", "tgt", "predicted", "pred", "sampled", "image", "class", "to", "each", "null", "blank":
		return ordinary
	}
	return aToken
}

func meaningOfKey(before string) meaning {
	switch before {
	case "api", "secret", "access", "private", "account", "subscription", "license", "licence", "auth", "app", "application", "consumer", "client",
		"encryption", "signing", "master", "admin", "service", "storage", "developer", "sas", "ai", "openai", "anthropic", "claude", "gemini",
		"google", "azure", "aws", "cohere", "groq", "mistral", "pinecone", "kaggle", "wandb", "hf", "stripe", "fernet":
		return aKey
	case "primary", "foreign", "sort", "partition", "cache", "hash", "row", "group", "object", "resource", "site", "idempotency", "gpg", "s":
		return ordinary
	}
	return someKey
}
