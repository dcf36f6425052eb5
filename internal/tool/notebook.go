package tool

import (
	"cmp"
	"context"
	"slices"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

func (c *Call) locator() document.Locator {
	locator := document.Locator{
		Targets: c.session.Targets, Tabs: c.session.Tabs, Settings: c.Settings, Anywhere: c.Audience == User,
		Owned: &c.session.owned, Savers: &c.session.savers, PermitWrite: c.permitWrite, PermitRun: c.permit,
	}
	if !c.Redactor.Off {
		locator.Held = c.Redactor.Known
	}
	return locator
}

// Document finds a notebook by its path, or for "" the call's kernel's. Unless saved is true, it is the one in a tab that has it open.
func (c *Call) Document(ctx context.Context, path string, saved bool) (d *document.Document, err error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	if path == "" {
		d = c.locator().OfKernel(c.target)
	} else if d, err = c.locator().ByPath(ctx, path); err != nil {
		return nil, cmp.Or(c.RequireWorkspace(), err)
	}
	if err := c.keepRemote(d, path); err != nil {
		return nil, err
	}
	if !saved {
		err = d.FindTab(ctx)
	}
	if err == nil && path != "" && c.tool.Effect == Reads && d.IsRemote() && !d.InTab() {
		// With no tab to read, a path means the workspace's file if there is one, as it does to the audit.
		if local, err := c.locator().ByPath(ctx, "./"+path); err == nil && local.Exists() {
			d = local
		}
	}
	c.document = d
	return d, err
}

// remotePaths are those by which a client has named a notebook on a server.
type remotePaths []string

// keepRemote refuses to act on a local file under a path that meant a remote notebook until its kernel was disconnected or ended.
func (c *Call) keepRemote(d *document.Document, path string) (err error) {
	remember(c.session, nil, func(paths *remotePaths) {
		switch was := slices.Contains(*paths, d.Path); {
		case d.IsRemote() && !was:
			*paths = append(*paths, d.Path)
		case !d.IsRemote() && slices.Contains(*paths, path) && c.tool.Effect != Reads:
			err = fault.New(fault.Denied, "%s was on a server, and its kernel has been disconnected or has ended. Nothing was done. Ask the user to connect it again, or pass ./%[1]s for the workspace's own file.", termtext.Line(path, 300))
		}
	})
	return err
}

// UseKernelOf makes a notebook's kernel the call's own, to which its approval is then bound.
func (c *Call) UseKernelOf(ctx context.Context, d *document.Document) error {
	c.useTarget(ctx, d.Kernel)
	release, err := c.reachTarget(ctx, false)
	c.cleanups = append(c.cleanups, release)
	return err
}

// Shown returns the cells that this client has seen whole.
func (c *Call) Shown() *document.Shown { return &c.session.shown }

// Client returns the name that the caller gives itself.
func (c *Call) Client() string { return termtext.Line(c.caller.Client, 60) }

// Then calls another tool for the same client, through the whole pipeline. If the host must ask
// the user first, the error is a *Question, and the calling tool must return it.
func Then[V Value](c *Call, t *Tool, arguments map[string]any) (V, error) {
	caller := c.caller
	if c.replied {
		caller.Reply = nil
	}
	result := c.session.CallAs(c.unhurried, caller, t, arguments)
	if result.Question != nil {
		return *new(V), result.Question
	}
	return As[V](result)
}

// Checkpoint is how far a call got before it had to wait for approval, so that repeating it does not do that part again.
// It is stored, since the repeat may come to another process.
type Checkpoint struct {
	queue  *approvals.Queue // nil without a state directory, where nothing can wait either
	digest string
}

// Checkpoint returns the one for the work that these parts identify.
func (c *Call) Checkpoint(parts ...string) Checkpoint {
	queue, _ := c.session.Approvals()
	return Checkpoint{queue, digest(append(parts, c.tool.Name, c.Settings.Workspace)...)}
}

// Load returns what Save stored.
func (p Checkpoint) Load() (data string, found bool) {
	if p.queue == nil {
		return "", false
	}
	return p.queue.Progress(p.digest)
}

// Save stores data.
func (p Checkpoint) Save(data string) error {
	if p.queue == nil {
		return nil
	}
	return p.queue.NoteProgress(p.digest, data)
}

// Clear is for when the call has come to its end.
func (p Checkpoint) Clear() {
	if p.queue != nil {
		p.queue.ForgetProgress(p.digest)
	}
}

// WouldAsk reports whether the policy has a call of this tool approved first.
func (c *Call) WouldAsk(t *Tool) bool {
	return c.Audience == Agent && c.policy().Verdict(t.Name, t.Effect) == policy.Ask
}
