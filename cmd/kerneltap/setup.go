package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/setup/hosts"
)

var _ = register((*app).setupCommand)

const actionPrinted hosts.Action = "printed"

func (a *app) setupCommand() *cobra.Command {
	var printOnly bool
	names := strings.Join(hosts.Names(), ", ")
	command := &cobra.Command{
		Use:       "setup HOST",
		Short:     "Register kerneltap for this workspace with one of " + names + "; or, with " + jupyterLab + ", install its extension",
		ValidArgs: append(hosts.Names(), jupyterLab),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fault.New(fault.InvalidInput, "name one host: %s", names)
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error { return a.setup(args[0], printOnly) },
	}
	command.Flags().BoolVar(&printOnly, "print", false, "print the entry, and change nothing")
	a.addJSONFlag(command)
	return command
}

func (a *app) setup(name string, printOnly bool) error {
	if name == jupyterLab {
		return a.setupJupyterLab(printOnly)
	}
	host, err := hosts.Named(name)
	if err != nil {
		return err
	}
	launch, err := a.hostLaunch()
	if err != nil {
		return err
	}
	entry, err := host.Snippet(launch)
	if err != nil {
		return err
	}
	file, action := host.File(launch.Workspace), actionPrinted
	if !printOnly {
		if action, err = host.Setup(launch); err != nil {
			return err
		}
	}
	if hosts.SameFile(file, host.UserFile()) {
		a.warn(fmt.Sprintf("%s serves all your projects, so each of them gets the workspace %s", file, launch.Workspace))
	}
	switch {
	case a.json:
		return a.printJSON(map[string]any{"ok": true, "host": host.Name, "file": file, "action": action, "entry": entry})
	case printOnly:
		a.warn("nothing was changed; this belongs in " + file)
		return a.println(strings.TrimSuffix(entry, "\n"))
	}
	done := map[hosts.Action]string{
		hosts.Added: "Added kerneltap to", hosts.Updated: "Updated kerneltap in", hosts.Unchanged: "kerneltap is already set up in",
	}
	return a.println(termtext.Clean(fmt.Sprintf("%s %s\n%s", done[action], file, host.Next)))
}

func (a *app) hostLaunch() (launch hosts.Launch, err error) {
	config, err := a.loadSettings()
	if err != nil {
		return launch, err
	}
	if config.WorkspaceTooWide() {
		return launch, fault.New(fault.InvalidInput,
			"%s is too wide to be the workspace by default; run this in your project's folder, or pass --workspace", config.Workspace)
	}
	launch.Workspace = config.Workspace
	if a.options.ConfigFile != "" {
		if launch.ConfigFile, err = filepath.Abs(config.UserFile); err != nil {
			return launch, err
		}
	}
	launch.Binary, err = hosts.Binary()
	return launch, err
}
