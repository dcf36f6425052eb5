package secrets

import (
	"hash/maphash"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// anchorBytes is the shortest value that is looked for, and how much of one a cut must leave.
	anchorBytes = 6
	// A shorter value of letters alone is likely to be a word of other text too.
	shortestWord = 8
	mostKnown    = 20_000
)

// MayHoldKnown reports whether a text is long enough for any Known to find something in it.
func MayHoldKnown(text string) bool { return len(text) >= anchorBytes }

// Known finds credentials by their value, of which it keeps only lengths and hashes under a seed of
// this process. The zero value and nil know none. It is safe for concurrent use.
type Known struct {
	mu      sync.RWMutex
	starts  [256]bool
	digests map[uint64][]digest // by the hash of their first bytes
	count   int
}

type digest struct {
	length int
	hash   uint64
}

var knownSeed = maphash.MakeSeed()

// Learn takes a value and the names that lead to it, outermost first. It ignores what they do not
// mark as a credential, and what is too common to be hidden everywhere.
func (k *Known) Learn(path []string, value string) {
	name, value := Strongest(path...), strings.TrimSpace(value)
	switch {
	case len(value) < anchorBytes || len(value) > longestCredential || meaningOf(name) == ordinary:
		return
	case meaningOf(name) == someKey && (!isSurelyKey(value) || len(value) < 20 || name != strings.ToUpper(name)):
		return
	case mayBeLanguage(name) && !looksRandom(value), isHarmless(name, value), isReference(value), isStockPassword(value), describesAccount(path[len(path)-1]):
		return
	case strings.Contains(value, "://"), len(value) < shortestWord && (isConstant(value) || languageToken.MatchString(value)):
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	quoted := strconv.Quote(value)
	escaped := quoted[1 : len(quoted)-1]
	python := strings.ReplaceAll(escaped, `\"`, `"`)
	for _, form := range [...]string{value, escaped, python, strings.ReplaceAll(python, "'", `\'`), url.QueryEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20")} {
		anchor, d := maphash.String(knownSeed, form[:anchorBytes]), digest{len(form), maphash.String(knownSeed, form)}
		if k.digests == nil || k.count == mostKnown {
			k.digests, k.count = map[uint64][]digest{}, 0
		}
		if !slices.Contains(k.digests[anchor], d) {
			k.digests[anchor], k.starts[form[0]] = append(k.digests[anchor], d), true
			k.count++
		}
	}
}

// describesAccount reports whether a field beside a credential says whose it is, or what for.
func describesAccount(label string) bool {
	switch _, word := lastWord(label); word {
	case "user", "username", "login", "name", "id", "email", "account", "host", "hostname", "server", "port", "db", "dbname", "database", "schema", "warehouse", "role",
		"region", "project", "bucket", "type", "method", "driver", "scope", "scopes", "domain", "path", "file", "url", "uri", "endpoint", "version", "expiry", "expires":
		return true
	}
	return false
}

// Redact hides the values that were learnt, and the start of one that runs into "...".
func (k *Known) Redact(text string) string {
	return Replace(text, k.Find(text))
}

// RedactWithin redacts a stretch of a longer text, by pattern and name as well as by value.
func (k *Known) RedactWithin(before, stretch, after string) string {
	text := before + stretch + after
	return Replace(stretch, within(joined(findCut(text), k.Find(text)), len(before), len(stretch)))
}

// Find returns what Redact replaces, in order and without overlaps.
func (k *Known) Find(text string) (found []Match) {
	if k == nil {
		return nil
	}
	k.mu.RLock()
	defer k.mu.RUnlock()
	for i := 0; k.count > 0 && i+anchorBytes <= len(text); i++ {
		if !k.starts[text[i]] {
			continue
		}
		for _, d := range k.digests[maphash.String(knownSeed, text[i:i+anchorBytes])] {
			part := text[i:min(i+d.length, len(text))]
			if len(part) == d.length && maphash.String(knownSeed, part) == d.hash {
				found = appendMatch(found, Match{Start: i, End: i + d.length})
			} else if cut := strings.Index(text[i:min(i+d.length+len(".."), len(text))], "..."); cut >= anchorBytes && !strings.ContainsAny(part[:cut], "\n'\"") {
				found = appendMatch(found, Match{Start: i, End: i + cut})
			}
		}
	}
	return found
}
