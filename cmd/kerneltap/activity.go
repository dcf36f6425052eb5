package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

var _ = register((*app).activityCommand)

func (a *app) activityCommand() *cobra.Command {
	var follow bool
	command := a.toolCommand(toolSpec{
		use: "activity", short: "Show what ran in a kernel", tool: live.GetActivity,
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			result := session.Call(ctx, live.GetActivity, arguments)
			if err := a.printLive(result); err != nil || !follow {
				return err
			}
			return a.follow(ctx, session, result, a.runPrinter(ctx, session, result.Value.(live.Activity).Ended))
		},
	})
	command.Flags().BoolVar(&follow, "follow", false, "keep printing runs as they end")
	return command
}

// runPrinter returns a function that prints each ended run that is not yet in printed.
func (a *app) runPrinter(ctx context.Context, session *tool.Session, printed []string) func(*kernel.Kernel) error {
	return func(target *kernel.Kernel) error {
		var ended []string
		for _, run := range target.History.Runs() {
			if run.Status == capture.StatusRunning {
				continue
			}
			ended = append(ended, run.ID)
			if slices.Contains(printed, run.ID) {
				continue
			}
			// In a flood the run may be dropped before it is asked for.
			if result := session.Call(ctx, live.GetActivity, map[string]any{"kernel": target.ID, "id": run.ID}); result.Err == nil {
				if err := a.printResult(result); err != nil {
					return err
				}
			}
		}
		printed = ended
		return nil
	}
}
