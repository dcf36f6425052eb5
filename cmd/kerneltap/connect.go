package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/kernel/connect"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/settings"
)

var _ = register((*app).connectCommand, (*app).disconnectCommand)

type chooser func(ctx context.Context, config settings.Settings, set *targets.Set, query string) (connect.Outcome, error)

func (a *app) connectCommand() *cobra.Command {
	var options connect.Options
	var tokenFile string
	command := a.choiceCommand("connect KERNEL", "Let agents see a kernel, in any folder or on a server, and record its plots",
		func(ctx context.Context, config settings.Settings, set *targets.Set, query string) (_ connect.Outcome, err error) {
			if options.CAFile != "" {
				options.CAFile, err = filepath.Abs(options.CAFile)
			}
			if tokenFile != "" && err == nil {
				options.Token, err = a.readToken(ctx, tokenFile)
			}
			if err != nil {
				return connect.Outcome{}, err
			}
			return connect.Connect(ctx, config, set, query, options)
		})
	command.Long += "\nIt may also be the host of a server in your settings."
	flags := command.Flags()
	flags.StringVar(&tokenFile, "token-file", "", "read the server's token from this `file`; - for standard input")
	flags.StringVar(&options.CAFile, "ca-file", "", "also trust the certificate authorities in this PEM `file`")
	flags.StringVar(&options.Kernel, "kernel", "", "the `notebook` or id to choose among the server's kernels")
	flags.BoolVar(&options.Record, "record", false, "record a remote kernel too")
	return command
}

func (a *app) disconnectCommand() *cobra.Command {
	return a.choiceCommand("disconnect KERNEL", "Hide a kernel from agents, remove the probe, and delete its recording and token",
		func(ctx context.Context, config settings.Settings, set *targets.Set, query string) (connect.Outcome, error) {
			return connect.Choose(ctx, config, set, query, choices.Disconnected)
		})
}

func (a *app) choiceCommand(use, short string, choose chooser) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Long: short + ".\n\nKERNEL is a notebook, an id or its prefix, a connection file, or a URL from the browser.",
		Args: exactArguments(1), ValidArgsFunction: completeKernel,
		RunE: func(command *cobra.Command, args []string) error {
			config, err := a.loadSettings()
			if err != nil {
				return err
			}
			registry, err := userRegistry(config)
			if err != nil {
				return err
			}
			defer registry.Close()
			outcome, err := choose(command.Context(), config, registry.Targets, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "kernel": outcome.Kernel, "warnings": outcome.Warnings})
			}
			for _, warning := range outcome.Warnings {
				a.warn(warning)
			}
			return a.println(outcome.Message)
		},
	}
	a.addJSONFlag(command)
	return command
}
