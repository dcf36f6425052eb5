package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

var _ = register((*app).activityCommand)

func (a *app) activityCommand() *cobra.Command {
	var follow bool
	command := a.toolCommand(toolSpec{
		use: "activity", short: "Show what ran in a kernel", tool: tools.GetActivity,
		run: func(ctx context.Context, session *tools.Session, arguments map[string]any) error {
			result := session.Call(ctx, tools.GetActivity, arguments)
			if err := a.printLive(result); err != nil || !follow {
				return err
			}
			return a.follow(ctx, session, result, a.runPrinter(ctx, session, result.Ended))
		},
	})
	command.Flags().BoolVar(&follow, "follow", false, "keep printing runs as they end")
	return command
}

// runPrinter returns a function that prints each ended run that is not yet in printed.
func (a *app) runPrinter(ctx context.Context, session *tools.Session, printed map[string]bool) func(*kernel.Kernel) error {
	return func(target *kernel.Kernel) error {
		ended := map[string]bool{}
		for _, run := range target.History.Runs() {
			if run.Status == capture.StatusRunning {
				continue
			}
			ended[run.ID] = true
			if printed[run.ID] {
				continue
			}
			// In a flood the run may be dropped before it is asked for.
			if result := session.Call(ctx, tools.GetActivity, map[string]any{"kernel": target.ID, "id": run.ID}); result.Err == nil {
				if err := a.printResult(result); err != nil {
					return err
				}
			}
		}
		printed = ended
		return nil
	}
}
