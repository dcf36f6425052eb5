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
	var printOnly, askOnce bool
	names := strings.Join(hosts.Names(), ", ")
	command := &cobra.Command{
		Use:   "setup [HOST]",
		Short: "Register kerneltap with an agent's host, or install the JupyterLab extension",
		Long: "Register kerneltap with an agent's host, for this workspace.\n\nHOST is one of " + names + ".\n`setup " + jupyterLab +
			"` installs the JupyterLab extension instead. Without HOST, list the hosts that the project uses.",
		ValidArgs: append(hosts.Names(), jupyterLab),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || askOnce && (len(args) == 0 || args[0] == jupyterLab) {
				return fault.New(fault.InvalidInput, "name one host: %s", names)
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listHosts()
			}
			return a.setup(args[0], printOnly, askOnce)
		},
	}
	command.Flags().BoolVar(&printOnly, "print", false, "print the entry, and change nothing")
	command.Flags().BoolVar(&askOnce, "ask-once", false, "tell the host not to ask about kerneltap's tools, so that only kerneltap asks")
	a.addJSONFlag(command)
	return command
}

func (a *app) setup(name string, printOnly, askOnce bool) error {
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
	launch.AskOnce = askOnce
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
	if askOnce {
		a.warn(host.AskOnceNotice(launch.Workspace))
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

// foundHost is a host that a project shows signs of.
type foundHost struct {
	Name     string `json:"name"`
	File     string `json:"file"` // the sign
	HasEntry bool   `json:"hasEntry"`
}

func (a *app) listHosts() error {
	launch, err := a.hostLaunch()
	if err != nil {
		return err
	}
	found, lines := []foundHost{}, []string{"Hosts found in " + launch.Workspace + ":"}
	for _, host := range hosts.All {
		sign := host.Sign(launch.Workspace)
		if sign == "" {
			continue
		}
		file := host.File(launch.Workspace)
		entry, err := host.Read(file, launch.Workspace)
		state := "has an entry"
		switch {
		case err != nil:
			state = "its file has a problem, which `kerneltap doctor` explains"
		case entry == nil:
			state = "no entry; run `kerneltap setup " + host.Name + "`"
		case !entry.Indirect && len(host.Lacks(file, launch)) > 0:
			state = "its entry is out of date; run `kerneltap setup " + host.Name + "`"
		}
		found = append(found, foundHost{host.Name, filepath.Join(launch.Workspace, sign), entry != nil})
		lines = append(lines, fmt.Sprintf("  %s (%s): %s", host.Name, sign, state))
	}
	if a.json {
		return a.printJSON(map[string]any{"ok": true, "hosts": found})
	}
	if len(found) == 0 {
		lines = []string{"No host's files were found in " + launch.Workspace + "."}
	}
	lines = append(lines, "Nothing was changed. `kerneltap setup HOST` takes one of "+strings.Join(hosts.Names(), ", ")+".")
	return a.println(termtext.Clean(strings.Join(lines, "\n")))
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
	launch.Workspace, launch.Variables = config.Workspace, config.Variables
	if a.options.ConfigFile != "" {
		if launch.ConfigFile, err = filepath.Abs(config.UserFile); err != nil {
			return launch, err
		}
	}
	launch.Binary, err = hosts.Binary()
	return launch, err
}
