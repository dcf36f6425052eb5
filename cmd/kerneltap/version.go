package main

import (
	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/version"
)

var _ = register((*app).versionCommand)

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "version": version.String()})
			}
			return a.println("kerneltap " + version.String())
		},
	}
	a.addJSONFlag(command)
	return command
}
