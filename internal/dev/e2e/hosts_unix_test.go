//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// hostsSandbox has a home of its own, so that no real host's file is in reach.
func hostsSandbox(t *testing.T) (sb *kerneltest.Sandbox, home string) {
	t.Helper()
	kerneltest.Binary(t) // built with the real home's Go cache
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CODEX_HOME", "")
	return kerneltest.NewSandbox(t), home
}

func TestSetupWritesAnEntryThatStartsTheServer(t *testing.T) {
	kerneltest.RequireFull(t)
	sb, home := hostsSandbox(t)
	link, file := filepath.Join(home, "my env", "kerneltap"), filepath.Join(sb.Workspace, ".mcp.json")
	must(t, os.Mkdir(filepath.Dir(link), 0o700))
	must(t, os.Symlink(kerneltest.Binary(t), link))

	requireParts(t, runCommand(t, sb, 0, "setup", "codex", "--print").stdout.String(), "[mcp_servers.kerneltap]", sb.Workspace)
	requireParts(t, runCommand(t, sb, 2, "setup", "emacs").stderr.String(), "claude-code, cursor, vscode, codex")
	if made, _ := os.ReadDir(sb.Workspace); len(made) > 0 {
		t.Errorf("made %v", made)
	}
	for _, want := range []string{`"action":"added"`, `"action":"unchanged"`} {
		out, err := sb.Command(link, "setup", "claude", "--json").Output()
		must(t, err)
		requireParts(t, string(out), want, `"host":"claude-code"`, file)
	}
	var written struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}
	data, err := os.ReadFile(file)
	must(t, err)
	must(t, json.Unmarshal(data, &written))
	entry := written.MCPServers["kerneltap"]
	if entry.Command != link {
		t.Errorf("the command is %s, want the link %s", entry.Command, link)
	}

	sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{}).MustRun("answer = 42")
	server := sb.Command(entry.Command, entry.Args...)
	server.Dir = "/"
	requireParts(t, startAgentCommand(t, server).call("list_variables", args{}).text, "answer: int = 42")
}

func TestSetupRefusesHomeAsAnImplicitWorkspace(t *testing.T) {
	sb, home := hostsSandbox(t)
	for _, dir := range []string{home, "/"} {
		setup := sb.Command(kerneltest.Binary(t), "setup", "cursor", "--print")
		setup.Dir = dir
		out, _ := setup.CombinedOutput()
		requireParts(t, string(out), "too wide", "--workspace")
	}
	for range 2 {
		requireParts(t, runCommand(t, sb, 0, "setup", "cursor", "--workspace", home).stderr.String(), "serves all your projects")
	}
}

func TestDoctorExplainsKernelsWithoutTouchingThem(t *testing.T) {
	sb, home := hostsSandbox(t)
	inside := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Notebook: filepath.Join(sb.Workspace, "a.ipynb")})
	outside := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Dir: home})
	writeFile(t, filepath.Join(sb.RuntimeDir, "kernel-old.json"), `{"shell_port": 1, "iopub_port": 2, "control_port": 3, "key": "k"}`)
	for _, host := range []string{"claude-code", "cursor", "vscode", "codex", "gemini", "opencode"} {
		runCommand(t, sb, 0, "setup", host)
	}
	doctor := func(flags ...string) string {
		out, _ := sb.Command(kerneltest.Binary(t), append([]string{"doctor"}, flags...)...).Output()
		return string(out)
	}
	text := doctor()
	requireParts(t, text, "a.ipynb: a target: its notebook is in the workspace", "not recorded; probe live", "not a target: it runs outside the workspace",
		"1 connection file(s)", "claude-code (.mcp.json): ok\n", "(.cursor/mcp.json): ok\n", "(.vscode/mcp.json): ok\n", "(.codex/config.toml): ok\n",
		"(.gemini/settings.json): ok\n", "(opencode.json): ok\n", "No problems found.")
	info, err := kernelproto.ReadConnectionFile(inside.ConnectionFile)
	must(t, err)
	if strings.Contains(text+doctor("--json"), info.Key) {
		t.Error("the kernel's key was printed")
	}
	for _, message := range inside.Messages() {
		if encoded, _ := json.Marshal(message); strings.Contains(string(encoded), `"`+kernelproto.Username+`"`) {
			t.Errorf("the kernel was asked: %s", encoded)
		}
	}
	runCommand(t, sb, 0, "connect", outside.ConnectionFile)
	requireParts(t, doctor("--json"), `"target":true,"reason":"you connected it","recorded":true`, `"problems":[]`)
	runCommand(t, sb, 0, "disconnect", outside.ConnectionFile)
	requireParts(t, doctor(), "not a target: you disconnected it")
}

