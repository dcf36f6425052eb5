package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/kernel/owned"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

// Dependencies is all that a Registry uses of the world.
type Dependencies struct {
	// Settings is asked at each call, so that a change takes effect in a running server.
	Settings  func() settings.Settings
	Targets   *targets.Set
	Tabs      document.Tabs
	Approvals func() (*approvals.Queue, error)
	Log       func(calllog.Entry) error
}

// Options is what the flags add to the settings.
type Options struct {
	Audience Audience
	ReadOnly bool
	Execute  policy.Verdict // "" leaves it to the settings
	Warn     func(message string)
}

// Registry holds what all clients of one process share.
type Registry struct {
	Dependencies
	options Options
	tools   []*Tool

	charts    *charts.Renderer
	known     secrets.Known
	tickets   tickets
	owned     owned.Set
	savers    document.Savers
	logFailed sync.Once

	tabQuestions tabQuestions
	jobs         jobs
	life         context.Context // ends with Close
	stop         context.CancelFunc
}

// NewRegistry refuses a tool that is not fully declared. It touches no kernel. Close it when done.
func NewRegistry(tools []*Tool, dependencies Dependencies, options Options) (*Registry, error) {
	for i, t := range tools {
		if t.decode == nil || slices.ContainsFunc(tools[:i], func(other *Tool) bool { return other.Name == t.Name }) {
			return nil, fmt.Errorf("the tool %q must come from Define, and be listed once", t.Name)
		}
		if t.problem != nil {
			return nil, fmt.Errorf("the tool %q is refused: %w", t.Name, t.problem)
		}
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	config := dependencies.Settings()
	for _, glob := range config.Security.Globs() {
		if !config.MayNameMounted(glob) && !slices.ContainsFunc(tools, func(t *Tool) bool { return policy.Matches([]string{glob}, t.Name) }) {
			options.Warn(fmt.Sprintf("%q in the security settings matches no tool, so it restricts nothing.", glob))
		}
	}
	r := &Registry{Dependencies: dependencies, options: options}
	r.tabQuestions.settled = map[string]chan struct{}{}
	r.life, r.stop = context.WithCancel(context.Background())
	r.tools = slices.DeleteFunc(slices.Clone(tools), func(t *Tool) bool { return options.ReadOnly && t.Effect != Reads && !t.OnlyAdds })
	r.charts = charts.New(config.Workspace, func(text string) string { return r.redactorOf(r.Settings()).Whole(text) })
	return r, nil
}

func (r *Registry) redactorOf(config settings.Settings) redact.Redactor {
	return redact.Redactor{Off: !config.Security.Redact, Known: &r.known}
}

// Close takes its questions out of the tabs, ends its own kernels, and detaches from the others.
func (r *Registry) Close() {
	r.stop()
	r.jobs.running.Wait()
	r.tabQuestions.asking.Wait()
	r.savers.Close()
	r.Tabs.Close()
	r.Targets.Close()
	r.owned.Close()
}

// Tools returns the tools that the flags leave, some of which the settings may have turned off.
func (r *Registry) Tools() []*Tool {
	return r.tools
}

// Offered returns the names of the tools that can be called now.
func (r *Registry) Offered() (names []string) {
	config := r.Settings()
	for _, t := range r.tools {
		if r.offers(t, config) {
			names = append(names, t.Name)
		}
	}
	return names
}

// offers leaves a user's own commands on, whatever notebook.enabled says.
func (r *Registry) offers(t *Tool, config settings.Settings) bool {
	if t.IsMounted() {
		return !r.options.ReadOnly
	}
	return slices.Contains(r.tools, t) && (!t.Notebook || config.Notebook.Enabled || r.options.Audience == User)
}

// Draw makes a PNG of an image's SVG or chart, for a user. The kernel's id is a Result's.
func (r *Registry) Draw(ctx context.Context, kernelID string, image capture.Image) (charts.Drawing, error) {
	chart := imaging.Drawable(image)
	if chart == nil {
		return charts.Drawing{}, fault.New(fault.InvalidInput, "That image is neither an SVG nor a chart.")
	}
	pid := 0
	for _, target := range r.Targets.Current() {
		if target.ID == kernelID {
			pid = target.LocalPID()
		}
	}
	drawing, err := r.draw(ctx, r.redactorOf(r.Settings()), chart, pid)
	if err != nil && ctx.Err() == nil {
		err = fault.New(fault.Unsupported, "Cannot draw the %s", err)
	}
	return drawing, err
}

// draw fails with a description of the chart, to stand in for its picture.
func (r *Registry) draw(ctx context.Context, redactor redact.Redactor, chart *imaging.Undrawn, pid int) (charts.Drawing, error) {
	drawing, err := r.charts.Draw(ctx, chart, pid)
	if err != nil {
		why := fmt.Sprintf("%s: %s. %s", chart.Info, redactor.Text(err.Error()), termtext.Line(redactor.Text(chart.Summary), 600))
		return drawing, errors.New(strings.TrimSpace(why))
	}
	return drawing, nil
}
