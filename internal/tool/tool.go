// Package tool is the one pipeline that every call goes through, from MCP, a command or the panel:
// decode, block, plan, approve, run, redact, bound, log. A tool supplies only the plan and the run.
package tool

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/kerneltap/kerneltap/internal/image/imaging"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

// The effects that a tool can declare.
const (
	Reads  = policy.Reads
	Writes = policy.Writes
	Runs   = policy.Runs
)

// KernelUse is whether a tool works on a kernel, and so takes the argument `kernel`.
type KernelUse int

// The uses.
const (
	NoKernel       KernelUse = iota
	NeedsKernel              // with no target, the call fails
	OptionalKernel           // with no target, the answer is the zero value and advice
)

// Spec is what a tool declares.
type Spec struct {
	Name        string
	Title       string
	Description string
	Effect      policy.Effect
	Kernel      KernelUse
	// Notebook marks a tool that the setting notebook.enabled turns off.
	Notebook bool
	// DeniesDisconnected fails with DENIED for a disconnected kernel, where the first tools promise NO_KERNEL.
	DeniesDisconnected bool
	// OnlyAdds marks a writing tool that overwrites nothing. It stays under --read-only, where it must heed Call.ReadOnly.
	OnlyAdds bool
	// Waits frees the tool from ReadTimeout. It must keep a deadline of its own.
	Waits bool
	// Stateful is true when calling again gives another result because of the first call.
	Stateful bool
	// AnswersJSON is true when the text is one JSON value, on failure too.
	AnswersJSON bool
}

// Value is what a tool returns. Programs get its JSON. All of its text is in exported
// fields, where the pipeline can redact it; those that only Text needs are tagged `json:"-"`.
type Value interface {
	Text(to Audience) string
}

// Illustrated is a Value that comes with pictures for a model.
type Illustrated interface {
	Pictures() []imaging.Rendered
}

// Definition is a tool with arguments of type A, whose fields give its schema and flags. It has Run or Plan.
type Definition[A any, V Value] struct {
	Spec
	// Run is for a tool whose arguments say all that a user would need to approve.
	Run func(context.Context, *Call, A) (V, error)
	// Plan finds out what the call would do, and changes nothing.
	Plan func(context.Context, *Call, A) (Plan[V], error)
	// Cached reports that a call is answered from what was received earlier, so it need not fail with its kernel's server.
	Cached func(A) bool
	// WithoutKernel reports that a call needs no kernel after all.
	WithoutKernel func(A) bool
}

// Plan binds what the user approves to what is then done.
type Plan[V Value] struct {
	Intent
	Run func(context.Context) (V, error)
}

// Intent is what the user is asked to approve.
type Intent struct {
	Action string // a phrase that follows "wants to"
	Code   string // all that would run, shown exactly
	// Scope is whatever else must be the same for an approval to hold, such as the cell that an interrupt is for.
	Scope string
	// Harmless is true when this call cannot touch the user's work, so that nobody is asked.
	Harmless bool
	// Once rules out a standing approval. MustAsk asks even where the policy would allow the call.
	Once, MustAsk bool
	// Writes is the text that would go into cells, which blocked patterns cover as they do code.
	Writes []string
	// Cells are the ids of the cells at which a tab shows the question, and Wait is how long the call waits for its answer there.
	Cells []string
	Wait  time.Duration
}

// Wait turns the argument timeout_seconds into a duration.
func Wait(seconds *float64) time.Duration {
	if seconds == nil {
		return defaultWait
	}
	return time.Duration(*seconds * float64(time.Second))
}

const defaultWait = 30 * time.Second

// Tool is a Definition with its types erased.
type Tool struct {
	Spec
	Parameters []Parameter
	// Zero is the zero value of what the tool returns.
	Zero Value

	plans   bool  // it has a Plan of its own
	problem error // why it cannot be registered
	decode  func(arguments map[string]any) (decoded, error)

	mountedSchema []byte
}

// decoded is a call whose arguments are valid.
type decoded struct {
	cached, withoutKernel bool
	plan                  func(context.Context, *Call) (Plan[Value], error)
}

// Define returns the tool. A mistake in the definition shows when it is registered.
func Define[A any, V Value](d Definition[A, V]) *Tool {
	t := &Tool{Spec: d.Spec, Zero: *new(V), plans: d.Plan != nil}
	t.Parameters, t.problem = fieldsOf(reflect.TypeFor[A]())
	t.problem = errors.Join(t.problem, d.check())
	if d.Kernel != NoKernel {
		kernel := Parameter{Name: "kernel", Type: TypeString, Help: "Notebook name or kernel id"}
		switch d.Effect {
		case Reads:
			kernel.Help += "; default: the one last used"
		case Runs:
			kernel.Help += "; needed if several"
		}
		t.Parameters = append(t.Parameters, kernel)
	}
	t.decode = func(raw map[string]any) (decoded, error) {
		arguments, err := decodeArguments[A](t.Parameters, raw)
		return decoded{d.Cached != nil && d.Cached(arguments), d.WithoutKernel != nil && d.WithoutKernel(arguments), func(ctx context.Context, c *Call) (Plan[Value], error) {
			plan, err := d.plan(ctx, c, arguments)
			return Plan[Value]{plan.Intent, func(ctx context.Context) (Value, error) { return plan.Run(ctx) }}, err
		}}, err
	}
	return t
}

func (d Definition[A, V]) check() error {
	switch {
	case d.Effect != Reads && d.Effect != Writes && d.Effect != Runs:
		return errors.New("it must declare its effect")
	case d.OnlyAdds && d.Effect != Writes:
		return errors.New("OnlyAdds is for a tool that writes")
	case (d.Run == nil) == (d.Plan == nil):
		return errors.New("it needs exactly one of Run and Plan")
	}
	return redact.CheckType(reflect.TypeFor[V]())
}

func (d Definition[A, V]) plan(ctx context.Context, c *Call, arguments A) (Plan[V], error) {
	if d.Plan != nil {
		return d.Plan(ctx, c, arguments)
	}
	intent := Intent{Action: "call " + d.Name}
	if len(c.arguments) > 0 && c.verdict() == policy.Ask { // they can be a whole notebook
		intent.Code = JSON(c.arguments)
	}
	return Plan[V]{intent, func(ctx context.Context) (V, error) { return d.Run(ctx, c, arguments) }}, nil
}
