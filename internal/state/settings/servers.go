package settings

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Server is a Jupyter server that the user has named. Its ${VARIABLES} are expanded only on use,
// since a host may start kerneltap without them, and then needs none.
type Server struct {
	url, token, caFile *value // the last two may be nil
}

// URL returns the server's address as it was written, which may hold a token.
func (s Server) URL() (string, error) {
	return s.url.expand(s.url.node.Value)
}

// Token returns "" if none is set.
func (s Server) Token() (string, error) {
	if s.token == nil {
		return "", nil
	}
	token, err := s.token.expand(s.token.node.Value)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(token), nil
}

// CAFile returns an absolute path, or "" if none is set. A relative one starts at the settings file.
func (s Server) CAFile() (string, error) {
	if s.caFile == nil {
		return "", nil
	}
	path, err := s.caFile.expandedPath()
	if err != nil {
		return "", err
	}
	return joinRelative(filepath.Dir(s.caFile.path), path), nil
}

// setServers quotes no value in an error, as any may hold a token.
func (l *loader) setServers(v value) error {
	if !v.trusted { // whatever shape a cloned repository gives the key
		l.ignore(v, "only your own settings can name servers")
		return nil
	}
	items, err := v.list("")
	if err != nil {
		return v.errorf("%s must be a list such as [{url: 'https://hub.example.org/user/ana', token: '${HUB_TOKEN}'}]", v.name)
	}
	for _, item := range items {
		var server Server
		switch {
		case item.node.Kind == yaml.ScalarNode:
			err = keepText(&server.url)(l, item)
		case slices.ContainsFunc(slices.Collect(slices.Chunk(item.node.Content, 2)), hasOddKey):
			err = item.errorf("%s must hold only url, token and caFile, each with a colon and a space after it", item.name)
		default:
			err = keys{"url": keepText(&server.url), "token": keepText(&server.token), "caFile": keepText(&server.caFile)}.apply(l, item)
		}
		if err != nil {
			return err
		}
		if server.url == nil || !isWebAddress(server.url.node.Value) {
			return item.errorf("%s needs a url that starts with https:// or http://", item.name)
		}
		l.Servers = append(l.Servers, server)
	}
	return nil
}

// hasOddKey finds a key that may be a token, as in {token:abc}.
func hasOddKey(pair []*yaml.Node) bool {
	const longestMisspelling = 12
	return len(pair[0].Value) > longestMisspelling || strings.ContainsAny(pair[0].Value, ":= ")
}

func keepText(into **value) func(*loader, value) error {
	return func(_ *loader, v value) error {
		*into = &v
		_, err := v.text("some text")
		return err
	}
}

func isWebAddress(text string) bool {
	text = strings.ToLower(text)
	return strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "${")
}
