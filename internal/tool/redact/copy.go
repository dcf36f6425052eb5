package redact

import (
	"context"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
)

// CheckCopy fails if no copy of the kernel could be made now, or with keep if there is none.
func (k *Kernel) CheckCopy(ctx context.Context, keep bool) error { return k.raw.CheckCopy(ctx, keep) }

// ExecuteInCopy runs the agent's code in a copy of the kernel. The Outcome may be of use beside an error.
func (k *Kernel) ExecuteInCopy(ctx context.Context, request fork.Request) (fork.Outcome, error) {
	if err := k.permit(request.AllCode()); err != nil {
		return fork.Outcome{}, err
	}
	outcome, err := k.raw.RunInCopy(ctx, request)
	if err == nil || outcome.Run.Output != "" {
		k.learn(ctx)
	}
	r := k.redactor
	// These two come first, as they teach what to hide in the rest.
	outcome.Trace = r.trace(outcome.Trace)
	if outcome.Stack != nil {
		outcome.Stack = r.stack(inspect.Stack{Frames: outcome.Stack}).Frames
	}
	outcome.Run, outcome.Images = r.run(outcome.Run), Deep(outcome.Images, r.Text)
	outcome.Frame, outcome.Where, outcome.ConditionError = Deep(outcome.Frame, r.Text), r.Text(outcome.Where), r.Text(outcome.ConditionError)
	return outcome, err
}

// trace judges each value by its name, as in a frame's locals.
func (r Redactor) trace(trace *execute.Trace) *execute.Trace {
	if trace == nil || r.Off {
		return trace
	}
	redacted := *trace
	redacted.Steps = each(trace.Steps, func(step execute.Step) execute.Step {
		r.learnLocals(step.Changed)
		step.Function, step.File, step.Source = r.Text(step.Function), r.Text(step.File), r.Text(step.Source)
		step.Changed = each(step.Changed, func(changed inspect.Variable) inspect.Variable {
			redactVariable(&changed)
			return changed
		})
		return step
	})
	return &redacted
}
