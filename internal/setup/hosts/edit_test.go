package hosts

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var sample = Launch{Binary: "/env/kerneltap", Workspace: "/w"}

var shorthand = strings.NewReplacer("BIN", `"/env/kerneltap"`, "ARGS", `["mcp", "--workspace", "/w"]`)

func named(t *testing.T, name string) Host {
	t.Helper()
	host, err := Named(name)
	must(t, err)
	return host
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const jsonFile = `{
  "servers": {
    "kerneltap": {
      "type": "stdio",
      "command": BIN,
      "args": ARGS
    }
  }
}
`

const tomlSection = "[mcp_servers.kerneltap]\ncommand = BIN\nargs = ARGS\n"

var edits = []struct{ name, host, before, after string }{
	{"no text", "vscode", "", jsonFile},
	{"empty object", "vscode", "{}\n", jsonFile},
	{"no servers yet", "vscode", "{\n  \"servers\": {}\n}\n", jsonFile},
	{"only a comment", "vscode", "// mine\n// too", "// mine\n// too\n" + jsonFile},
	{"tabs and a last comment", "cursor",
		"{\n\t\"mcpServers\": {\n\t\t\"a\": {} // one, two \n\t}\n} // end",
		"{\n\t\"mcpServers\": {\n\t\t\"a\": {}, // one, two \n\t\t\"kerneltap\": {\n\t\t\t\"type\": \"stdio\",\n\t\t\t\"command\": BIN,\n\t\t\t\"args\": ARGS\n\t\t}\n\t}\n} // end"},
	{"trailing commas", "vscode",
		"{\n \"servers\": {\n  \"kerneltap\": {\n   \"command\": \"old\", /* x */\n  },\n },\n}",
		"{\n \"servers\": {\n  \"kerneltap\": {\n   \"command\": BIN, /* x */\n   \"type\": \"stdio\",\n   \"args\": ARGS,\n  },\n },\n}"},
	{"one line", "claude", `{"n":1.0e3}`,
		`{"n":1.0e3, "mcpServers": { "kerneltap": { "type": "stdio", "command": BIN, "args": ARGS } }}`},
	{"own keys and flags", "vscode",
		`{"servers":{"kerneltap":{"env":{"A":"b"},"type":"stdio","command":"C:\\x\\kerneltap.exe","args":["--workspace=/old",/*c*/"mcp","--read-only"]}}}`,
		`{"servers":{"kerneltap":{"env":{"A":"b"},"type":"stdio","command":BIN,"args":["--workspace=/w",/*c*/"mcp","--read-only"]}}}`},
	{"the last twin counts", "vscode",
		`{"servers":{},"servers":{"kerneltap":{"type":"stdio","command":BIN,"args":[]}}}`,
		`{"servers":{},"servers":{"kerneltap":{"type":"stdio","command":BIN,"args":ARGS}}}`},
	{"a comment", "gemini", "{\"a\": 1 /* , */}", `{"a": 1, "mcpServers": { "kerneltap": { "command": BIN, "args": ARGS } } /* , */}`},
	{"own flags", "opencode",
		`{"mcp":{"kerneltap":{"type":"local","command":["kerneltap","mcp","--read-only"],}}}`,
		`{"mcp":{"kerneltap":{"type":"local","command":[BIN,"mcp","--read-only", "--workspace", "/w"],}}}`},
	{"no words", "opencode", `{"mcp":{"kerneltap":{"command":[]}}}`, `{"mcp":{"kerneltap":{"command":[BIN, "mcp", "--workspace", "/w"], "type": "local"}}}`},
	{"no text", "codex", "", tomlSection},
	{"other tables", "codex", "x = nan # c\nd = 2020-01-01T00:00:00+01:00\n[[a]]\n[mcp_servers.b]\ncommand = 'b'", "x = nan # c\nd = 2020-01-01T00:00:00+01:00\n[[a]]\n[mcp_servers.b]\ncommand = 'b'\n\n" + tomlSection},
	{"a header in a string", "codex", "s = '''\n[mcp_servers.kerneltap]\n'''\n", "s = '''\n[mcp_servers.kerneltap]\n'''\n\n" + tomlSection},
	{"own keys and flags", "codex",
		"[ mcp_servers . \"kerneltap\" ]\ncommand = '''old''' # c\nargs = [\n  'mcp',\n  '--read-only' # a, b\n]\nenv = { A = 'b' }\n",
		"[ mcp_servers . \"kerneltap\" ]\ncommand = BIN # c\nargs = [\n  'mcp',\n  '--read-only', # a, b\n  \"--workspace\",\n  \"/w\"\n]\nenv = { A = 'b' }\n"},
	{"no mcp", "codex", "[mcp_servers.kerneltap]\ncommand = BIN\nargs = [\"--workspace\", '/old']\n", tomlSection},
	{"only a header", "codex", "[mcp_servers.kerneltap] # c\n[z]\n", "[mcp_servers.kerneltap] # c\ncommand = BIN\nargs = ARGS\n[z]\n"},
	{"only a subtable", "codex", "[mcp_servers.kerneltap.env]\nA = 'b'\n", "[mcp_servers.kerneltap.env]\nA = 'b'\n\n" + tomlSection},
	{"dotted keys", "codex", "[mcp_servers]\n  kerneltap.command = 'old'\n  b.command = 'b'\n",
		"[mcp_servers]\n  kerneltap.command = BIN\n  kerneltap.args = ARGS\n  b.command = 'b'\n"},
	{"dotted neighbours", "codex", "mcp_servers.b.command = 'b'\n", "mcp_servers.b.command = 'b'\n\n" + tomlSection},
	{"inline servers", "codex", "mcp_servers = { b.command = 'b' }\n", "mcp_servers = { b.command = 'b', kerneltap = { command = BIN, args = ARGS } }\n"},
	{"inline entry", "codex", "[mcp_servers]\nkerneltap = {}\n", "[mcp_servers]\nkerneltap = { command = BIN, args = ARGS }\n"},
	{"dotted and inline", "codex", "mcp_servers = { kerneltap.command = 'x' }\n", "mcp_servers = { kerneltap.command = BIN, kerneltap.args = ARGS }\n"},
}

func TestAnEditKeepsAllElse(t *testing.T) {
	for _, c := range edits {
		t.Run(c.host+" "+c.name, func(t *testing.T) {
			for _, newline := range []string{"\n", "\r\n"} {
				if !strings.Contains(c.before, "\n") {
					newline = "\n"
				}
				want := strings.ReplaceAll(shorthand.Replace(c.after), "\n", newline)
				for _, before := range []string{strings.ReplaceAll(shorthand.Replace(c.before), "\n", newline), want} {
					host := named(t, c.host)
					host.needs = nil // see setting_test.go
					got, err := host.edit(before, sample)
					must(t, err)
					if diff := cmp.Diff(want, got); diff != "" {
						t.Error(diff)
					}
				}
			}
		})
	}
}

func TestADamagedFileIsEditedWellOrRefusedWithItsLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", " ", "\n", "\r\n", ",", "{", "}", "[", "]", `"`, "'", "#", "//", "/**/", ".", "=", "1", "é"}
	edited := 0
	for range 10000 {
		c := edits[random.IntN(len(edits))]
		host, text := named(t, c.host), shorthand.Replace(c.before)+" "
		at := random.IntN(len(text))
		text = text[:at] + pieces[random.IntN(len(pieces))] + text[at+random.IntN(2):]
		got, err := host.edit(text, sample)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("%q: %v", text, err)
			}
			continue
		}
		edited++
		if again, err := host.edit(got, sample); err != nil || again != got || !strings.Contains(got, sample.Binary) {
			t.Fatalf("%q became %q, then %q, %v", text, got, again, err)
		}
	}
	if edited < 1000 {
		t.Errorf("only %d files were edited", edited)
	}
}

func TestVerifyNoticesAChangeElsewhere(t *testing.T) {
	for _, after := range []string{"a = '1'\n", "a = 1\n[mcp_servers.b]\n", "a = 1\n[mcp_servers.kerneltap]\ncwd = 'x'\n"} {
		if verify(tomlSyntax{}, "a = 1\n", after, [][]string{{"mcp_servers", "kerneltap", "command"}}) == nil {
			t.Errorf("accepted %q", after)
		}
	}
}

func TestPathsStayText(t *testing.T) {
	for _, host := range All {
		launch := Launch{Binary: `C:\new "env"\kerneltap.exe`, Workspace: "/a 'b' # // %s $ é 😀 \u2028", ConfigFile: `/c\`}
		text, err := host.Snippet(launch)
		must(t, err)
		values, err := host.syntax.decode(text)
		must(t, err)
		entry := values[host.servers].(map[string]any)["kerneltap"].(map[string]any)
		words, oneList := entry["command"].([]any)
		if !oneList {
			words = append([]any{entry["command"]}, entry["args"].([]any)...)
		}
		if !cmp.Equal(words, []any{launch.Binary, "mcp", "--workspace", launch.Workspace, "--config", `/c\`}) {
			t.Errorf("%s: %v", host.Name, entry)
		}
		for path, refused := range map[string]bool{
			"/${HOME}": host.Name != "codex" && host.Name != "opencode", "/$HOME": host.Name == "gemini", "/{env:HOME}": host.Name == "opencode",
			"/a\nb": true, "/\xff": true,
		} {
			if _, err := host.Snippet(Launch{Binary: "/k", Workspace: path}); (err != nil) != refused {
				t.Errorf("%s, %q: %v", host.Name, path, err)
			}
		}
	}
}

func TestOddValuesElsewhereAreKept(t *testing.T) {
	for _, odd := range []string{`"a": "x", "a": ["y"]`, `"a": {"b": 1}, "a": 2`, `"a": 1e999`} {
		got, err := named(t, "vscode").edit(`{"servers": {"other": {`+odd+`}}}`, sample)
		if err != nil || !strings.Contains(got, odd) || !strings.Contains(got, sample.Binary) {
			t.Errorf("with %s: got %s, %v", odd, got, err)
		}
	}
}
