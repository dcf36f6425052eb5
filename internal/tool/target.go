package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/kernel/catalog"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

const (
	openWait = 10 * time.Second
	// openWaitIfCached leaves a tool time to answer from what was received before.
	openWaitIfCached = 2500 * time.Millisecond
)

// chooseTarget leaves the call without a kernel if there are no targets. Only a reading tool may guess among several.
func (c *Call) chooseTarget(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	set := c.session.Targets
	query, _ := c.arguments["kernel"].(string)
	if c.Audience == User && query != "" {
		if query, err = set.Include(ctx, query); err != nil {
			return err
		}
	}
	target, err := set.Choose(ctx, query, c.tool.Effect == Reads)
	c.useTarget(ctx, target)
	if isNone := target == nil && (err == nil || kernel.Classify(err).Code == fault.NoKernel); isNone && c.tool.DeniesDisconnected && set.NamesDisconnected(query) {
		return fault.New(fault.Denied, "The user has disconnected that kernel, so nothing was done. Only they can connect it again.")
	}
	return err
}

func (c *Call) useTarget(ctx context.Context, target *kernel.Kernel) {
	c.session.Targets.Settle(ctx)
	if c.target = target; target != nil {
		target.CatchUp(ctx)
		c.Kernel = c.Redactor.View(target, c.permit)
	}
}

// reachTarget keeps a remote target's websocket open until release is called, which it must be even after an error.
func (c *Call) reachTarget(ctx context.Context, cached bool) (release func(), err error) {
	wait := openWait
	if cached {
		wait = openWaitIfCached
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return c.target.Hold(ctx)
}

// NoTargetAdvice says in one line how to get a target.
func (r *Registry) NoTargetAdvice() string {
	workspace := r.Targets.Workspace()
	if workspace == "" {
		return fmt.Sprintf("kerneltap was started in %s, which is too wide for a workspace. Add --workspace PROJECT_FOLDER to its arguments in the agent's config.", r.Settings().Workspace)
	}
	advice := fmt.Sprintf("No kernel is running in %s. %s", workspace, r.options.Audience.Pick(
		"Ask the user to open a notebook there, or to run `%load_ext kerneltap` in one elsewhere.",
		"Open a notebook there, or pick one from `kerneltap kernels` with --kernel."))
	if r.options.Audience == Agent && r.options.Execute != policy.Deny && slices.Contains(r.Offered(), "open_notebook") {
		advice += " open_notebook starts one."
	}
	return advice
}

// hostOf names a remote kernel's server briefly.
func hostOf(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	host, _, _ := strings.Cut(rest, "/")
	return catalog.Label("", host)
}
