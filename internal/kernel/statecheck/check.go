package statecheck

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/nb/drift"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

// LanguageError reports a notebook that is not in Python.
type LanguageError struct{ Language string }

func (e LanguageError) Error() string {
	return fmt.Sprintf("only Python can be compared with its kernel, and this notebook is in %.40s", e.Language)
}

// Check compares a notebook, as it was saved at a given time, with its kernel. The report is redacted.
// The error is a [LanguageError], or one of those of notebook.Parse.
func Check(notebookJSON []byte, kernel Kernel, saved time.Time) (Report, error) {
	document, err := ipynb.Read(notebookJSON)
	if err != nil {
		return Report{}, err
	}
	if document.GuessLanguage(); document.Language != "python" {
		return Report{}, LanguageError{secrets.Redact(document.Language)}
	}
	file := drift.File{Platform: document.Platform, Saved: saved}
	for i := range document.Cells {
		if cell := &document.Cells[i]; cell.Type == ipynb.Code && cell.Language == "python" {
			file.Cells = append(file.Cells, drift.Cell{
				Number: cell.Number, Count: cell.Count, Source: cell.Source,
				HasOutput: len(cell.Outputs) > 0, MayFail: slices.Contains(cell.Tags, "raises-exception"),
			})
		}
	}
	live := drift.Kernel{Unplaced: kernel.Unplaced, Complete: kernel.Complete, Started: kernel.Started, Names: kernel.Variables, Supplied: kernel.Supplied}
	outcomes := map[string]drift.Outcome{"ok": drift.Succeeded, "error": drift.Failed, "running": drift.Running}
	for _, run := range kernel.Runs {
		outcome, known := outcomes[run.Status]
		if !known {
			outcome = drift.Unrecorded
		}
		live.Runs = append(live.Runs, drift.Run{
			Code: run.Code, Count: run.Count, Outcome: outcome, FailedLine: run.FailedLine,
			ByAgent: run.ByAgent, Scratch: run.Scratch, Earliest: run.Earliest, Latest: run.Latest,
		})
	}
	return reportOf(document, drift.Compare(file, live), kernel.Variables), nil
}

func reportOf(document *ipynb.Document, found drift.Report, variables map[string]string) Report {
	redactor := redact.New(rules.FindCredentials(document))
	fields := func(texts []string, clean func(string) string) []string {
		cleaned := make([]string, len(texts))
		for i, text := range texts {
			cleaned[i] = clean(text)
		}
		return cleaned
	}
	report := Report{
		Findings: []Finding{}, Rerun: append([]int{}, found.Rerun...), Restart: found.Restart,
		Advice: advise(found, variables), Notes: fields(found.Notes, redactor.Sentence), Cells: len(document.Cells),
		Unexplained: fields(found.Unexplained, redactor.Field),
	}
	for _, f := range found.Findings {
		report.Findings = append(report.Findings, Finding{
			Kind: f.Kind, Detail: redactor.Sentence(f.Detail), Cells: append([]int{}, f.Cells...), Count: f.Count,
			Names: fields(f.Names, redactor.Field), Through: fields(f.Through, redactor.Field),
			Code: redactor.Field(strings.ReplaceAll(redactor.Text(f.Code), "\n", " ⏎ ")),
		})
	}
	return report
}

func advise(found drift.Report, variables map[string]string) string {
	const maxRanges = 200
	has := func(kind string) bool {
		return slices.ContainsFunc(found.Findings, func(f drift.Finding) bool { return f.Kind == kind })
	}
	failsNow := func(f drift.Finding) bool {
		if f.Kind != drift.RunAllFails {
			return false
		}
		_, alive := variables[f.Names[0]]
		return !alive && slices.Contains(found.Rerun, f.Cells[0])
	}
	var advice string
	switch {
	case found.Restart:
		advice = "Only a restart will do: no order of cells undoes this. Restart the kernel and run all cells."
	case len(found.Rerun) == 1:
		advice = "To match the file, run " + drift.CellList(found.Rerun, 1) + "."
	case len(found.Rerun) > 1:
		advice = "To match the file, run " + drift.CellList(found.Rerun, maxRanges) + ", in that order."
	}
	switch {
	case has(drift.UnsavedCode):
		return strings.TrimSpace("If the notebook has unsaved changes, save it and check again. " + advice)
	case slices.ContainsFunc(found.Findings, failsNow):
		return "The saved cells need a variable that they do not define in time: fix that, then check again."
	case has(drift.RunAllFails) || !found.Restart && slices.ContainsFunc(found.Findings, isNeededVariable):
		return strings.TrimSpace("The saved cells need a variable that they do not define in time: fix that before a restart. " + advice)
	}
	return advice
}

func isNeededVariable(f drift.Finding) bool {
	return f.Kind == drift.HiddenVariable && len(f.Cells) > 0
}
