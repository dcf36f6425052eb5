package tools

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
)

// CheckState compares a kernel with its saved notebook.
var CheckState = liveTool[struct{}]{
	Tool: Tool{
		Name: "check_state", Title: "Check hidden state", ReadOnly: true,
		Description: "Compare the kernel with its saved notebook: variables of deleted cells, stale values, cells to rerun.",
	},
	run: checkState,
}.define()

// StateCheck is the Data of CheckState.
type StateCheck struct {
	Notebook string    `json:"notebook"`
	SavedAt  time.Time `json:"savedAt"`
	statecheck.Report
}

// Agrees reports whether the check found nothing.
func (c StateCheck) Agrees() bool {
	return len(c.Findings) == 0 && len(c.Rerun) == 0 && !c.Restart
}

const (
	findingsPerKind = 8
	findingChars    = 9000 // of all findings, which leaves room for the advice and the notes
)

func checkState(ctx context.Context, s *Session, target *kernel.Kernel, _ struct{}) (Result, error) {
	if language := target.Info().Language; language != "" && language != "python" {
		return Result{}, onlyPython(language)
	}
	saved, savedAt, err := s.savedNotebook(ctx, target)
	if err != nil {
		return Result{}, err
	}
	if saved.Notebook.Language() != "python" {
		return Result{}, onlyPython(saved.Notebook.Language())
	}
	kernel, err := target.Ledger(ctx)
	if err != nil {
		return Result{}, err
	}
	report, err := within(ctx, func() (statecheck.Report, error) { return statecheck.Check(saved.Data, kernel, savedAt) })
	if err != nil {
		return Result{}, err
	}
	// The notebook has redacted the code before cutting it.
	report.Findings = each(report.Findings, func(f statecheck.Finding) statecheck.Finding {
		f.Code = s.redact(f.Code)
		return f
	})
	check := StateCheck{Notebook: s.redact(target.Notebook()), SavedAt: savedAt.UTC(), Report: report}
	return Result{Text: s.describeCheck(check, report.Cells == 0), Data: check}, nil
}

func onlyPython(language string) error {
	return fault.New(fault.Unsupported, "Only Python can be compared with its kernel, and this notebook is in %.40s. Restart the kernel and run all cells to be sure of it.", language)
}

// savedNotebook reads the target's own notebook. That may lie outside the workspace, since the user connected its kernel.
func (s *Session) savedNotebook(ctx context.Context, target *kernel.Kernel) (*nbfile.File, time.Time, error) {
	data, savedAt, err := target.SavedNotebook(ctx, s.settings.Notebook.MaxBytes)
	if err != nil {
		return nil, savedAt, err
	}
	saved, err := nbfile.Parse(data)
	return &nbfile.File{Data: data, Notebook: saved}, savedAt, err
}

// within stops waiting for work when ctx ends.
func within[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}

func (s *Session) describeCheck(check StateCheck, empty bool) string {
	text := &page{}
	file := check.Notebook + " (saved " + ago(check.SavedAt) + ")"
	switch {
	case !check.Agrees():
		text.linef("The kernel and %s disagree:", file)
	case len(check.Notes) > 0:
		text.linef("As far as can be told, the kernel agrees with %s.", file)
	default:
		text.linef("The kernel agrees with %s.", file)
	}
	shown, left := map[string]int{}, 0
	for _, f := range check.Findings {
		if shown[f.Kind]++; s.audience == Agent && (shown[f.Kind] > findingsPerKind || text.chars > findingChars) {
			left++
			continue
		}
		text.line("- " + f.Detail)
		if f.Code != "" {
			text.line("    " + f.Code)
		}
	}
	if left > 0 {
		text.linef("... and %d more: `kerneltap check` lists all.", left)
	}
	if empty && !check.Agrees() {
		text.line("The saved file has no cells yet.")
	}
	for _, note := range check.Notes {
		text.line(note)
	}
	if check.Advice != "" {
		text.line(check.Advice)
	}
	return text.String()
}
