// Package redact hides credentials in all that tools get and return. A tool sees a kernel only
// through a Kernel, which redacts each answer while names and context are still beside it. Deep
// is the pipeline's last pass, over whatever a tool returns.
package redact

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// Redactor hides credentials.
type Redactor struct {
	Off bool // by the user's own settings
	// Known has what the kernels were found to hold under a credential's name. It may be nil.
	Known *secrets.Known
}

// Text redacts text that may have been cut.
func (r Redactor) Text(text string) string {
	if r.Off {
		return text
	}
	return r.Known.Redact(secrets.RedactCut(text))
}

// Whole redacts text that was never cut.
func (r Redactor) Whole(text string) string {
	if r.Off {
		return text
	}
	return r.Known.Redact(secrets.Redact(text))
}

// learn lets the Redactor find by their value the credentials that the kernel holds now.
func (k *Kernel) learn(ctx context.Context) {
	if r := k.redactor; !r.Off && r.Known != nil {
		for _, held := range k.raw.Credentials(ctx) {
			r.Known.Learn(held.Path, held.Text)
		}
	}
}

// learnLocals finds by their value the credentials that a call holds, which no search of the kernel sees.
func (r Redactor) learnLocals(locals []inspect.Variable) {
	if r.Off || r.Known == nil {
		return
	}
	for _, local := range locals {
		if body, ok := stringBody(local.Preview); ok {
			r.Known.Learn([]string{local.Name}, body)
		}
	}
}

// learnAfter spares a kernel that has just failed to answer another wait.
func (k *Kernel) learnAfter(ctx context.Context, answer inspect.Answer, err error) {
	if answer.AsOf.IsZero() && (err == nil || kernel.Classify(err).Code == fault.NotFound) {
		k.learn(ctx)
	}
}

// RecoverHistory adds the cells that ran before kerneltap attached to the kept runs.
func (k *Kernel) RecoverHistory(ctx context.Context) error {
	err := k.raw.RecoverHistory(ctx)
	k.learnAfter(ctx, inspect.Answer{}, err)
	return err
}

// redactNamed redacts a value that goes by a name.
func redactNamed(name, text string) string {
	return secrets.RedactValue(name, termtext.Clean(text))
}

func each[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = change(items[i])
	}
	return items
}

// isDefinition reports whether a value of this type is code, which a name like get_token does not make a credential.
func isDefinition(typeName string) bool {
	switch typeName {
	case "function", "method", "module", "type", "ABCMeta":
		return true
	}
	return false
}

// redactVariables keeps the fingerprints, which `changed` needs and must not pass on.
func redactVariables(variables []inspect.Variable) {
	for i := range variables {
		redactVariable(&variables[i])
	}
}

func redactVariable(v *inspect.Variable) {
	name := v.Name
	if isDefinition(v.Type) {
		name = ""
	}
	preview := secrets.RedactValue(name, v.Preview)
	if preview != v.Preview && strings.HasSuffix(preview, "'"+secrets.Redacted+"'") {
		if body, ok := stringBody(v.Preview); ok {
			preview += fmt.Sprintf(" (length %d)", characters(body))
		}
	}
	v.Name, v.Preview, v.Module = secrets.Redact(v.Name), preview, secrets.Redact(v.Module)
}

// run judges the output by the code too, which says what was printed.
func (r Redactor) run(run capture.Run) capture.Run {
	if r.Off {
		return run
	}
	printed, result := secrets.Shown(run.Code)
	run.Code, run.Output, run.Result = secrets.RedactOutput(run.Code), secrets.RedactOutput(run.Output), secrets.RedactOutput(run.Result)
	if printed != "" {
		run.Output = secrets.RedactPrinted(printed, run.Code, run.Output)
	}
	switch {
	case result == "":
	case run.Result == "": // IRkernel displays a cell's value among its output
		run.Output = secrets.RedactValue(result, run.Output)
	case strings.IndexAny(strings.TrimPrefix(run.Result, "b"), `'"[{(<`) == 0:
		run.Result = secrets.RedactValue(result, run.Result)
	default: // a table's column, or an object's own text, has no quotes
		run.Result = secrets.RedactPrinted(result, run.Code, run.Result)
	}
	if e := run.Error; e != nil {
		run.Error = &capture.Error{Name: secrets.RedactOutput(e.Name), Value: secrets.RedactOutput(e.Value), Traceback: secrets.RedactOutput(e.Traceback)}
	}
	return Deep(run, r.Known.Redact)
}
