package tool

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/audit/nbfile"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

// ReadTimeout lets a reading tool answer within 5 seconds; the rest is for shaping and sending the reply.
const ReadTimeout = 4 * time.Second

// Call is one use of a tool, and all that the tool can reach.
type Call struct {
	Settings settings.Settings
	Audience Audience
	ReadOnly bool
	// Kernel is nil for a tool that declares NoKernel.
	Kernel *redact.Kernel
	// Redactor is for text that a tool cuts: the pipeline's last pass would not know half a credential.
	Redactor redact.Redactor

	session   *Session
	caller    Caller
	tool      *Tool
	arguments map[string]any
	unhurried context.Context // the caller's, without ReadTimeout

	target   *kernel.Kernel
	opener   *nbfile.Opener
	document *document.Document
	cleanups []func()
	decision string
	replied  bool // it has used up the caller's Reply
	approved bool
	code     string // that the plan would run
}

// Extend trades ReadTimeout for a longer deadline. The caller can still cancel.
func (c *Call) Extend(timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.unhurried, timeout)
}

// Progress tells the caller, if it listens, that the tool is still at work.
func (c *Call) Progress(message string) {
	if c.caller.Progress != nil {
		c.caller.Progress(c.Redactor.Text(message))
	}
}

// Draw makes a PNG of an SVG or a chart. Its error describes the chart.
func (c *Call) Draw(ctx context.Context, chart *imaging.Undrawn) (charts.Drawing, error) {
	pid := 0
	if c.target != nil {
		pid = c.target.LocalPID()
	}
	return c.session.draw(ctx, c.Redactor, chart, pid)
}

// RequireWorkspace fails if the workspace is too wide for paths in it to be used.
func (c *Call) RequireWorkspace() error {
	if c.Settings.WorkspaceTooWide() {
		return fault.New(fault.PathEscape, "%s", c.session.NoTargetAdvice())
	}
	return nil
}

// OpenNotebook reads a saved notebook: an agent's in the workspace, a user's anywhere. It is valid until the call ends.
func (c *Call) OpenNotebook(path string) (_ *nbfile.File, err error) {
	switch {
	case c.opener != nil:
	case c.Audience == User:
		c.opener, err = nbfile.Anywhere(c.Settings)
	default:
		if err = c.RequireWorkspace(); err == nil {
			c.opener, err = nbfile.InWorkspace(c.Settings)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.opener.Open(path, nil)
}

// Remember lets a tool use what this client has had from the call's kernel, kept as one T, under a lock.
func Remember[T any](c *Call, use func(*T)) {
	remember(c.session, c.target, use)
}
