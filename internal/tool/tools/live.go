package tools

import (
	"context"
	"errors"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

type kernelArgument struct {
	Kernel string `json:"kernel" help:"Notebook name or kernel id"`
}

// liveTool is a Tool that works on one kernel, with arguments of type A.
type liveTool[A any] struct {
	Tool
	// empty is the Data when there is no target. If it is nil, that is an error instead.
	empty any
	// A tool has run, for which a user who must be asked is shown the arguments, or else plan.
	run  func(ctx context.Context, s *Session, target *kernel.Kernel, arguments A) (Result, error)
	plan func(ctx context.Context, s *Session, target *kernel.Kernel, arguments A) (plan, error)
}

// plan binds what the user agrees to, and what is then done. Making one changes nothing.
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
	return result, err
}

func (l liveTool[A]) planFor(ctx context.Context, c *call, arguments A) (plan, error) {
	if l.plan != nil {
		return l.plan(ctx, c.Session, c.target, arguments)
	}
	return plan{c.consentToArguments(), func() (Result, error) { return l.run(ctx, c.Session, c.target, arguments) }}, nil
}

func (s *Session) chooseTarget(ctx context.Context, query string, mayGuess bool) (target *kernel.Kernel, err error) {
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
