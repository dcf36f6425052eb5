package redact

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
)

// CheckState compares the kernel with its saved notebook, and also returns when that was saved.
// The comparison needs the code of both as it is, so it happens behind the view.
func (k *Kernel) CheckState(ctx context.Context, maxBytes int64) (statecheck.Report, time.Time, error) {
	saved, savedAt, err := k.raw.SavedNotebook(ctx, maxBytes)
	if err != nil {
		return statecheck.Report{}, savedAt, err
	}
	book, err := nbfile.Parse(saved)
	if err == nil && book.Language() != "python" { // before the kernel is asked what only Python's probe knows
		err = statecheck.LanguageError{Language: book.Language()}
	}
	if err != nil {
		return statecheck.Report{}, savedAt, err
	}
	ledger, err := k.raw.Ledger(ctx)
	if err != nil {
		return statecheck.Report{}, savedAt, err
	}
	k.learn(ctx)
	report, err := within(ctx, func() (statecheck.Report, error) { return statecheck.Check(saved, ledger, savedAt) })
	report.Findings = each(report.Findings, func(f statecheck.Finding) statecheck.Finding {
		f.Code = k.redactor.Text(f.Code)
		return f
	})
	return report, savedAt, err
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
