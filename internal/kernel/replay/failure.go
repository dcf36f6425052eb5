package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

const (
	// stackTimeout is for a kernel that has stopped at an error, and runningStackTimeout for one that may never answer.
	stackTimeout        = 10 * time.Second
	runningStackTimeout = 3 * time.Second
	exitTimeout         = time.Second // from a lost connection to the process's end

	maxFrames    = 8
	maxLocals    = 12
	maxLines     = 8
	maxLineChars = 300
)

// explain says why a cell failed: err is the session's, or nil if the cell raised.
func (r *replayer) explain(ctx context.Context, s *session, c cell, e execution, err error) string {
	var lines []string
	given := s.outputs.Cell(e.request).Outputs
	switch {
	case err == nil:
		return strings.Join(r.explainError(ctx, s, c, e, given), "\n")
	case errors.Is(err, errTimeout):
		lines = append([]string{fmt.Sprintf("It was still running after %s.", r.CellTimeout)}, r.stack(ctx, s, runningStackTimeout, "")...)
	case errors.Is(err, errDied):
		lines = r.explainDeath(s)
	default:
		lines = []string{r.line("The kernel could not run it: " + err.Error())}
	}
	if last := len(given) - 1; last >= 0 && given[last].Type == outputs.Stream {
		lines = append(append(lines, "Its output ended:"), indented(lastLines(r.redactOutput(c, termtext.Clean(given[last].Text)), 3))...)
	}
	return strings.Join(lines, "\n")
}

func (r *replayer) explainError(ctx context.Context, s *session, c cell, e execution, given []outputs.Output) []string {
	// Some kernels describe the error only on IOPub. So does ipykernel, for one that is raised while a value is displayed.
	if i := slices.IndexFunc(given, func(o outputs.Output) bool { return o.Type == outputs.Error }); i >= 0 && (e.ErrorName == "" || e.ErrorName == "NoneType") {
		e.ErrorName, e.ErrorValue, e.Traceback = given[i].ErrorName, given[i].ErrorValue, given[i].Traceback
	}
	if e.ErrorName == "" {
		return []string{r.line(fmt.Sprintf("The kernel answered %q, and gave no error.", e.Status))}
	}
	raised := strings.TrimSuffix(strings.TrimSpace(termtext.Clean(e.ErrorName+": "+e.ErrorValue)), ":")
	frames := r.stack(ctx, s, stackTimeout, e.ErrorName) // first, for the credentials among its locals
	lines := firstLines(r.redact(raised), maxLines)
	if len(frames) > 0 {
		lines = append(lines, frames...)
	} else {
		// R's last frames are those of IRkernel's own handler, and would crowd out the user's.
		if i := slices.IndexFunc(e.Traceback, func(frame string) bool { return strings.Contains(frame, ". .handleSimpleError(") }); i >= 0 {
			e.Traceback = e.Traceback[:i]
		}
		lines = append(lines, indented(lastLines(r.redact(termtext.Clean(strings.Join(e.Traceback, "\n"))), maxLines))...)
	}
	switch {
	case e.ErrorName == "StdinNotImplementedError":
		lines = append(lines, noInput)
	case slices.ContainsFunc(c.Outputs, func(o ipynb.Output) bool { name, _ := o.Error(); return name == e.ErrorName }):
		lines = append(lines, "The saved output has this kind of error too. If it is meant, tag the cell raises-exception.")
	}
	return lines
}

func (r *replayer) explainDeath(s *session) []string {
	p, isLocal := s.kernel.(process)
	if !isLocal {
		return []string{"The kernel died."}
	}
	select {
	case <-p.Exited():
	case <-time.After(exitTimeout):
		return []string{"The kernel closed its connection."}
	}
	lines := []string{fmt.Sprintf("The kernel died (%s).", p.ExitState())}
	if stderr := p.Stderr(); stderr != "" {
		lines = append(append(lines, "Its stderr ended:"), indented(lastLines(r.redact(stderr), maxLines))...)
	}
	return lines
}

