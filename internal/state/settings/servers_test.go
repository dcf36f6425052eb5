package settings

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestServersAreExpandedOnUse(t *testing.T) {
	isolate(t)
	t.Setenv("SOME_TOKEN", "")
	config, err := load(t, "servers: [{url: 'https://example.org', token: '${SOME_TOKEN}', caFile: ca.pem}]", "servers: [https://other.example.org]")
	must(t, err)
	if len(config.Servers) != 1 || len(config.Warnings) != 1 {
		t.Fatalf("got %d servers and %q", len(config.Servers), config.Warnings)
	}
	if _, err := config.Servers[0].Token(); err == nil {
		t.Error("an unset variable gave a token")
	}
	t.Setenv("SOME_TOKEN", "abc\n")
	token, err := config.Servers[0].Token()
	must(t, err)
	caFile, err := config.Servers[0].CAFile()
	must(t, err)
	if token != "abc" || caFile != filepath.Join(filepath.Dir(config.UserFile), "ca.pem") {
		t.Errorf("got %q and %q", token, caFile)
	}
}

func TestBadServersAreNotQuoted(t *testing.T) {
	isolate(t)
	for _, servers := range []string{
		"https://example.org?token=secret", "[{token: secret}]", "[{url: 'example.org?token=secret'}]",
		"[{url: 'https://example.org', token: [secret]}]", "[{url: 'https://example.org', token:secret}]",
	} {
		if _, err := load(t, "servers: "+servers, ""); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", servers, err)
		}
	}
}

func TestOnlyVariablesThatAServerExpandsAreListed(t *testing.T) {
	isolate(t)
	t.Setenv("STORE", t.TempDir())
	config := mustLoad(t, "notebook: {root: '${STORE}/a'}\nservers: [{url: 'https://example.org', token: '${SOME_TOKEN}'}]", "notebook: {root: '${THEIRS}'}")
	if len(config.Variables) != 1 || config.Variables[0] != "STORE" {
		t.Errorf("got %q", config.Variables)
	}
}