func TestDoctorGivesEachProblemAFixThatWorks(t *testing.T) {
	sb, home := hostsSandbox(t)
	settings, broken := filepath.Join(sb.Workspace, "kerneltap.yaml"), filepath.Join(sb.Workspace, ".vscode", "mcp.json")
	writeFile(t, settings, "\nprob: live\n")
	writeFile(t, broken, "{\n\"token\": hunter2}")
	writeFile(t, filepath.Join(sb.Workspace, ".mcp.json"),
		`{"mcpServers": {"kerneltap": {"command": "/gone/kerneltap", "args": ["mcp", "--token", "hunter2"], "env": {"A": "hunter2"}}}}`)
	writeFile(t, filepath.Join(sb.Workspace, ".cursor", "mcp.json"), `{"mcpServers": {"kerneltap": {"url": "http://localhost/?t=hunter2"}}}`)
	writeFile(t, filepath.Join(home, ".codex", "config.toml"),
		"[mcp_servers.kerneltap]\ncommand = '"+kerneltest.Binary(t)+"'\nargs = ['mcp', '--workspace=/other']\nenv.A = 'hunter2'\n")
	must(t, os.Chmod(sb.StateDir, 0o755))

	text, machine := runCommand(t, sb, 1, "doctor").stdout.String(), runCommand(t, sb, 1, "doctor", "--json")
	requireParts(t, text, "kerneltap.yaml:2", "chmod 700 "+sb.StateDir, "/gone/kerneltap is missing", "kerneltap setup claude-code",
		"mcp.json: line 2: invalid JSON", "another workspace, /other", "lacks env_vars", "lacks tool_timeout_sec", "cursor (.cursor/mcp.json): unchecked")
	if strings.Contains(text+machine.stdout.String(), "hunter2") {
		t.Errorf("a credential was printed:\n%s", text)
	}
	var report struct{ Problems []struct{ Area, Fix string } }
	if machine.decode(&report); len(report.Problems) != 7 {
		t.Errorf("problems: %v", report.Problems)
	}

	must(t, os.Remove(settings))
	must(t, os.Remove(broken))
	must(t, os.Chmod(sb.StateDir, 0o700))
	runCommand(t, sb, 0, "setup", "claude-code")
	runCommand(t, sb, 0, "setup", "codex")
	runCommand(t, sb, 0, "doctor")

	must(t, os.Remove(sb.StateDir))
	runCommand(t, sb, 0, "doctor")
	must(t, os.WriteFile(sb.StateDir, nil, 0o600)) // fails if doctor made the directory
	requireParts(t, runCommand(t, sb, 1, "doctor").stdout.String(), "is not a directory", "KERNELTAP_STATE_DIR")
}

func TestSetupWithoutAHostListsThoseInTheProject(t *testing.T) {
	sb, _ := hostsSandbox(t)
	requireParts(t, runCommand(t, sb, 0, "setup").stdout.String(), "No host's files were found", "gemini, opencode")
	writeFile(t, filepath.Join(sb.Workspace, "GEMINI.md"), "")
	writeFile(t, filepath.Join(sb.Workspace, ".mcp.json"), "// mine\n{}")
	writeFile(t, filepath.Join(sb.Workspace, ".codex", "config.toml"), "[mcp_servers.kerneltap]\ncommand = 'kerneltap'\nargs = ['mcp']\n")
	runCommand(t, sb, 0, "setup", "opencode")
	requireParts(t, runCommand(t, sb, 0, "setup").stdout.String(), "claude-code (.mcp.json): its file has a problem",
		"codex (.codex/config.toml): its entry is out of date", "gemini (GEMINI.md): no entry", "opencode (opencode.json): has an entry")
	requireParts(t, runCommand(t, sb, 1, "doctor").stdout.String(), "line 1: the host refuses a file that has a comment")

	requireParts(t, runCommand(t, sb, 2, "setup", "--ask-once").stderr.String(), "name one host")
	requireParts(t, runCommand(t, sb, 0, "setup", "codex", "--ask-once").stderr.String(), `sets default_tools_approval_mode to "approve"`)
	requireParts(t, runCommand(t, sb, 0, "setup", "--json").stdout.String(), `"name":"codex"`, `"hasEntry":true`)
}

func TestDoctorsFixNamesTheSettingsThatItWasGiven(t *testing.T) {
	sb, _ := hostsSandbox(t)
	runCommand(t, sb, 0, "setup", "codex")
	config := filepath.Join(t.TempDir(), "config.yaml")
	writeFile(t, config, "mounts: [{name: gone, command: /gone/server, env: {A: '${SOME_TOKEN}'}}]\n")
	requireParts(t, runCommand(t, sb, 1, "doctor", "--config", config).stdout.String(), "lacks SOME_TOKEN", " --config "+config+"`")
	runCommand(t, sb, 0, "setup", "codex", "--config", config)
	requireParts(t, runCommand(t, sb, 1, "doctor", "--config", config).stdout.String(), "codex (.codex/config.toml): ok")
}
