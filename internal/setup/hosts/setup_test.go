package hosts

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func workspaceWith(t *testing.T, host Host, content string) (launch Launch, path string) {
	t.Helper()
	launch = Launch{Binary: sample.Binary, Workspace: t.TempDir()}
	path = host.File(launch.Workspace)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return launch, path
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestAFileThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	for _, c := range []struct{ host, content, want string }{
		{"vscode", "{\n\"a\": hunter2\n}", "line 2: invalid JSON at column 6"},
		{"vscode", "{\n\"a\": 1\n", "line 2: the JSON ends before"},
		{"vscode", "\n[]", "line 2: the file should hold an object"},
		{"vscode", "{\n\"servers\": []}", "line 2: servers should map"},
		{"vscode", `{"servers": {"kerneltap": "hunter2"}}`, "line 1: kerneltap should hold keys"},
		{"vscode", `{"servers": {"kerneltap": {"args": "mcp"}}}`, "args should be a list"},
		{"vscode", `{"servers": {"kerneltap": {"type": "http"}}}`, "names a URL"},
		{"vscode", `{"servers": {"kerneltap": {"command": "uvx", "args": ["kerneltap", "mcp"]}}}`, "starts another program"},
		{"vscode", "\xff\xfe{\x00}\x00", "UTF-16"},
		{"vscode", "// c\r{}\r", "CR alone"},
		{"vscode", strings.Repeat(" ", maxFileBytes+1), "larger than"},
		{"claude", "{\n// hunter2\n}", "line 2: the host refuses a file that has a comment"},
		{"claude", "{\"a\": [1,\n2,]}", "line 2: the host refuses a file that has a trailing comma"},
		{"gemini", "{ // a, b\n\"a\": 1,}", "line 2: the host refuses a file that has a trailing comma"},
		{"gemini", `{"mcpServers": {"kerneltap": {"httpUrl": "hunter2"}}}`, "names a URL"},
		{"gemini", `{"mcpServers": {"kerneltap": {"timeout": "5000"}}}`, "timeout should be a number"},
		{"opencode", `{"mcp": {"kerneltap": {"timeout": null}}}`, "timeout should be a number"},
		{"codex", "[mcp_servers.kerneltap.tool_timeout_sec]\n", "tool_timeout_sec should be a number"},
		{"gemini", "\uFEFF{}", "byte order mark"},
		{"opencode", `{"mcp": {"kerneltap": {"command": "hunter2"}}}`, "command should be a list"},
		{"opencode", `{"mcp": {"kerneltap": {"command": ["uvx", "kerneltap", "mcp"]}}}`, "starts another program"},
		{"codex", "[mcp_servers.kerneltap]\nenv_vars = 'hunter2'\n", "line 2: env_vars should be a list"},
		{"codex", "a = 1\nb = hunter2\n", "line 2: invalid TOML"},
		{"codex", "[a]\n[a]\n", "line 2: invalid TOML or a repeated key"},
		{"codex", "\n[[mcp_servers]]\n", "line 2: mcp_servers should map"},
		{"codex", "[mcp_servers.kerneltap]\nargs = [[1]]\n", "line 2: args should hold only strings"},
		{"codex", "[mcp_servers.kerneltap]\nurl = 'hunter2'\n", "line 1: the kerneltap entry has another type, names a URL"},
	} {
		host := named(t, c.host)
		launch, path := workspaceWith(t, host, c.content)
		snippet, _ := host.Snippet(launch)
		_, err := host.Setup(launch)
		if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), snippet) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q and the entry, and nothing of the file; got %v", c.want, err)
		}
		if contentOf(t, path) != c.content {
			t.Errorf("%s: the file was changed", c.want)
		}
	}
}

func TestLinksModesAndByteOrderMarksStay(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symlinks and modes")
	}
	for name, content := range map[string]string{"cursor": "\uFEFF// mine\n", "codex": "\uFEFF# mine\n"} {
		host := named(t, name)
		launch, link := workspaceWith(t, host, content)
		target := filepath.Join(t.TempDir(), "dotfile")
		must(t, os.Rename(link, target))
		must(t, os.Symlink(target, link))
		must(t, os.Chmod(target, 0o444))
		if _, err := host.Setup(launch); err == nil || contentOf(t, target) != content {
			t.Errorf("a read-only file was replaced: %v", err)
		}
		must(t, os.Chmod(target, 0o662))
		for _, step := range []struct {
			binary string
			want   Action
		}{{"/a", Added}, {"/a", Unchanged}, {"/b", Updated}} {
			launch.Binary = step.binary
			if got, err := host.Setup(launch); got != step.want {
				t.Errorf("%s, %v; want %s", got, err, step.want)
			}
		}
		info, err := os.Stat(target)
		must(t, err)
		beside, _ := os.ReadDir(filepath.Dir(target))
		if got := contentOf(t, target); !strings.HasPrefix(got, content) || !SameFile(link, target) || info.Mode() != 0o662 || len(beside) != 1 {
			t.Errorf("mode %v, files %v, content %q", info.Mode(), beside, got)
		}
		must(t, os.Remove(target))
		if _, err := host.Setup(launch); err == nil || !strings.Contains(err.Error(), "symlink") {
			t.Errorf("a dangling link: %v", err)
		}
	}
}

func TestAnotherProgramsChangeIsNotOverwritten(t *testing.T) {
	_, path := workspaceWith(t, named(t, "claude"), "{}")
	f, err := readFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(`{"a": 1}`), 0o600))
	if err := f.replace(`{"b": 2}`); err == nil || contentOf(t, path) != `{"a": 1}` {
		t.Errorf("%v, %s", err, contentOf(t, path))
	}
}
