package main

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/audit/nbedit"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
)

var _ = register((*app).undoCommand)

func (a *app) undoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "undo NOTEBOOK",
		Short: "Take back an agent's last edit to a notebook's file",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			if err := requireClosed(command.Context(), path); err != nil {
				return err
			}
			undone, err := nbedit.Undo(path)
			switch {
			case err != nil:
				return err
			case a.json:
				return a.printJSON(map[string]any{"ok": true, "path": undone.Path, "remaining": undone.Remaining})
			}
			return a.println(fmt.Sprintf("Undid the last edit to %s; %s left to undo.", termtext.Line(args[0], 300), termtext.Count(undone.Remaining, "edit")))
		},
	}
	a.addJSONFlag(command)
	return command
}

// requireClosed refuses a notebook that a browser has, whose next save would overwrite the file.
func requireClosed(ctx context.Context, path string) error {
	tabs := lab.New()
	defer tabs.Close()
	presence, err := tabs.Local(ctx, path)
	if err == nil && (presence.Tab != nil || presence.Browser) {
		return fault.New(fault.Conflict, "The notebook is open in a browser, or may be, so its file was not changed. "+
			"Use Undo at the cell, or close the notebook, shut down its kernel and try again.")
	}
	return err
}
