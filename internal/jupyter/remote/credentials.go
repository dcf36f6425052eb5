package remote

import (
	"cmp"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

const maxTokenBytes = 16 << 10

// Credentials is all that a token and a CA file may come from, besides the URL and the environment.
type Credentials struct {
	Token     Token // from --token-file
	CAFile    string
	Servers   []settings.Server
	Connected []Stored
}

// ReadToken reads a token that stands alone in a file.
func ReadToken(r io.Reader) (Token, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxTokenBytes+1))
	if err != nil {
		return "", fault.New(fault.InvalidInput, "The token cannot be read: %v. Check --token-file.", err)
	}
	token := Token(strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff")))
	if token == "" || len(data) > maxTokenBytes || !fitsHeader(token) {
		return "", fault.New(fault.InvalidInput, "--token-file must hold the token and nothing else, on one line.")
	}
	return token, nil
}

func fitsHeader(t Token) bool {
	return !strings.ContainsFunc(string(t), func(r rune) bool { return r < ' ' || r == 0x7f })
}

// ways returns the ways to try a place, in order. A token that was given outright is the only one tried.
func (c Credentials) ways(p place, inURL Token) ([]Access, error) {
	caFile, given := c.CAFile, cmp.Or(c.Token, inURL)
	var tokens []Token
	var unset error
	for _, server := range c.Servers {
		location, known := locationOf(server)
		if !known || !p.isCoveredBy(location.places[0].base) {
			continue
		}
		configuredCA, err := server.CAFile()
		if caFile = cmp.Or(caFile, configuredCA); caFile == "" && err != nil {
			return nil, fault.Of(err, fault.InvalidInput)
		}
		token, err := server.Token()
		tokens, unset = append(tokens, Token(token), location.token), cmp.Or(unset, err)
	}
	for _, stored := range c.Connected { // a browser drops the token from its address bar
		if stored.URL == p.base || p.hub && p.isCoveredBy(stored.URL) {
			tokens, caFile = append(tokens, stored.Token), cmp.Or(caFile, stored.CAFile)
		}
	}
	if tokens = append(tokens, environmentTokens(p)...); given != "" {
		tokens = []Token{given}
	}
	var ways []Access
	for _, token := range tokens {
		if !fitsHeader(token) {
			return nil, fault.New(fault.InvalidInput, "The token holds a line break or another control character. Copy it again.")
		}
		if access := (Access{URL: p.base, Token: token, CAFile: caFile}); token != "" && !slices.Contains(ways, access) {
			ways = append(ways, access)
		}
	}
	switch {
	case len(ways) > 0:
		return ways, nil
	case unset != nil:
		return nil, fault.Of(unset, fault.InvalidInput)
	}
	return []Access{{URL: p.base, CAFile: caFile}}, nil
}

func locationOf(server settings.Server) (Location, bool) {
	text, err := server.URL()
	if err != nil {
		return Location{}, false
	}
	location, err := ParseLocation(text)
	return location, err == nil
}

// isCoveredBy reports whether a token for base may go to the place. A Hub may see those of its servers.
func (p place) isCoveredBy(base string) bool {
	return isUnder(p.base, base) || p.hub && isUnder(base, p.base+"/user")
}

// environmentTokens holds back a token from any server but the one that it is for, or one on loopback:
// the variables are set for every command, and a pasted URL may be anyone's.
func environmentTokens(p place) (tokens []Token) {
	u, err := url.Parse(p.base)
	if err != nil {
		return nil
	}
	isAt := func(address string) bool {
		location, err := ParseLocation(address)
		return err == nil && p.isCoveredBy(location.places[0].base)
	}
	// Inside a Hub, the variables name the user's own server, and its neighbours on loopback are other people's.
	prefix := os.Getenv("JUPYTERHUB_SERVICE_PREFIX")
	onLocalHub := isLoopback(u) && (p.hub || strings.Contains(u.Path, "/user/")) && isAt(server.OriginOf(u)+prefix)
	if onLocalHub || isAt(os.Getenv("JUPYTERHUB_PUBLIC_URL")) || isAt(os.Getenv("JUPYTERHUB_SERVICE_URL")) {
		tokens = append(tokens, Token(os.Getenv("JUPYTERHUB_API_TOKEN")))
	}
	if isLoopback(u) || isAt(os.Getenv("JUPYTER_SERVER_URL")) {
		tokens = append(tokens, Token(os.Getenv("JUPYTER_TOKEN")))
	}
	return tokens
}

// Configured returns the servers of the settings that name stands for: by host, or by URL without its scheme.
// For an empty name it returns all.
func (c Credentials) Configured(name string) (locations []Location) {
	name = strings.TrimSuffix(name, "/")
	for _, server := range c.Servers {
		location, known := locationOf(server)
		if !known {
			continue
		}
		u, err := url.Parse(location.places[0].base)
		if err == nil && (name == "" || strings.EqualFold(name, u.Hostname()) || isUnder(u.Host+u.Path, name)) {
			locations = append(locations, location)
		}
	}
	return locations
}
