// Package document is a notebook as it is now: in the tab that has it open, or else in its file.
// It decides which notebooks an agent may name, and where an edit or a run must go.
package document

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/paths"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/lab"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/owned"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Tabs finds the tab that has a notebook open.
type Tabs interface {
	Local(ctx context.Context, path string) (lab.Presence, error)
	Remote(ctx context.Context, connectionFile string) (lab.Presence, error)
	Hosts(file string) []lab.Host
	HostOf(ctx context.Context, kernelID string) *server.Client
	Close()
}

// Locator finds notebooks for one call.
type Locator struct {
	Targets  *targets.Set
	Tabs     Tabs
	Owned    *owned.Set
	Savers   *Savers
	Settings settings.Settings
	// Held is the credentials that replies hide by their value. It may be nil.
	Held *secrets.Known
	// Anywhere is for the user's own commands, whose paths start at the current directory.
	Anywhere bool
	// PermitWrite and PermitRun are asked before each change and each run.
	PermitWrite func() error
	PermitRun   func(code string) error
}

// Document is one notebook.
type Document struct {
	Path   string         // as it is shown
	Kernel *kernel.Kernel // nil if no target has it
	// Disconnected is true if the user has hidden its kernel. Then it has no tab either.
	Disconnected bool

	locator  Locator
	file     string // absolute; "" if it is on a server
	ofKernel bool   // it was named by its kernel, not by a path
	presence lab.Presence
	kernels  []*kernel.Kernel // all targets that have it
	saver    *saver
	runs     []*savedRun
}

// ByPath finds a notebook of the workspace or of a connected kernel. It asks no tab yet.
func (l Locator) ByPath(ctx context.Context, path string) (*Document, error) {
	if strings.ContainsRune(path, 0) {
		return nil, fault.New(fault.InvalidInput, "A path cannot hold a NUL character.")
	}
	all := l.Targets.List(ctx)
	file, inside := l.resolve(path)
	var local, remote []*kernel.Kernel
	for _, target := range all {
		switch notebook := target.Info().Notebook; {
		case notebook == "" || target.State() == kernelproto.Dead && target.Server() != "":
		case target.Server() != "" && notebook == path:
			remote = append(remote, target)
		case target.Server() == "" && paths.Same(notebook, file):
			local = append(local, target)
		}
	}
	switch {
	case len(remote) > 1 || len(remote) == 1 && len(local) > 0:
		return nil, fault.New(fault.AmbiguousKernel, "Several connected kernels have a notebook at %q. Pass ./%[1]s for the workspace's own, or ask the user to disconnect those that are not meant.", termtext.Line(path, 300))
	case len(remote) == 1:
		return l.OfKernel(remote[0]), nil
	case !inside && len(local) == 0:
		return nil, fault.New(fault.PathEscape, "%q is outside the workspace %s. Give a path inside it.", termtext.Line(path, 300), l.Settings.Workspace)
	}
	d := &Document{Path: l.Targets.Workspace().Display(file), locator: l, file: file, kernels: local}
	// A tab that opens a notebook of our own kernel starts another, which is then the one in use.
	slices.SortStableFunc(local, func(a, b *kernel.Kernel) int { return a.Info().Started.Compare(b.Info().Started) })
	for _, target := range local {
		if d.Kernel == nil || target.State() != kernelproto.Dead {
			d.Kernel = target
		}
	}
	d.Disconnected = l.Targets.IsDisconnected(file, "")
	return d, nil
}

// OfKernel returns a target's own notebook.
func (l Locator) OfKernel(target *kernel.Kernel) *Document {
	d := &Document{Path: target.Notebook(), Kernel: target, locator: l, ofKernel: true, kernels: []*kernel.Kernel{target}}
	if target.Server() == "" {
		d.file = target.Info().Notebook
		d.Disconnected = l.Targets.IsDisconnected(d.file, "")
	}
	return d
}

func (l Locator) resolve(path string) (file string, inside bool) {
	if l.Anywhere {
		path, _ = filepath.Abs(path)
	}
	if relative, inside := l.Settings.Inside(path); inside {
		return filepath.Join(l.Settings.Workspace, relative), l.Anywhere || !l.Settings.WorkspaceTooWide()
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.Settings.Workspace, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return path, l.Anywhere
}

// FindTab looks for a tab that has the notebook open. Until then the Document is the saved file.
func (d *Document) FindTab(ctx context.Context) (err error) {
	switch {
	case d.Disconnected || d.Path == "":
	case d.IsRemote():
		d.presence, err = d.locator.Tabs.Remote(ctx, d.Kernel.Info().ConnectionFile)
	default:
		d.presence, err = d.locator.Tabs.Local(ctx, d.file)
	}
	return err
}

// Key is the same for one notebook, however it was named.
func (d *Document) Key() string {
	if d.IsRemote() {
		return d.Kernel.Server() + " " + d.Path
	}
	return d.file
}

// IsRemote reports whether the notebook is on a server that was connected by URL.
func (d *Document) IsRemote() bool { return d.file == "" && d.Kernel != nil && d.Kernel.Server() != "" }

// Exists reports whether there is a local file.
func (d *Document) Exists() bool {
	_, err := os.Stat(d.file)
	return err == nil
}

// InTab reports whether reads and edits go through a tab.
func (d *Document) InTab() bool { return d.presence.Tab != nil }

// Silent says why a browser that has the notebook open does not answer, or is "" if there is no such browser.
func (d *Document) Silent() string {
	if d.InTab() || !d.presence.Browser {
		return ""
	}
	return cmp.Or(d.presence.Problem, "Ask the user to reload the page.")
}

// Ask puts a question in the tab, and waits for the answer until ctx ends.
func (d *Document) Ask(ctx context.Context, question lab.Question) (lab.Answer, error) {
	return d.presence.Tab.Ask(ctx, question)
}

// requireReachable fails if what the user sees cannot be known or must not be touched.
func (d *Document) requireReachable() error {
	switch {
	case d.Disconnected:
		return fault.New(fault.Denied, "The user has disconnected %s, so it is neither changed nor run. Only they can connect it again.", d.Path)
	case d.Silent() != "":
		return fault.New(fault.Conflict, "A browser may have %s open, with unsaved work, and its tab does not answer. Nothing was done, and the file must not be written by other means. %s", d.Path, d.Silent())
	}
	return nil
}
