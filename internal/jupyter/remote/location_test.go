package remote

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const exampleHost = "https://example.org"

var pasted = []struct {
	text  string
	want  place
	token Token
}{
	{exampleHost, place{base: exampleHost}, ""},
	{" <HTTPS://Example.ORG:443/lab?token=abc#part>\n", place{base: exampleHost}, "abc"},
	{`localhost:8888/lab\?token\=abc`, place{base: "http://localhost:8888"}, "abc"},
	{"http://localhost:8888/?token=abc :: /home/ana", place{base: "http://localhost:8888"}, "abc"},
	{"[::1]:8888", place{base: "http://[::1]:8888"}, ""},
	{"example.org/?token=a%2Bb", place{base: exampleHost}, "a+b"},
	{exampleHost + "/a/b/", place{base: exampleHost + "/a/b"}, ""},
	{exampleHost + "/a//lab/tree/lab/tree/x.ipynb", place{base: exampleHost + "/a", path: "lab/tree/x.ipynb"}, ""},
	{exampleHost + "/lab/x/lab", place{base: exampleHost + "/lab/x"}, ""},
	{exampleHost + "/lab/workspaces/tree/tree/RTC%3Aa%20b/%23%C3%A9+.ipynb?reset", place{base: exampleHost, path: "a b/#é+.ipynb"}, ""},
	{exampleHost + "/lab/workspaces/auto-x", place{base: exampleHost}, ""},
	{exampleHost + "/doc/tree/x.ipynb", place{base: exampleHost, path: "x.ipynb"}, ""},
	{exampleHost + "/notebooks/hub/user/a b.ipynb", place{base: exampleHost, path: "hub/user/a b.ipynb"}, ""},
	{exampleHost + "/lab/tree/user-redirect/x.ipynb", place{base: exampleHost, path: "user-redirect/x.ipynb"}, ""},
	{exampleHost + "/tree/folder", place{base: exampleHost, path: "folder"}, ""},
	{exampleHost + "/nbclassic/notebooks/x.ipynb", place{base: exampleHost, path: "x.ipynb"}, ""},
	{exampleHost + "/login?next=%2Flab%2Ftree%2Fx.ipynb%3Ftoken%3Dabc", place{base: exampleHost, path: "x.ipynb"}, "abc"},
	{"wss://example.org/gw/api/kernels/12-ab/channels", place{base: exampleHost + "/gw", kernelID: "12-ab"}, ""},
	{exampleHost + "/user/ana%40example.org/lab/tree/x.ipynb", place{base: exampleHost + "/user/ana@example.org", path: "x.ipynb"}, ""},
	{exampleHost + "/user/tree/lab", place{base: exampleHost + "/user/tree"}, ""},
	{exampleHost + "/j/user/ana/gpu/lab/tree/x.ipynb", place{base: exampleHost + "/j/user/ana/gpu", path: "x.ipynb"}, ""},
	{exampleHost + "/hub/user/ana/lab", place{base: exampleHost + "/user/ana"}, ""},
	{exampleHost + "/hub/spawn-pending/ana", place{base: exampleHost + "/user/ana"}, ""},
	{exampleHost + "/j/hub/user-redirect/lab/tree/x.ipynb", place{base: exampleHost + "/j", hub: true, path: "x.ipynb"}, ""},
	{exampleHost + "/user-redirect/notebooks/x.ipynb", place{base: exampleHost, hub: true, path: "x.ipynb"}, ""},
	{exampleHost + "/hub/home", place{base: exampleHost, hub: true}, ""},
}

func TestPastedURLs(t *testing.T) {
	for _, c := range pasted {
		location, err := ParseLocation(c.text)
		if err != nil || !IsURL(c.text) || location.places[0] != c.want || location.token != c.token {
			t.Errorf("%q: got %+v with %q, %v", c.text, location.places, string(location.token), err)
		}
	}
	for _, text := range []string{"sales.ipynb", `C:\work\a.ipynb`, "12:30 notes.ipynb", "/run/kernel-1.json"} {
		if IsURL(text) {
			t.Errorf("%q was taken for a URL", text)
		}
	}
}

func TestABasePathMayLookLikeAPage(t *testing.T) {
	location, err := ParseLocation(exampleHost + "/notebooks/team/lab/tree/x.ipynb")
	if err != nil || !slices.Contains(location.places, place{base: exampleHost + "/notebooks/team", path: "x.ipynb"}) {
		t.Errorf("got %+v, %v", location.places, err)
	}
}

func TestBadURLsAreNotRepeated(t *testing.T) {
	for _, text := range []string{
		"ftp://example.org/?token=secret", "https://ana:secret@example.org", "https://example.org/%zz?token=secret",
		"https:///?token=secret", "https://example.org/lab&token=secret", "https://example.org/user/ana/../bo?token=secret", "token=secret",
	} {
		if _, err := ParseLocation(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if shown := fmt.Sprintf("%v %+v %#v", Access{Token: "secret"}, File{Access: Access{Token: "secret"}}, Token("secret")); strings.Contains(shown, "secret") {
		t.Errorf("formatting shows the token: %s", shown)
	}
}

// Every reading of a URL is a plain base URL on the one host that it names.
func FuzzParseLocation(f *testing.F) {
	for _, c := range pasted {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		location, err := ParseLocation(text)
		if err != nil {
			return
		}
		origins := map[string]bool{}
		for _, p := range location.places {
			u, err := url.Parse(p.base)
			if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" || schemes[u.Scheme] != u.Scheme || strings.HasSuffix(p.base, "/") {
				t.Fatalf("%q gives the base %q: %v", text, p.base, err)
			}
			origins[server.OriginOf(u)] = true
		}
		if len(origins) != 1 || len(location.places) > maxPlaces {
			t.Fatalf("%q gives %+v", text, location.places)
		}
	})
}
