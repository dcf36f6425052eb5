package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/saved"
)

var _ = register((*app).captureCommand, (*app).cardCommand, (*app).verifyCommand)

func (a *app) captureCommand() *cobra.Command {
	return a.toolCommand(toolSpec{
		use: "capture NOTEBOOK", short: "Store a notebook and its audit as evidence", tool: saved.Capture,
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			return printValue(a, session.Call(ctx, saved.Capture, arguments), a.printCapture)
		},
	})
}

func (a *app) printCapture(captured saved.Captured) error {
	capture := captured.Capture
	for _, warning := range capture.Warnings {
		a.warn(warning)
	}
	lines := []string{fmt.Sprintf("%s: %d bytes, sha256 %s", capture.Notebook.Path, capture.Notebook.Bytes, capture.Notebook.SHA256)}
	for _, file := range capture.Environment {
		lines = append(lines, "Environment: "+file.Path)
	}
	lines = append(lines, report.Summary([]report.Audited{{Analysis: capture.Analysis}}))
	if captured.EvidenceID != "" {
		lines = append(lines, fmt.Sprintf("Stored as %s in %s", captured.EvidenceID, captured.RecordPath))
	}
	return a.println(termtext.Clean(strings.Join(lines, "\n")))
}

func (a *app) cardCommand() *cobra.Command {
	var format *choice
	command := a.toolCommand(toolSpec{
		use: "card NOTEBOOK", short: "Write a page on a notebook for a reviewer", tool: saved.Card,
		positional: []string{"path"}, without: []string{"capture"},
		run: func(ctx context.Context, session *tool.Session, arguments map[string]any) error {
			return printValue(a, session.Call(ctx, saved.Card, arguments), func(card saved.Review) error {
				if format.value == "sarif" {
					return a.printJSON(card.SARIF)
				}
				return a.println(strings.TrimRight(card.Markdown, "\n"))
			})
		},
	})
	format = addChoice(command, "format", "the card's form", "markdown", "sarif")
	return command
}

// printValue prints the answer of a tool that answers in JSON: as it is under --json, else through show.
func printValue[V tool.Value](a *app, result tool.Result, show func(V) error) error {
	switch {
	case result.Err != nil:
		return result.Err
	case a.json:
		return a.printJSON(result.Value)
	}
	return show(result.Value.(V))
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
