// Command kerneltap lets a coding agent, or a user at a terminal, inspect running Jupyter kernels.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/debuglog"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
)

const (
	exitFindings = 1
	exitError    = 2
)

// exitStatus ends the program with a status, after all has been printed.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// app is what all commands share.
type app struct {
	stdout, stderr io.Writer
	options        settings.Options
	json           bool
}

var commands []func(*app) *cobra.Command

// register is called beside each command's definition.
func register(builders ...func(*app) *cobra.Command) bool {
	commands = append(commands, builders...)
	return true
}

func main() {
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	if err := debuglog.Start(a.stderr); err != nil {
		a.warn(err.Error())
	}
	err := a.rootCommand().ExecuteContext(ctx)
	if status, printed := errors.AsType[exitStatus](err); printed {
		return int(status)
	}
	if err == nil {
		return 0
	}
	failure := fault.Of(err, fault.InvalidInput)
	// A mistake in the flags stops them from being read.
	if a.json || slices.Contains(os.Args[1:], "--json") {
		_ = a.printJSON(tool.Result{Err: &fault.Error{Code: failure.Code, Message: remote.HideTokens(failure.Message)}}.Envelope())
	} else {
		a.warn(remote.HideTokens(err.Error()))
	}
	return exitError
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kerneltap",
		Short:         "Let a coding agent work beside you in Jupyter: inspect kernels, edit and run cells, replay notebooks",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	root.PersistentFlags().StringVar(&a.options.Workspace, "workspace", "", "the project's `folder` (default: from the settings, else the current one)")
	root.PersistentFlags().StringVar(&a.options.ConfigFile, "config", "", "the user's settings `file`")
	for _, build := range commands {
		root.AddCommand(build(a))
	}
	groupCommands(root)
	return root
}

func (a *app) loadSettings() (settings.Settings, error) {
	config, err := settings.Load(a.options)
	for _, warning := range config.Warnings {
		a.warn(warning)
	}
	return config, err
}

func (a *app) warn(message string) {
	_, _ = fmt.Fprintln(a.stderr, "kerneltap: "+termtext.Clean(message))
}
