package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// groupCommands sorts the help by what a user wants to do. Cobra lists the others last.
func groupCommands(root *cobra.Command) {
	for _, group := range []struct{ title, names string }{
		{"Set up:", "setup doctor install-kernel mcp"},
		{"Choose what agents see and do:", "kernels connect disconnect approvals approve deny panel"},
		{"In a running kernel:", "vars inspect images activity stack env check exec interrupt restart"},
		{"Saved notebooks:", "audit replay rules graph capture card verify undo"},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range root.Commands() {
			if slices.Contains(strings.Fields(group.names), command.Name()) {
				command.GroupID = group.title
			}
		}
	}
}
