package redact

import (
	"context"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// Curves returns a variable's numbers. Its labels are redacted here, since pixels cannot be.
func (k *Kernel) Curves(ctx context.Context, name string) (kernel.Curves, error) {
	curves, answer, err := k.raw.Curves(ctx, name)
	if k.learnAfter(ctx, answer, err); err != nil || k.redactor.Off {
		return curves, err
	}
	name = secrets.NameIn(name)
	index, _, _ := strings.Cut(curves.XLabel, ", by position")
	for i, tick := range curves.Ticks {
		curves.Ticks[i].Label = redactNamed(secrets.Strongest(name, secrets.NameInLabel(index)), tick.Label)
	}
	return Deep(curves, k.redactor.Text), nil
}

// Sizes returns memory by name.
func (k *Kernel) Sizes(ctx context.Context, request inspect.ListRequest) (kernel.Sizes, inspect.Answer, error) {
	sizes, answer, err := k.raw.Sizes(ctx, request)
	return Deep(sizes, k.redactor.Text), answer, err
}

// Sample returns where the running cell spends this many seconds.
func (k *Kernel) Sample(ctx context.Context, seconds float64) (kernel.Profile, inspect.Answer, error) {
	profile, answer, err := k.raw.Sample(ctx, seconds)
	k.learnAfter(ctx, answer, err)
	return Deep(profile, k.redactor.Text), answer, err
}

// InOut returns, by fingerprint, the n of an Out[n] that has the value which a variable was listed with.
func (k *Kernel) InOut(ctx context.Context, listed []inspect.Variable) (map[string]int, error) {
	return k.raw.InOut(ctx, listed)
}
