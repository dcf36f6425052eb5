package tool

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/internal/tool/document"
	"github.com/kerneltap/kerneltap/internal/tool/page"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

// Caller is what a transport knows of the client behind one call.
type Caller struct {
	Client string
	// CanAsk is true when the host can put a Question to the user.
	CanAsk bool
	// Ask, if set, does so while the call waits. Otherwise the Question is the call's Result.
	Ask func(context.Context, *Question) *Reply
	// Reply is the user's answer, when the call is being repeated after a Question.
	Reply *Reply
	// Progress, if set, tells the client that a long call is going on.
	Progress func(message string)
}

// maxReplans is how often an edit is planned again because the user typed just then.
const maxReplans = 3

// answer is what a tool returned, and what the pipeline has to say with it.
type answer struct {
	value  Value
	advice string // stands in for the value's text when there is no kernel
	stale  error  // why the kernel's server could not be reached
}

// Call is CallAs for a user's command.
func (s *Session) Call(ctx context.Context, t *Tool, arguments map[string]any) Result {
	return s.CallAs(ctx, Caller{Client: "command line"}, t, arguments)
}

// CallAs takes a call through the pipeline. The arguments are as JSON decodes them.
func (s *Session) CallAs(ctx context.Context, caller Caller, t *Tool, arguments any) Result {
	started := time.Now()
	c := s.newCall(ctx, caller, t)
	answered, err := c.attempt(ctx, arguments)
	for replans := 0; ; {
		if question, asked := errors.AsType[*Question](err); asked && (!question.forHost || caller.Ask != nil) {
			caller.Reply = await(ctx, caller, question)
		} else if replans++; errors.Is(err, document.ErrChanged) && replans <= maxReplans {
			caller.Reply = nil
		} else {
			break
		}
		c = s.newCall(ctx, caller, t) // from the start, since the kernel, the notebook or the settings may have changed
		answered, err = c.attempt(ctx, arguments)
	}
	result := c.finish(answered, err)
	if c.Audience == Agent || t.Effect == Runs {
		c.log(started, result)
	}
	return result
}

func (s *Session) newCall(ctx context.Context, caller Caller, t *Tool) *Call {
	config := s.Settings()
	s.Targets.SetProbe(inspect.Mode(config.Probe))
	return &Call{
		Settings: config, Audience: s.options.Audience, ReadOnly: s.options.ReadOnly, Redactor: s.redactorOf(config),
		session: s, caller: caller, tool: t, unhurried: ctx, decision: decisionNone,
	}
}

// attempt decodes, blocks, plans, approves and runs.
func (c *Call) attempt(ctx context.Context, arguments any) (answered answer, err error) {
	if !c.session.offers(c.tool, c.Settings) {
		return answered, fault.New(fault.Denied, "This server does not offer %s: it is read-only, or notebook.enabled is off.", c.tool.Name)
	}
	var isObject bool
	if c.arguments, isObject = arguments.(map[string]any); !isObject && arguments != nil {
		return answered, fault.New(fault.InvalidInput, "The arguments must be a JSON object, not a list or JSON inside a string.")
	}
	valid, err := c.tool.decode(c.arguments)
	if err != nil {
		return answered, err
	}
	if err := c.refuseIfForbidden(); err != nil {
		return answered, err
	}

	if !c.tool.Waits {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, ReadTimeout)
		defer cancel()
	}
	if c.tool.Kernel != NoKernel && !valid.withoutKernel {
		switch err := c.chooseTarget(ctx); {
		case err != nil:
			return answered, err
		case c.target == nil && c.tool.Kernel == OptionalKernel:
			return answer{value: c.tool.Zero, advice: c.session.NoTargetAdvice()}, nil
		case c.target == nil:
			return answered, fault.New(fault.NoKernel, "%s", c.session.NoTargetAdvice())
		}
		release, err := c.reachTarget(ctx, valid.cached)
		defer release()
		if answered.stale = err; err != nil && !valid.cached {
			return answered, err
		}
	}
	defer func() {
		if c.opener != nil {
			c.opener.Close()
		}
		for _, cleanup := range c.cleanups {
			cleanup()
		}
	}()

	plan, err := valid.plan(ctx, c)
	if err == nil {
		err = c.approve(ctx, plan.Intent)
	}
	if err == nil {
		answered.value, err = plan.Run(ctx)
	}
	return answered, err
}

// finish redacts the answer, and only then turns it into text.
func (c *Call) finish(answered answer, err error) (result Result) {
	if question, asked := errors.AsType[*Question](err); asked {
		result.Question, err = question, fault.New(fault.ApprovalRequired, "The user is being asked.")
	}
	if result.Live = c.tool.Kernel != NoKernel; result.Live {
		// The agent never reads the reply that carries a question.
		result.Targets = c.session.summarize(c.session.Targets.Current(), c.Redactor, result.Question == nil)
	}
	if c.target != nil {
		result.Kernel = c.target.ID
	}
	if err != nil {
		failure := kernel.Classify(err)
		result.Err = &fault.Error{Code: failure.Code, Message: c.Redactor.Text(termtext.Clean(failure.Message))}
		if result.Text = result.Err.Error(); c.tool.AnswersJSON {
			result.Text = JSON(result.Envelope())
		}
		return result
	}
	result.Value = redact.Deep(answered.value, c.Redactor.Whole)
	if result.Text = answered.advice; result.Text == "" {
		result.Text = result.Value.Text(c.Audience)
	}
	if answered.stale != nil {
		if why := c.Redactor.Text(kernel.Classify(answered.stale).Message); !strings.Contains(result.Text, why) {
			result.Text += "\nThis may be out of date. " + why
		}
	}
	result.Text = termtext.Clean(result.Text)
	return result
}

func (c *Call) log(started time.Time, result Result) {
	const maxCodeChars, maxArgumentChars, maxArguments = 100_000, 200, 10
	entry := calllog.Entry{
		Time: started.UTC(), Client: termtext.Line(c.caller.Client, 60), Tool: c.tool.Name, Decision: c.decision,
		Seconds: time.Since(started).Round(time.Millisecond).Seconds(), Arguments: map[string]string{},
	}
	if c.target != nil {
		entry.Kernel, entry.Notebook = c.target.ID, c.Kernel.Notebook()
	} else if c.document != nil {
		entry.Notebook = c.Redactor.Text(c.document.Path)
	}
	if result.Err != nil {
		entry.Error = string(result.Err.Code)
	}
	code, arguments := c.code, c.arguments
	if c.tool.IsMounted() { // kept together, since a name may be all that marks a credential
		code, arguments = JSON(redact.Deep(arguments, c.Redactor.Text)), nil
	}
	for name, value := range arguments {
		text, isText := value.(string)
		if !isText {
			text = JSON(redact.Deep(value, c.Redactor.Text)) // escapes would hide a credential
		}
		if name == "code" {
			code = text
		} else if len(entry.Arguments) < maxArguments {
			entry.Arguments[termtext.Line(c.Redactor.Text(name), 40)] = termtext.Line(c.Redactor.Text(text), maxArgumentChars)
		}
	}
	entry.Code = page.CutMiddle(c.Redactor.Text(code), maxCodeChars, "too long to log")
	if err := c.session.Log(entry); err != nil {
		c.session.logFailed.Do(func() { c.session.options.Warn("Calls are not being logged: " + err.Error()) })
	}
}
