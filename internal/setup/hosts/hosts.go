// Package hosts registers kerneltap with the programs that run coding agents, and reads back what
// is registered. Their files belong to the user, so edits are made in place, by position.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

// entryName is our key among a host's servers.
const entryName = "kerneltap"

// Host is a program that starts MCP servers.
type Host struct {
	Name string
	Next string // what the user does after the entry is written

	aliases   []string
	file      string   // in the workspace
	otherFile string   // another name that it may have
	signs     []string // other files that show the host is used in a project
	servers   string   // the top-level key that holds the entries
	syntax    syntax
	noMark    bool           // it refuses a file that has a byte order mark
	transport string         // the entry's "type", if it has one
	oneList   bool           // "command" lists the program and its arguments
	variable  *regexp.Regexp // what the host substitutes in an entry, with no escape
	needs     func(Launch) []setting
	asking    asking
	// userFile names the file that serves all projects. It is only ever read.
	userFile func(home string) string
}

var dollarBrace = regexp.MustCompile(`\$\{`)

// All lists the hosts. Each is set up in its project-level file, as an entry names one workspace.
var All = []Host{
	{
		Name: "claude-code", aliases: []string{"claude"}, file: ".mcp.json", signs: []string{".claude", "CLAUDE.md"}, servers: "mcpServers",
		syntax: jsonSyntax{noComments: true, noTrailingCommas: true}, transport: "stdio", variable: dollarBrace,
		asking: asking{file: ".claude/settings.local.json", off: &setting{path: []string{"permissions", "allow"}, value: []string{"mcp__" + entryName}}},
		Next:   "Start Claude Code in the workspace, and approve the server when it asks.",
	},
	{
		Name: "cursor", file: ".cursor/mcp.json", signs: []string{".cursor", ".cursorrules"}, servers: "mcpServers",
		syntax: jsonSyntax{}, transport: "stdio", variable: dollarBrace,
		Next:     "Open the workspace in Cursor, and turn the server on in its MCP settings.",
		userFile: func(home string) string { return filepath.Join(home, ".cursor", "mcp.json") },
	},
	{
		Name: "vscode", file: ".vscode/mcp.json", signs: []string{".vscode"}, servers: "servers",
		syntax: jsonSyntax{}, transport: "stdio", variable: dollarBrace,
		Next: "Open the workspace in VS Code, and trust the server when it asks.",
	},
	{
		Name: "codex", file: ".codex/config.toml", signs: []string{".codex"}, servers: "mcp_servers",
		syntax: tomlSyntax{}, needs: codexNeeds,
		asking: asking{off: &setting{path: []string{"default_tools_approval_mode"}, value: "approve", overrides: true}},
		Next:   "Start Codex in the workspace, and trust the project: only then does Codex read this file.",
		userFile: func(home string) string {
			return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
		},
	},
	{
		Name: "gemini", aliases: []string{"gemini-cli"}, file: ".gemini/settings.json", signs: []string{".gemini", "GEMINI.md"}, servers: "mcpServers",
		syntax: jsonSyntax{noTrailingCommas: true}, noMark: true, variable: regexp.MustCompile(`\$[{\w]`), needs: geminiNeeds,
		asking:   asking{off: &setting{path: []string{"trust"}, value: literal("true"), overrides: true}},
		Next:     "Start Gemini CLI in the workspace, and trust the folder: only then does it read this file.",
		userFile: func(home string) string { return filepath.Join(home, ".gemini", "settings.json") },
	},
	{
		Name: "opencode", file: "opencode.json", otherFile: "opencode.jsonc", signs: []string{".opencode"}, servers: "mcp",
		syntax: jsonSyntax{}, transport: "local", oneList: true, variable: regexp.MustCompile(`\{(env|file):`), needs: opencodeNeeds,
		asking: asking{never: true},
		Next:   "Start opencode in the workspace.",
		userFile: func(home string) string {
			return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "opencode", "opencode.json")
		},
	},
}

// Names returns the hosts' names, without aliases.
func Names() (names []string) {
	for _, host := range All {
		names = append(names, host.Name)
	}
	return names
}

// Named returns the host with that name or alias, in any letter case.
func Named(name string) (Host, error) {
	lower := strings.ToLower(name)
	for _, host := range All {
		if host.Name == lower || slices.Contains(host.aliases, lower) {
			return host, nil
		}
	}
	return Host{}, fault.New(fault.InvalidInput, "unknown host %q; use one of %s", name, strings.Join(Names(), ", "))
}

// File returns the path of the host's file in a workspace.
func (h Host) File(workspace string) string {
	return h.inUse(filepath.Join(workspace, filepath.FromSlash(h.file)))
}

// inUse returns the usual path, unless the file has its other name or our entry is there.
func (h Host) inUse(usual string) string {
	other := filepath.Join(filepath.Dir(usual), h.otherFile)
	if h.otherFile == "" || !exists(other) {
		return usual
	}
	if entry, _ := h.Read(other, ""); entry != nil || !exists(usual) {
		return other
	}
	return usual
}

// Sign returns the name of a file or folder that shows the host is used in a workspace, or "".
func (h Host) Sign(workspace string) string {
	for _, name := range append([]string{h.file, h.otherFile}, h.signs...) {
		if name != "" && exists(filepath.Join(workspace, filepath.FromSlash(name))) {
			return name
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// UserFile returns the path of the host's file for all projects, or "" if it is not known.
func (h Host) UserFile() string {
	home, err := os.UserHomeDir()
	if err != nil || h.userFile == nil {
		return ""
	}
	return h.inUse(h.userFile(home))
}
