package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/connect"
	"github.com/kerneltap/kerneltap/internal/kernel/naming"
	"github.com/kerneltap/kerneltap/internal/state/choices"
)

var _ = register((*app).kernelsCommand)

func (a *app) kernelsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "kernels",
		Short: "List every kernel found, and whether an agent in this workspace sees it",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			config, err := a.loadSettings()
			if err != nil {
				return err
			}
			workspace := catalog.WorkspaceOf(config)
			rows := []connect.Row{}
			var namer naming.Namer
			defer namer.Close()
			for _, kernel := range catalog.AskServers(command.Context(), namer.List(command.Context(), scanKernels, inspect.Mode(config.Probe), naming.Any)) {
				rows = append(rows, connect.RowOf(kernel, workspace))
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "kernels": rows})
			}
			return a.printKernels(rows)
		},
	}
	a.addJSONFlag(command)
	return command
}

func scanKernels(ctx context.Context) []catalog.KernelInfo {
	store, _ := choices.Open() // without a state directory, no kernel is connected
	return catalog.List(ctx, discovery.NewFinder(discovery.RuntimeDirs()), store)
}

func (a *app) printKernels(rows []connect.Row) error {
	var running []connect.Row
	var ids []string
	for _, row := range rows {
		if row.State != connect.Stale {
			running, ids = append(running, row), append(ids, row.ID)
		}
	}
	if stale := len(rows) - len(running); stale > 0 {
		defer a.warn(fmt.Sprintf("%d stale connection file(s) left out; --json lists them", stale))
	}
	if len(running) == 0 {
		return a.println("No kernel is running. Looked in " + strings.Join(discovery.RuntimeDirs(), ", ") + " and among your processes.")
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "ID\tNOTEBOOK\tLANGUAGE\tSTATE\tTARGET\tRECORDED")
	for _, row := range running {
		if row.Notebook == "" && row.Directory != "" {
			row.Notebook = "(none, in " + row.Directory + ")"
		}
		if row.Server != "" {
			row.Notebook = cmp.Or(row.Notebook, "(none)") + " on " + row.Server
		}
		target, recorded := yesNo(row.Target), yesNo(row.Recorded)
		switch {
		case row.Connected:
			target += " (connected)"
		case row.Disconnected:
			target += " (disconnected)"
		}
		if row.RecordingProblem != "" {
			recorded += ": " + row.RecordingProblem
		}
		cells := []string{catalog.ShortID(row.ID, ids), row.Notebook, row.Language, row.State, target, recorded}
		for i, cell := range cells {
			cells[i] = cmp.Or(termtext.Line(cell, 200), "-")
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	err := table.Flush()
	told := map[string]bool{"": true}
	for _, row := range running {
		if !told[row.Problem] {
			told[row.Problem] = true
			a.warn(row.Problem)
		}
	}
	return err
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func completeKernel(command *cobra.Command, _ []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, kernel := range scanKernels(command.Context()) {
		switch {
		case !kernel.Running:
		case kernel.Notebook != "":
			names = append(names, termtext.Line(filepath.Base(kernel.Notebook), 200))
		default:
			names = append(names, termtext.Line(kernel.ID, 200))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
