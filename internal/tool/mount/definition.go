package mount

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// A shorter value, such as 1 or debug, is also a word of other text. Under a credential's name less is enough.
const shortestHidden, shortestCredential = 8, 4

// definition is a mount's settings, with their variables expanded.
type definition struct {
	name     string
	endpoint settings.Endpoint
	problem  error  // why the endpoint is not whole
	digest   string // of all of it
}

func define(named settings.Mount) definition {
	endpoint, problem := named.Endpoint()
	return definition{named.Name, endpoint, problem, digestOf(named.Name, endpoint, problem == nil)}
}

func digestOf(parts ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(tool.JSON(parts))))
}

// hider hides the values of a mount's env and headers, whatever security.redact says.
type hider struct{ *strings.Replacer }

func hiderOf(endpoint settings.Endpoint) hider {
	var forms []string
	add := func(name, value string) {
		if value = strings.TrimSpace(value); len(value) >= shortestHidden || len(value) >= shortestCredential && secrets.SensitiveName(name) {
			quoted := tool.JSON(value)
			forms = append(forms, value, quoted[1:len(quoted)-1], url.QueryEscape(value))
		}
	}
	addURL := func(text string) {
		if address, err := url.Parse(text); err == nil {
			password, _ := address.User.Password()
			add("password", password)
			for name, values := range address.Query() {
				add(name, values[0])
			}
		}
	}
	addURL(endpoint.URL)
	for _, values := range []map[string]string{endpoint.Env, endpoint.Headers, endpoint.Expanded} {
		for name, value := range values {
			add(name, value)
			addURL(value)
			for line := range strings.Lines(value) {
				add(name, line)
			}
		}
	}
	for name, value := range endpoint.Headers {
		_, afterScheme, _ := strings.Cut(value, " ")
		if strings.HasSuffix(strings.ToLower(name), "authorization") {
			name = "token"
		}
		add(name, afterScheme)
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // or a value's start would win over all of it
	var pairs []string
	for _, form := range forms {
		pairs = append(pairs, form, secrets.Redacted)
	}
	return hider{strings.NewReplacer(pairs...)}
}

// text hides before and after cleaning, which can both split and join a value.
func (h hider) text(text string) string {
	return h.Replace(termtext.Clean(h.Replace(text)))
}

// line is for a message, which also reaches the user's terminal and the host's log.
func (h hider) line(text string) string {
	return termtext.Line(secrets.RedactCut(h.text(text)), 400)
}
