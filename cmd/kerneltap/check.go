package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).checkCommand)

func (a *app) checkCommand() *cobra.Command {
	return a.toolCommand(toolSpec{
		use: "check", short: "Show where a kernel and its saved notebook disagree", tool: live.CheckState,
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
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
}
