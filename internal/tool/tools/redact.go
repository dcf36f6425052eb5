package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// Tools get a kernel's data through the functions of redact*.go, which redact it before a tool
// lays it out or cuts it.

// redact hides credentials, unless the user's own settings turn that off.
func (r *Registry) redact(text string) string {
	if !r.settings.Security.Redact {
		return text
	}
	return secrets.RedactCut(text)
}

// redactWhole is redact for text that was never cut.
func (r *Registry) redactWhole(text string) string {
	if !r.settings.Security.Redact {
		return text
	}
	return secrets.Redact(text)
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
	v.Name, v.Preview = secrets.Redact(v.Name), preview
}

func (r *Registry) variables(ctx context.Context, target *kernel.Kernel, request inspect.ListRequest) (inspect.Listing, error) {
	listing, err := target.Variables(ctx, request)
	if r.settings.Security.Redact {
		redactVariables(listing.Variables)
	}
	return listing, err
}

func (r *Registry) stack(ctx context.Context, target *kernel.Kernel, request inspect.StackRequest) (inspect.Stack, error) {
	stack, err := target.Stack(ctx, request)
	stack.Error = r.redact(termtext.Clean(stack.Error))
	stack.Frames = each(stack.Frames, func(frame inspect.Frame) inspect.Frame {
		frame.Function, frame.File, frame.Source = r.redact(frame.Function), r.redact(frame.File), r.redact(frame.Source)
		frame.Locals = each(frame.Locals, func(local inspect.Variable) inspect.Variable {
			if local.Fingerprint = ""; r.settings.Security.Redact {
				redactVariable(&local)
			}
			return local
		})
		return frame
	})
	return stack, err
}

func (r *Registry) environment(ctx context.Context, target *kernel.Kernel, request inspect.EnvironmentRequest) (inspect.Environment, error) {
	environment, err := target.Environment(ctx, request)
	environment.Interpreter, environment.Directory = r.redact(environment.Interpreter), r.redact(environment.Directory)
	environment.Packages = each(environment.Packages, func(p inspect.Package) inspect.Package {
		p.Name, p.Version = r.redact(p.Name), r.redact(p.Version)
		return p
	})
	return environment, err
}

// images redacts the captions. The pictures stay as they are.
func (r *Registry) images(target *kernel.Kernel) []capture.Image {
	return each(target.History.Images(), func(image capture.Image) capture.Image {
		image.Code, image.Chart = r.redact(image.Code), r.redact(image.Chart)
		return image
	})
}

// redactRun is for dataOf and runBody, which take a run as it was captured.
func (r *Registry) redactRun(run capture.Run) capture.Run {
	if !r.settings.Security.Redact {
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
	return run
}
