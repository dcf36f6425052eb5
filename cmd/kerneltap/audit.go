package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/kerneltap/kerneltap/internal/audit"
	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/notebook"
)

var _ = register((*app).auditCommand)

const failNever = "never"

type auditor struct {
	*app
	format, failOn *choice
	ignore         []string
	showInfo       bool
	config         settings.Settings
}

func (a *app) auditCommand() *cobra.Command {
	au := &auditor{app: a}
	var watch bool
	command := &cobra.Command{
		Use:   "audit [PATH...]",
		Short: "Find what will stop saved notebooks from running elsewhere",
		RunE: func(command *cobra.Command, paths []string) (err error) {
			if a.json = a.json || au.format.value == "json"; a.json {
				au.format.value = "json"
			}
			if au.config, err = a.loadSettings(); err != nil {
				return err
			}
			if len(paths) == 0 {
				paths = []string{"."}
			}
			if watch {
				return au.watch(command.Context(), paths)
			}
			return au.once(command.Context(), paths)
		},
	}
	au.format = addChoice(command, "format", "the report's form", "text", "json", "markdown", "sarif")
	au.failOn = addChoice(command, "fail-on", "exit 1 on findings of this severity or higher", "warning", "info", "error", failNever)
	command.Flags().StringSliceVar(&au.ignore, "ignore", nil, "skip the rule with this `code`")
	command.Flags().BoolVar(&au.showInfo, "show-info", false, "list info findings in text, instead of counting them")
	command.Flags().BoolVar(&watch, "watch", false, "report again whenever the findings change")
	a.addJSONFlag(command)
	_ = command.RegisterFlagCompletionFunc("ignore", completeRule)
	return command
}

func (au *auditor) once(ctx context.Context, paths []string) error {
	found := audit.Find(ctx, paths)
	for _, warning := range found.Warnings {
		au.warn(warning)
	}
	step, finish := au.progress(len(found.Notebooks))
	results, err := au.run(ctx, found, step)
	finish()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(au.stdout, 64<<10)
	if err := au.write(out, found, results); err != nil {
		return err
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return au.verdict(results)
}

func (au *auditor) watch(ctx context.Context, paths []string) error {
	var last []byte
	return audit.Watch(ctx, paths, func(found audit.Found) error {
		results, err := au.run(ctx, found, func() {})
		if err != nil {
			return err
		}
		var latest bytes.Buffer
		if err := au.write(&latest, found, results); err != nil || bytes.Equal(latest.Bytes(), last) {
			return err
		}
		last = latest.Bytes()
		_, err = au.stdout.Write(last)
		au.warn("audited at " + time.Now().Format(time.TimeOnly) + "; watching, press Ctrl-C to stop")
		return err
	})
}

func (au *auditor) run(ctx context.Context, found audit.Found, step func()) ([]report.Audited, error) {
	opener, err := nbfile.Anywhere(au.config, au.ignore...)
	if err != nil {
		return nil, err
	}
	defer opener.Close()
	format := au.format.value
	details := report.Details{Regions: format == "sarif", Sources: format == "text" || format == "markdown"}
	return audit.Run(ctx, opener, found.Notebooks, details, step)
}

func (au *auditor) write(out io.Writer, found audit.Found, results []report.Audited) error {
	others := found.OtherFormats()
	passedOver := report.PassedOver(others)
	if format := au.format.value; passedOver != "" && (format == "json" || format == "sarif") {
		au.warn(strings.TrimSpace(passedOver))
	}
	switch au.format.value {
	case "json":
		return writeJSON(out, auditJSON(results))
	case "sarif":
		root, err := os.Getwd()
		if err != nil {
			return err
		}
		return writeJSON(out, report.SARIF(results, root))
	case "markdown":
		_, err := io.WriteString(out, report.Markdown(results, others...))
		return err
	}
	style := report.Style{Colour: usesColour(au.stdout), Info: au.showInfo || au.failOn.value == "info"}
	if err := writeText(out, report.WorstFirst(results), style); err != nil {
		return err
	}
	_, err := io.WriteString(out, report.TextSummary(results, style)+passedOver)
	return err
}

// writeText redacts and formats the results on every core.
func writeText(out io.Writer, results []report.Audited, style report.Style) error {
	texts := make([]bytes.Buffer, len(results))
	var writers errgroup.Group
	cores := runtime.GOMAXPROCS(0)
	for first := range cores {
		writers.Go(func() (err error) {
			for i := first; i < len(results) && err == nil; i += cores {
				err = report.Text(&texts[i], results[i], style)
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	for i := range texts {
		if _, err := texts[i].WriteTo(out); err != nil {
			return err
		}
	}
	return nil
}

func auditJSON(results []report.Audited) any {
	type entry struct {
		Path     string             `json:"path"`
		OK       bool               `json:"ok"`
		Analysis *notebook.Analysis `json:"analysis,omitzero"`
		Error    *fault.Error       `json:"error,omitzero"`
	}
	entries := make([]entry, len(results))
	for i, result := range results {
		entries[i] = entry{Path: result.Path, OK: result.Err == nil, Error: result.Err}
		if result.Err == nil {
			entries[i].Analysis = &results[i].Analysis
		}
	}
	return map[string]any{"notebooks": entries}
}

func (au *auditor) verdict(results []report.Audited) error {
	fails := func(issue notebook.Issue) bool {
		return au.failOn.value != failNever && issue.Severity.AtLeast(notebook.Severity(au.failOn.value))
	}
	switch {
	case slices.ContainsFunc(results, func(r report.Audited) bool { return r.Err != nil }):
		return exitStatus(exitError)
	case slices.ContainsFunc(results, func(r report.Audited) bool { return slices.ContainsFunc(r.Analysis.Issues, fails) }):
		return exitStatus(exitFindings)
	}
	return nil
}
