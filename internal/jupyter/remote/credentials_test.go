package remote

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/state/settings"
)

func TestWhichTokensGoWhere(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(file, []byte("servers: [{url: 'https://example.org/user/ana/lab', token: configured}]"), 0o600); err != nil {
		t.Fatal(err)
	}
	config, err := settings.Load(settings.Options{Workspace: dir, ConfigFile: file})
	if err != nil {
		t.Fatal(err)
	}
	credentials := Credentials{Servers: config.Servers, Connected: []Stored{{File: File{Access: Access{URL: exampleHost + "/old", Token: "stored"}}}}}
	for name, value := range map[string]string{
		"JUPYTER_TOKEN": "jupyter", "JUPYTER_SERVER_URL": "https://own.example.org/", "JUPYTERHUB_API_TOKEN": "hub",
		"JUPYTERHUB_PUBLIC_URL": "https://hub.example.org/user/ana/", "JUPYTERHUB_SERVICE_PREFIX": "/user/ana/", "JUPYTERHUB_SERVICE_URL": "",
	} {
		t.Setenv(name, value)
	}
	for text, want := range map[string]string{
		exampleHost + "/user/ana/gpu/lab":        "configured",
		exampleHost + "/hub/user-redirect/lab":   "configured",
		exampleHost + "/user/ana?token=given":    "given",
		exampleHost + "/user/anabel":             "",
		exampleHost + ":8443/user/ana":           "",
		"http://example.org/user/ana":            "",
		"https://example.org.example/user/ana":   "",
		exampleHost + "/old/lab":                 "stored",
		exampleHost + "/old/other":               "",
		"https://own.example.org/lab":            "jupyter",
		"https://hub.example.org/user/ana/lab":   "hub",
		"https://hub.example.org/user/bo/lab":    "",
		"http://127.0.0.1:8000/lab":              "jupyter",
		"http://127.0.0.1:8000/user/ana/lab":     "hub jupyter",
		"http://127.0.0.1:8000/user/bo/tree/ana": "jupyter",
	} {
		location, err := ParseLocation(text)
		if err != nil {
			t.Fatal(err)
		}
		ways, err := credentials.ways(location.places[0], location.token)
		var got []string
		for _, access := range ways {
			got = append(got, string(access.Token))
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s gets %q, want %q: %v", text, got, want, err)
		}
	}
}

func TestReadToken(t *testing.T) {
	for content, want := range map[string]Token{"\ufeffabc\r\n": "abc", "": "", "one\ntwo": "", strings.Repeat("x", maxTokenBytes+1): ""} {
		if got, err := ReadToken(strings.NewReader(content)); got != want || (err == nil) != (want != "") {
			t.Errorf("%.20q: got %q, %v", content, string(got), err)
		}
	}
}
