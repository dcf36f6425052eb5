package panel

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/discovery"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/kernel/connect"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// However many pages ask, processes and servers are scanned no more often than this.
	scanLifetime = 2 * time.Second
	scanTimeout  = 4 * time.Second
	// A restarted kernel that is silent for longer counts as busy.
	startTimeout = time.Minute
)

type kernelView struct {
	connect.Row
	ShortID string `json:"shortId"`
	// Revision changes when the kernel runs or shows something. It is 0 if the panel is not attached.
	Revision uint64 `json:"revision"`
	// Condition says why the kernel cannot be inspected now, if that is so.
	Condition string    `json:"condition"`
	Restarted time.Time `json:"restartedAt,omitzero"`

	attached *kernel.Kernel // nil if the panel is not
}

// kernelList knows all of the user's kernels, and dials none.
type kernelList struct {
	targets *targets.Set
	finder  *discovery.Finder
	store   *choices.Store

	mu           sync.Mutex
	found        []catalog.KernelInfo
	scanned      time.Time
	revisions    map[*kernel.Kernel]revision
	lastRevision uint64
}

type revision struct {
	number   uint64
	outdated <-chan struct{}
}

func newKernelList(set *targets.Set) *kernelList {
	store, _ := choices.Open() // without a state directory, no kernel is connected
	return &kernelList{targets: set, finder: discovery.NewFinder(discovery.RuntimeDirs()), store: store}
}

// list returns the running kernels, and those that died while the panel was attached.
func (l *kernelList) list(ctx context.Context) []kernelView {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.scanned) > scanLifetime {
		// Other requests share this scan, so the end of one must not cut it short.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scanTimeout)
		defer cancel()
		l.found = catalog.List(ctx, l.finder, l.store)
		l.targets.List(ctx)
		l.scanned = time.Now()
	}
	attached, revisions := l.targets.Current(), map[*kernel.Kernel]revision{}
	views, ids := []kernelView{}, []string{}
	for _, info := range l.found {
		index := slices.IndexFunc(attached, func(t *kernel.Kernel) bool { return t.Info().ConnectionFile == info.ConnectionFile })
		if index < 0 && !info.Running {
			continue
		}
		if !info.Running {
			info.Kernel, info.Running = attached[index].Info(), true
		}
		info.Choice = info.Entry.Choice() // a command's disconnect holds at once
		view := kernelView{Row: connect.RowOf(info, l.targets.Workspace())}
		if index >= 0 && !view.Disconnected {
			target := attached[index]
			revisions[target] = l.revisionOf(target)
			view.Revision = revisions[target].number
			view.describe(target)
		}
		views, ids = append(views, view), append(ids, view.ID)
	}
	l.revisions = revisions
	for i := range views {
		views[i].ShortID = catalog.ShortID(views[i].ID, ids)
	}
	// The order depends on nothing that a click changes, so a row stays under the pointer.
	slices.SortFunc(views, func(a, b kernelView) int {
		return cmp.Or(cmp.Compare(a.Notebook, b.Notebook), cmp.Compare(a.ConnectionFile, b.ConnectionFile))
	})
	return views
}

// describe adds what only an attached process knows.
func (v *kernelView) describe(target *kernel.Kernel) {
	v.attached, v.Restarted = target, target.Restarted()
	if problem := target.Problem(); problem != nil {
		v.Problem = fault.Of(problem, fault.Timeout).Message
	}
	state := target.State()
	if isStartingAgain(target) {
		state = kernelproto.Restarting
	}
	switch v.State = string(state); state {
	case kernelproto.Dead:
		v.Condition = "The kernel died, and its variables are gone."
	case kernelproto.Restarting:
		v.Condition = "The kernel has stopped, and may be restarting. Its variables are gone."
	case kernel.Unreachable:
		v.Condition = v.Problem
	}
}

// isStartingAgain recognises a new process that accepts connections but does not answer yet, which would pass for a busy one.
func isStartingAgain(target *kernel.Kernel) bool {
	status := target.Status()
	return target.Server() == "" && status.Connection > 1 && status.State == kernelproto.Attached && !target.AnsweredProbe() &&
		(!status.Subscribed || time.Since(target.Restarted()) < startTimeout)
}

func (l *kernelList) revisionOf(target *kernel.Kernel) revision {
	if last, known := l.revisions[target]; known {
		select {
		case <-last.outdated:
		default:
			return last
		}
	}
	l.lastRevision++
	return revision{l.lastRevision, target.History.Changed()}
}

// named returns the kernel in a request's path. Only a listed id will do, so no path can name a file to dial.
func (l *kernelList) named(r *http.Request) (kernelView, error) {
	all := slices.DeleteFunc(l.list(r.Context()), func(view kernelView) bool { return view.ID != r.PathValue("kernel") })
	switch len(all) {
	case 0:
		return kernelView{}, fault.New(fault.NoKernel, "That kernel is no longer running. Select another.")
	case 1:
		return all[0], nil
	}
	return kernelView{}, fault.New(fault.AmbiguousKernel, "Several kernels have this id. Name one by its connection file, on the command line.")
}

func (p *Panel) listKernels(r *http.Request) (any, error) {
	return map[string]any{"kernels": p.kernels.list(r.Context())}, nil
}

func (p *Panel) choose(choice choices.Choice) route {
	return func(r *http.Request) (any, error) {
		kernel, err := p.kernels.named(r)
		if err != nil {
			return nil, err
		}
		p.inspecting.Lock()
		defer p.inspecting.Unlock()
		// Closing the page must not leave a choice half made.
		outcome, err := connect.Choose(context.WithoutCancel(r.Context()), p.registry.Settings(), p.registry.Targets, kernel.ConnectionFile, choice)
		p.registry.Targets.List(r.Context()) // detaches from one that was disconnected
		return map[string]any{"message": outcome.Message, "warnings": outcome.Warnings}, err
	}
}
