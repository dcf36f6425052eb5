package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

var _ = register((*app).graphCommand)

func (a *app) graphCommand() *cobra.Command {
	var format *choice
	command := a.toolCommand(toolSpec{
		use: "graph NOTEBOOK", short: "Show which cells feed which, and what a change affects", tool: saved.Graph,
		without: []string{"format"},
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			if arguments["format"] = format.value; a.json {
				arguments["format"] = "json"
			}
			result := session.Call(ctx, saved.Graph, arguments)
			if result.Err != nil {
				return result.Err
			}
			return a.println(result.Text)
		},
	})
	format = addChoice(command, "format", "the graph's form", "text", "json", "mermaid", "dot")
	return command
}
