// Package hosts registers kerneltap with the programs that run coding agents, and reads back what
// is registered. Their files belong to the user, so edits are made in place, by position.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"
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

	aliases []string
	file    string // in the workspace
	servers string // the top-level key that holds the entries
	syntax  syntax
	typed   bool // an entry says "type": "stdio"
	expands bool // ${...} in an entry is substituted, and has no escape
	// userFile names the file that serves all projects. It is only ever read.
	userFile func(home string) string
}

// All lists the hosts. Each is set up in its project-level file, as an entry names one workspace.
var All = []Host{
	{
		Name: "claude-code", aliases: []string{"claude"}, file: ".mcp.json", servers: "mcpServers",
		syntax: jsonSyntax{}, typed: true, expands: true,
		Next: "Start Claude Code in the workspace, and approve the server when it asks.",
	},
	{
		Name: "cursor", file: ".cursor/mcp.json", servers: "mcpServers",
		syntax: jsonSyntax{}, typed: true, expands: true,
		Next:     "Open the workspace in Cursor, and turn the server on in its MCP settings.",
		userFile: func(home string) string { return filepath.Join(home, ".cursor", "mcp.json") },
	},
	{
		Name: "vscode", file: ".vscode/mcp.json", servers: "servers",
		syntax: jsonSyntax{}, typed: true, expands: true,
		Next: "Open the workspace in VS Code, and trust the server when it asks.",
	},
	{
		Name: "codex", file: ".codex/config.toml", servers: "mcp_servers", syntax: tomlSyntax{},
		Next: "Start Codex in the workspace, and trust the project: only then does Codex read this file.",
		userFile: func(home string) string {
			return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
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
	return filepath.Join(workspace, filepath.FromSlash(h.file))
}

// UserFile returns the path of the host's file for all projects, or "" if it is not known.
func (h Host) UserFile() string {
	home, err := os.UserHomeDir()
	if err != nil || h.userFile == nil {
		return ""
	}
	return h.userFile(home)
}
