package redact

import (
	"context"

	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/tool/document"
)

// CheckState compares the kernel with a notebook. That needs the code of both as it is, so it happens behind the view.
func (k *Kernel) CheckState(ctx context.Context, content *document.Content) (statecheck.Report, error) {
	if language := content.Book.Language(); language != "python" { // before the kernel is asked what only Python's probe knows
		return statecheck.Report{}, statecheck.LanguageError{Language: language}
	}
	ledger, err := k.raw.Ledger(ctx)
	if err != nil {
		return statecheck.Report{}, err
	}
	k.learn(ctx)
	report, err := within(ctx, func() (statecheck.Report, error) { return content.CheckState(ledger) })
	report.Findings = each(report.Findings, func(f statecheck.Finding) statecheck.Finding {
		f.Code = k.redactor.Text(f.Code)
		return f
	})
	return report, err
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
