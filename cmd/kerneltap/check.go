package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).checkCommand)

func (a *app) checkCommand() *cobra.Command {
	var tab bool
	command := a.toolCommand(toolSpec{
		use: "check", short: "Show where a kernel and its saved notebook disagree", tool: live.CheckState, without: []string{"saved"},
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			arguments["saved"] = !tab
			result := session.Call(ctx, live.CheckState, arguments)
			if err := a.printLive(result); err != nil {
				return err
			}
			if check, checked := result.Value.(live.StateCheck); checked && !check.Agrees() {
				return exitStatus(exitFindings)
			}
			return nil
		},
	})
	command.Flags().BoolVar(&tab, "tab", false, "compare the notebook as it is in JupyterLab, not the saved file")
	return command
}
