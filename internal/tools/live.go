package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/fault"
	"github.com/kerneltap/kerneltap/internal/targets"
	"github.com/kerneltap/kerneltap/kernelproto"
)

type kernelArgument struct {
	Kernel string `json:"kernel" help:"Notebook name or kernel id"`
}

// liveTool is a Tool that works on one kernel, with arguments of type A.
type liveTool[A any] struct {
	Tool
	// empty is the Data when there is no target. If it is nil, that is an error instead.
	empty any
	// A tool has run, for which a person who must be asked is shown the arguments, or else plan.
	run  func(ctx context.Context, s *Session, target *targets.Target, arguments A) (Result, error)
	plan func(ctx context.Context, s *Session, target *targets.Target, arguments A) (plan, error)
}

// plan binds what the person agrees to, and what is then done. Making one changes nothing.
type plan struct {
	consent  consent
	carryOut func() (Result, error)
}

func (l liveTool[A]) define() *Tool {
	tool := l.Tool
	kernel := parametersOf[kernelArgument]()[0]
	if tool.ReadOnly {
		kernel.Help += "; default: the one last used"
	}
	tool.Parameters = append(parametersOf[A](), kernel)
	all = append(all, &tool)
	tool.run = func(ctx context.Context, c *call) (Result, error) {
		result, err := l.call(ctx, c)
		_, asked := errors.AsType[*Question](err) // which the agent never reads
		result.Live, result.Targets = true, c.summarize(c.Targets.Current(), !asked)
		if c.target != nil {
			result.Kernel = c.target.ID
		}
		return result, err
	}
	return &tool
}

func (l liveTool[A]) call(ctx context.Context, c *call) (Result, error) {
	decoded, err := decodeArguments[A](c.tool.Parameters, c.arguments)
	if err == nil {
		err = c.refuseIfForbidden()
	}
	if err == nil {
		query, _ := c.arguments["kernel"].(string)
		c.target, err = c.chooseTarget(ctx, query, c.tool.ReadOnly)
	}
	switch {
	case err != nil:
		return Result{}, err
	case c.target == nil && l.empty != nil:
		return Result{Text: c.NoTargetAdvice(), Data: l.empty}, nil
	case c.target == nil:
		return Result{}, fault.New(fault.NoKernel, "%s", c.NoTargetAdvice())
	}
	return c.whileReached(ctx, func() (Result, error) { return l.callOnTarget(ctx, c, decoded) })
}

func (l liveTool[A]) callOnTarget(ctx context.Context, c *call, arguments A) (Result, error) {
	planned, err := l.planFor(ctx, c, arguments)
	if err == nil {
		err = c.authorize(planned.consent)
	}
	var result Result
	if err == nil {
		result, err = planned.carryOut()
	}
	return result, explain(err, c.target)
}

func (l liveTool[A]) planFor(ctx context.Context, c *call, arguments A) (plan, error) {
	if l.plan != nil {
		return l.plan(ctx, c.Session, c.target, arguments)
	}
	return plan{c.consentToArguments(), func() (Result, error) { return l.run(ctx, c.Session, c.target, arguments) }}, nil
}

func (s *Session) chooseTarget(ctx context.Context, query string, mayGuess bool) (target *targets.Target, err error) {
	ctx, cancel := context.WithTimeout(ctx, readingTimeout)
	defer cancel()
	if s.audience == Person && query != "" {
		if query, err = s.Targets.Include(ctx, query); err != nil {
			return nil, err
		}
	}
	target, err = s.Targets.Choose(ctx, query, mayGuess)
	s.Targets.Settle(ctx)
	if target != nil {
		target.CatchUp(ctx)
	}
	return target, err
}

// NoTargetAdvice says in one line how to get a target.
func (r *Registry) NoTargetAdvice() string {
	workspace := r.Targets.Workspace()
	switch {
	case workspace == "":
		return fmt.Sprintf("kerneltap was started in %s, which is too wide for a workspace. Add --workspace PROJECT_FOLDER to its arguments in the agent's config.", r.settings.Workspace)
	case r.audience == Person:
		return fmt.Sprintf("No kernel is running in %s. Open a notebook there, or pick one from `kerneltap kernels` with --kernel.", workspace)
	}
	return fmt.Sprintf("No kernel is running in %s. Ask the person to open a notebook there, or to run `%%load_ext kerneltap` in one elsewhere.", workspace)
}

// explain adds what the target knows about why a kernel could not answer.
func explain(err error, target *targets.Target) error {
	switch {
	case errors.Is(err, kernelproto.ErrDisconnected) && target.IsRemote():
		return cmp.Or(target.Problem(), fault.New(fault.Timeout, "The connection to the kernel's server was lost, or the kernel is restarting. Code that was sent may still be running. Try again in a few seconds."))
	case errors.Is(err, kernelproto.ErrDisconnected):
		switch target.State() {
		case kernelproto.Dead:
			return fault.New(fault.KernelDead, "The kernel has died, and its variables with it. Its last output and images can still be read. It must be restarted in Jupyter.")
		case kernelproto.Connecting:
			return fault.New(fault.Timeout, "The kernel does not accept connections: it is still starting, or its process is stopped. Try again in a moment.")
		}
		return fault.New(fault.KernelDead, "The kernel stopped a moment ago, and may be restarting. Try again in a few seconds.")
	case errors.Is(err, inspect.ErrBusy):
		target.NoteBusy()
	case errors.Is(err, inspect.ErrNotFound) && hasRestarted(target):
		return fault.New(fault.NotFound, "%s\n%s", err, restartNote(target))
	}
	return err
}

// hasRestarted also knows of a restart that only a recorder heard.
func hasRestarted(target *targets.Target) bool {
	return !target.Restarted().IsZero() || slices.ContainsFunc(target.History.Runs(), func(run capture.Run) bool { return run.BeforeRestart })
}

func restartNote(target *targets.Target) string {
	if target.Restarted().IsZero() {
		return "The kernel restarted earlier, which cleared its variables."
	}
	return fmt.Sprintf("The kernel restarted %s, which cleared its variables.", ago(target.Restarted()))
}

// answered starts a reply to the probe's answer, saying so if that is an old one.
func answered(target *targets.Target, answer inspect.Answer) *page {
	target.NoteAnswer(answer)
	text := &page{}
	if !answer.AsOf.IsZero() {
		text.linef("The kernel cannot be asked now; this is its answer from %s.", ago(answer.AsOf))
		if target.History.Summary().LastPersonRun.After(answer.AsOf) {
			text.line("Code has run since, so it may be out of date.")
		}
	}
	return text
}
