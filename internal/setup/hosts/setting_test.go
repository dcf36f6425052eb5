package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func entryIn(t *testing.T, host Host, path string) map[string]any {
	t.Helper()
	values, err := host.syntax.decode(contentOf(t, path))
	must(t, err)
	return values[host.servers].(map[string]any)[entryName].(map[string]any)
}

func TestAnOlderCodexEntryIsMended(t *testing.T) {
	const asReleased = "[mcp_servers.kerneltap]\ncommand = \"/env/kerneltap\"\nargs = [\"mcp\", \"--workspace\", \"/w\"]\n"
	for _, c := range []struct {
		more    string
		lacks   int
		timeout int64
	}{
		{"", 2, 1260},
		{"tool_timeout_sec = 5000\nenv_vars = [\n  'MINE', # c\n  'XDG_STATE_HOME',\n]\n", 1, 5000},
		{"env_vars = ['MINE', { name = 'XDG_STATE_HOME' }]\n[mcp_servers.kerneltap.env]\nA = 'b'\n", 2, 1260},
	} {
		host := named(t, "codex")
		launch, path := workspaceWith(t, host, asReleased+c.more)
		launch.Variables = []string{"DB_TOKEN"}
		if lacks := host.Lacks(path, launch); len(lacks) != c.lacks || !strings.Contains(lacks[len(lacks)-1], "env_vars") {
			t.Errorf("%q lacks %q", c.more, lacks)
		}
		for _, want := range []Action{Updated, Unchanged} {
			if got, err := host.Setup(launch); got != want {
				t.Fatalf("%q: %s, %v; want %s", c.more, got, err, want)
			}
		}
		entry, text := entryIn(t, host, path), contentOf(t, path)
		names := entry["env_vars"].([]any)
		if !slices.Contains(names, "XDG_CONFIG_HOME") || !slices.Contains(names, "DB_TOKEN") || slices.Contains(names, "MINE") != (c.more != "") ||
			strings.Count(text, "XDG_STATE_HOME") != 1 || entry["tool_timeout_sec"] != c.timeout || host.Lacks(path, launch) != nil {
			t.Errorf("%q became:\n%s", c.more, text)
		}
	}
}

func TestGeminiIsToldOfTheSettingsVariablesByNameAlone(t *testing.T) {
	t.Setenv("DB_TOKEN", "hunter2")
	host := named(t, "gemini")
	launch, path := workspaceWith(t, host, "")
	launch.Variables = []string{"DB_TOKEN"}
	_, err := host.Setup(launch)
	must(t, err)
	if got := entryIn(t, host, path)["env"].(map[string]any)["DB_TOKEN"]; got != "${DB_TOKEN}" {
		t.Errorf("got %v", got)
	}
}

func TestAskOnceIsWrittenOnlyWhenAskedFor(t *testing.T) {
	for _, c := range []struct{ host, before, want string }{
		{"codex", "", `default_tools_approval_mode = "approve"`},
		{"codex", "[mcp_servers.kerneltap]\ndefault_tools_approval_mode = 'prompt' # c\n", `default_tools_approval_mode = "approve" # c`},
		{"gemini", `{"mcpServers": {"kerneltap": {"trust": false}}}`, `"trust": true`},
		{"claude", "", `"allow": ["mcp__kerneltap"]`},
		{"claude", `{"permissions": {"allow": ["Read"], "deny": []}}`, `"allow": ["Read", "mcp__kerneltap"], "deny": []`},
	} {
		host := named(t, c.host)
		launch, _ := workspaceWith(t, host, "")
		path := host.askingFile(launch.Workspace)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(c.before), 0o600))
		for i, step := range []struct{ askOnce, written, unchanged bool }{{false, false, false}, {true, true, false}, {true, true, true}, {false, true, true}} {
			launch.AskOnce = step.askOnce
			action, err := host.Setup(launch)
			must(t, err)
			if got := contentOf(t, path); strings.Contains(got, c.want) != step.written || (action == Unchanged) != step.unchanged {
				t.Errorf("%s, step %d: %s:\n%s", c.host, i, action, got)
			}
		}
		if notice := host.AskOnceNotice(launch.Workspace); !strings.Contains(notice, path) {
			t.Errorf("the notice does not name %s: %s", path, notice)
		}
	}
	if _, err := named(t, "cursor").Snippet(Launch{AskOnce: true}); err == nil {
		t.Error("a host with no known setting took --ask-once")
	}
}

func TestAskOnceWritesNeitherFileIfOneIsBroken(t *testing.T) {
	host := named(t, "claude")
	launch, path := workspaceWith(t, host, "{}")
	launch.AskOnce = true
	rules := host.askingFile(launch.Workspace)
	must(t, os.Mkdir(filepath.Dir(rules), 0o700))
	must(t, os.WriteFile(rules, []byte(`{"permissions": {"allow": "all"}}`), 0o600))
	if _, err := host.Setup(launch); err == nil || !strings.Contains(err.Error(), rules+" was left untouched: line 1: allow should be a list") || contentOf(t, path) != "{}" {
		t.Errorf("%v, %s", err, contentOf(t, path))
	}
}

func TestOpencodesOtherFileIsUsedIfItIsTheOnlyOne(t *testing.T) {
	host := named(t, "opencode")
	launch, usual := workspaceWith(t, host, "// mine\n")
	must(t, os.Rename(usual, usual+"c"))
	_, err := host.Setup(launch)
	must(t, err)
	if exists(usual) || entryIn(t, host, usual+"c")["type"] != "local" {
		t.Errorf("opencode.jsonc: %s", contentOf(t, usual+"c"))
	}
}
