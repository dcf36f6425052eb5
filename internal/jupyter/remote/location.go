package remote

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/localhttp"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

// Each reading of a URL may cost a request.
const maxPlaces = 5

// Location is a URL as a user pastes it.
type Location struct {
	token Token
	// places are its possible readings, likeliest first: a base path may itself hold "lab" or "tree".
	places []place
}

// place is a server, and what a URL names on it.
type place struct {
	base string
	// hub says that base is a Hub's, and that the server is that of the token's owner.
	hub      bool
	path     string // a file or folder, as the API spells it
	kernelID string
}

var (
	withoutScheme = regexp.MustCompile(`^(\[[0-9a-fA-F:]+\]|[\w.-]+):\d+([/?#]|$)`)
	hostName      = regexp.MustCompile(`^[\pL\pN._:-]+$`)
	tokenInURL    = regexp.MustCompile(`([?&]token\\*=)[^\s&"']+`)
	// A shell adds these when a URL is pasted, and they survive inside quotes.
	shellEscapes = strings.NewReplacer(`\?`, "?", `\=`, "=", `\&`, "&", `\#`, "#")
	schemes      = map[string]string{"http": "http", "https": "https", "ws": "http", "wss": "https"}
)

// IsURL tells a URL from a notebook, id or file. Whatever may hold a token counts, so that no error repeats it.
func IsURL(text string) bool {
	text = shellEscapes.Replace(strings.TrimSpace(text))
	return strings.Contains(text, "://") || strings.Contains(text, "token=") || withoutScheme.MatchString(text)
}

// HideTokens is for an error that may quote a URL which was pasted in the wrong place.
func HideTokens(text string) string {
	return tokenInURL.ReplaceAllString(text, "${1}"+Token("").String())
}

// ParseLocation never quotes text in an error.
func ParseLocation(text string) (Location, error) {
	text, _, _ = strings.Cut(text, " :: ") // `jupyter server list` adds the server's folder
	text = shellEscapes.Replace(strings.Trim(text, " \t\r\n<>"))
	start, _, _ := strings.Cut(text, "?")
	bare := !strings.Contains(start, "://")
	if bare {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || schemes[u.Scheme] == "" || !hostName.MatchString(u.Hostname()) {
		return Location{}, server.ErrNotURL
	}
	if u.User != nil {
		return Location{}, fault.New(fault.InvalidInput, "A name or password in the URL is not supported. Leave it out, and give a token with --token-file.")
	}
	if u.Scheme = schemes[u.Scheme]; bare && isLoopback(u) {
		u.Scheme = "http"
	}
	if check, err := url.Parse(server.OriginOf(u)); err != nil || server.OriginOf(check) != server.OriginOf(u) {
		return Location{}, server.ErrNotURL
	}
	location := Location{token: Token(u.Query().Get("token"))}
	segments := segmentsOf(u)
	// A login page says where it was going.
	if next, err := url.Parse(u.Query().Get("next")); err == nil && next.Host == "" && strings.HasPrefix(next.Path, "/") &&
		strings.HasSuffix(u.Path, "/login") && !strings.Contains(next.Path, "/oauth2/") {
		segments = segmentsOf(next)
		if location.token == "" {
			location.token = Token(next.Query().Get("token"))
		}
	}
	if slices.ContainsFunc(segments, func(s string) bool { return s == ".." || strings.Contains(s, "token=") }) {
		return Location{}, fault.New(fault.InvalidInput, "The URL's path holds .. or a token. Copy it from the browser again; a token goes after a question mark.")
	}
	places := slices.Concat(hubPlaces(server.OriginOf(u), segments), serverPlaces(server.OriginOf(u), segments))
	if len(places) == 1 {
		places = append(places, place{base: places[0].base, hub: true})
	}
	location.places = places[:min(len(places), maxPlaces)]
	return location, nil
}

func segmentsOf(u *url.URL) (segments []string) {
	for segment := range strings.SplitSeq(u.EscapedPath(), "/") {
		if segment, _ = url.PathUnescape(segment); segment != "" && segment != "." {
			segments = append(segments, segment)
		}
	}
	return segments
}

func join(base string, segments []string) string {
	for _, segment := range segments {
		base += "/" + url.PathEscape(segment)
	}
	return base
}

// serverPlaces ends with the whole path as the base.
func serverPlaces(origin string, segments []string) (places []place) {
	for i := range len(segments) + 1 {
		isUserName := i > 0 && i < len(segments) && segments[i-1] == "user"
		if p, ok := page(segments[i:]); ok && !isUserName {
			p.base = join(origin, segments[:i])
			places = append(places, p)
		}
	}
	return places
}

// hubPlaces reads the URLs that a Hub would redirect to a user's server.
func hubPlaces(origin string, segments []string) []place {
	for i, segment := range segments {
		prefix, rest := segments[:i], segments[i+1:]
		switch {
		case segment == "user", isFilePage(segments[i:]):
			return nil
		case segment == "user-redirect":
		case segment != "hub":
			continue
		case len(rest) > 1 && slices.Contains([]string{"user", "spawn", "spawn-pending"}, rest[0]):
			return serverPlaces(origin, slices.Concat(prefix, []string{"user"}, rest[1:]))
		case len(rest) > 0 && rest[0] == "user-redirect":
			rest = rest[1:]
		case len(rest) == 0 || slices.Contains([]string{"home", "token", "admin", "login", "spawn"}, rest[0]):
			rest = nil
		default:
			continue
		}
		p, _ := page(rest)
		p.base, p.hub = join(origin, prefix), true
		return []place{p}
	}
	return nil
}

func isFilePage(segments []string) bool {
	p, _ := page(segments)
	return p.path != ""
}

// page reads what follows a server's base URL.
func page(segments []string) (p place, ok bool) {
	if len(segments) == 0 {
		return p, true
	}
	switch rest := segments[1:]; segments[0] {
	case "lab", "doc":
		if len(rest) > 1 && rest[0] == "workspaces" {
			rest = rest[2:]
		}
		if len(rest) == 0 || rest[0] == "tree" {
			return page(rest)
		}
	case "nbclassic":
		return page(rest)
	case "tree", "notebooks", "edit", "files", "consoles":
		return place{path: server.APIPath(strings.Join(rest, "/"))}, true
	case "terminals", "login":
		return p, len(rest) <= 1
	case "api":
		if len(rest) > 1 && rest[0] == "kernels" {
			p.kernelID = rest[1]
		}
		return p, len(rest) == 0 || slices.Contains([]string{"kernels", "kernelspecs", "sessions", "status"}, rest[0])
	}
	return p, false
}

func isLoopback(u *url.URL) bool {
	return localhttp.IsLoopback(u.Hostname())
}

// isUnder reports whether a base URL is another, or lies below it.
func isUnder(base, parent string) bool {
	return strings.HasPrefix(base+"/", parent+"/")
}

// Names reports whether the URL leads to a connected kernel, without asking its server.
func (l Location) Names(file File) bool {
	return slices.ContainsFunc(l.places, func(p place) bool {
		onServer := file.URL == p.base || p.hub && isUnder(file.URL, p.base+"/user")
		return onServer && (p.kernelID == "" || p.kernelID == file.KernelID) && (!isNotebook(p.path) || p.path == file.Notebook)
	})
}

func isNotebook(path string) bool {
	return strings.HasSuffix(strings.ToLower(path), ".ipynb")
}
