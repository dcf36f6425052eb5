package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool/tools"
)

var _ = register((*app).captureCommand, (*app).cardCommand, (*app).verifyCommand)

func (a *app) captureCommand() *cobra.Command {
	return a.toolCommand(toolSpec{
		use: "capture NOTEBOOK", short: "Store a notebook and its audit as evidence", tool: tools.CaptureNotebook,
		run: func(ctx context.Context, session *tools.Session, arguments map[string]any) error {
			return a.printData(session.Call(ctx, tools.CaptureNotebook, arguments), a.printCapture)
		},
	})
}

func (a *app) printCapture(data map[string]any) error {
	capture := data["capture"].(evidence.Capture)
	for _, warning := range capture.Warnings {
		a.warn(warning)
	}
	lines := []string{fmt.Sprintf("%s: %d bytes, sha256 %s", capture.Notebook.Path, capture.Notebook.Bytes, capture.Notebook.SHA256)}
	for _, file := range capture.Environment {
		lines = append(lines, "Environment: "+file.Path)
	}
	lines = append(lines, report.Summary([]report.Audited{{Analysis: capture.Analysis}}))
	if id, stored := data["evidenceId"]; stored {
		lines = append(lines, fmt.Sprintf("Stored as %s in %s", id, data["recordPath"]))
	}
	return a.println(termtext.Clean(strings.Join(lines, "\n")))
}

func (a *app) cardCommand() *cobra.Command {
	var format *choice
	command := a.toolCommand(toolSpec{
		use: "card NOTEBOOK", short: "Write a page on a notebook for a reviewer", tool: tools.NotebookCard,
		positional: []string{"path"}, without: []string{"capture"},
		run: func(ctx context.Context, session *tools.Session, arguments map[string]any) error {
			return a.printData(session.Call(ctx, tools.NotebookCard, arguments), func(data map[string]any) error {
				if format.value == "sarif" {
					return a.printJSON(data["sarif"])
				}
				return a.println(strings.TrimRight(data["markdown"].(string), "\n"))
			})
		},
	})
	format = addChoice(command, "format", "the card's form", "markdown", "sarif")
	return command
}

// printData prints the answer of a tool that answers in JSON: as it is under --json, else through show.
func (a *app) printData(result tools.Result, show func(map[string]any) error) error {
	switch {
	case result.Err != nil:
		return result.Err
	case a.json:
		return a.printJSON(result.Data)
	}
	return show(result.Data.(map[string]any))
}

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify RECORD",
		Short: "Check a record, by its path or id, and say what has changed since",
		Args:  exactArguments(1),
		RunE: func(_ *cobra.Command, args []string) error {
			config, err := a.loadSettings()
			if err != nil {
				return err
			}
			verification, err := evidence.Verify(config.Workspace, args[0], config.Notebook)
			if err != nil {
				return err
			}
			if a.json {
				err = a.printJSON(map[string]any{"ok": true, "verification": verification})
			} else {
				err = a.println(strings.TrimRight(verification.Text(), "\n"))
			}
			if err == nil && !verification.OK() {
				return exitStatus(exitFindings)
			}
			return err
		},
	}
	a.addJSONFlag(command)
	return command
}