// stack returns the frames of the error with this name, or for "" of the running cell, and the locals of the
// innermost one that has any. It returns nothing for a kernel that cannot tell.
func (r *replayer) stack(ctx context.Context, s *session, timeout time.Duration, errorName string) (lines []string) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var options inspect.Options
	if p, isLocal := s.kernel.(process); isLocal {
		options.Kind = inspect.Kind(p.Spec.Kind())
	}
	inspector := inspect.New(s.kernel.Client(), options)
	defer inspector.Close()
	stack, err := inspector.Stack(ctx, inspect.StackRequest{})
	// The kernel may hold an earlier cell's error.
	name, _, _ := strings.Cut(stack.Error, ":")
	if err != nil || stack.CellsSince > 0 || (errorName == "") != (name == "") || !strings.HasSuffix(name, errorName) {
		return nil
	}
	for _, frame := range stack.Frames {
		for _, local := range frame.Locals {
			if local.Type == "str" || local.Type == "character" {
				r.known.Learn([]string{local.Name}, strings.Trim(local.Preview, `'"`))
			}
		}
	}
	for i, frame := range stack.Frames {
		switch omitted := len(stack.Frames) - maxFrames; {
		case i < maxFrames/2 || i >= maxFrames/2+omitted:
			line := fmt.Sprintf("%s line %d, in %s: %s", r.fileOf(frame), frame.Line, frame.Function, frame.Source)
			lines = append(lines, "  "+r.line(strings.TrimSuffix(line, ": ")))
		case i == maxFrames/2:
			lines = append(lines, "  ... "+termtext.Count(omitted+stack.OmittedFrames, "more frame"))
		}
	}
	if len(stack.Causes) > 0 {
		lines = append(lines, "Behind it: "+r.line(stack.Causes[0].Error))
	}
	for _, frame := range slices.Backward(stack.Frames) {
		if len(frame.Locals) > 0 {
			return append(lines, r.locals(frame)...)
		}
	}
	return lines
}

// fileOf names a cell by its position, since the counts of a replay are shown nowhere.
func (r *replayer) fileOf(frame inspect.Frame) string {
	var count int
	if _, err := fmt.Sscanf(frame.File, "In[%d]", &count); err == nil && count >= 1 && count <= len(r.Runnable()) {
		return fmt.Sprint("cell ", r.Runnable()[count-1].Number)
	}
	_, inLibrary, _ := strings.Cut(frame.File, "site-packages/")
	return cmp.Or(inLibrary, frame.File)
}

func (r *replayer) locals(frame inspect.Frame) []string {
	lines := []string{r.line("Locals of " + frame.Function + ":")}
	shown := frame.Locals[:min(len(frame.Locals), maxLocals)]
	for _, local := range shown {
		lines = append(lines, "  "+r.line(fmt.Sprintf("%s (%s) %s", local.Name, local.Type, secrets.RedactValue(local.Name, local.Preview))))
	}
	if more := len(frame.Locals) - len(shown) + frame.OmittedLocals; more > 0 {
		lines = append(lines, fmt.Sprintf("  ... and %d more", more))
	}
	return lines
}

// redact must come before any cut, since half a credential no longer looks like one.
func (r *replayer) redact(text string) string {
	if text = r.known.Redact(r.redactor().Text(secrets.RedactCut(text))); r.Redact != nil {
		return r.Redact(text)
	}
	return text
}

// line returns one short, redacted line.
func (r *replayer) line(text string) string {
	return termtext.Line(r.redact(termtext.Clean(text)), maxLineChars)
}

// redactOutput judges a cell's output by its code too, which says what was printed.
func (r *replayer) redactOutput(c cell, text string) string {
	text = r.redact(secrets.RedactOutput(text))
	if name := cmp.Or(secrets.Shown(c.Source)); name != "" {
		return secrets.RedactPrinted(name, r.redact(c.Source), text)
	}
	return text
}

func firstLines(text string, limit int) []string {
	lines := strings.SplitN(text, "\n", limit+1)
	if len(lines) > limit {
		lines[limit] = "..."
	}
	return shortened(lines)
}

// lastLines leaves out blank lines and rules.
func lastLines(text string, limit int) []string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.Trim(line, " -") == "" })
	return shortened(lines[max(0, len(lines)-limit):])
}

func shortened(lines []string) []string {
	for i, line := range lines {
		lines[i] = excerpt(line, 0, maxLineChars)
	}
	return lines
}

func indented(lines []string) []string {
	for i, line := range lines {
		lines[i] = "  " + line
	}
	return lines
}
