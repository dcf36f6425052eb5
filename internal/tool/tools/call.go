package tools

import (
	"context"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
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

var errNotAnObject error = fault.New(fault.InvalidInput, "The arguments must be a JSON object, not a list or JSON inside a string.")

// call is one use of a tool.
type call struct {
	*Session
	Caller
	tool      *Tool
	arguments map[string]any

	target   *kernel.Kernel
	decision string
}

// Call is CallAs for a user's command.
func (s *Session) Call(ctx context.Context, tool *Tool, arguments map[string]any) Result {
	return s.CallAs(ctx, Caller{Client: "command line"}, tool, arguments)
}

// CallAs checks the arguments, which are as JSON decodes them, applies the policy, runs the tool and logs the call.
func (s *Session) CallAs(ctx context.Context, caller Caller, tool *Tool, arguments any) Result {
	started := time.Now()
	named, isObject := arguments.(map[string]any)
	c := &call{Session: s, Caller: caller, tool: tool, arguments: named, decision: decisionNone}
	result, err := Result{}, errNotAnObject
	if isObject || arguments == nil {
		result, err = c.attempt(ctx)
	}
	if question, asked := errors.AsType[*Question](err); asked && c.Ask != nil {
		c.Reply = c.Ask(ctx, question)
		result, err = c.attempt(ctx) // from the start, since the kernel may have changed meanwhile
	} else if asked {
		result.Question = question
		err = fault.New(fault.ApprovalRequired, "The user is being asked.")
	}
	if err != nil {
		failure := kernel.Classify(err)
		result.Err = &fault.Error{Code: failure.Code, Message: s.redact(termtext.Clean(failure.Message))}
		result.Text = result.Err.Error()
		if tool.AnswersJSON {
			result.Text, _ = compactJSON(result.Envelope()) // plain strings always marshal
		}
	}
	result.Text = termtext.Clean(result.Text)
	if s.audience == Agent || tool.ActsInKernel {
		c.record(started, result)
	}
	return result
}

func (c *call) attempt(ctx context.Context) (Result, error) {
	ctx = context.WithValue(ctx, unhurriedKey{}, ctx)
	if !c.tool.Waits {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readingTimeout)
		defer cancel()
	}
	return c.tool.run(context.WithValue(ctx, progressKey{}, c.Progress), c)
}

type progressKey struct{}

// reportProgress tells the caller, if it listens, that the tool is still at work.
func reportProgress(ctx context.Context, message string) {
	if progress, _ := ctx.Value(progressKey{}).(func(string)); progress != nil {
		progress(message)
	}
}

func (c *call) record(started time.Time, result Result) {
	const maxCodeChars, maxArgumentChars, maxArguments = 100_000, 200, 10
	entry := calllog.Entry{
		Time: started.UTC(), Client: termtext.Line(c.Client, 60), Tool: c.tool.Name, Decision: c.decision,
		Seconds: time.Since(started).Round(time.Millisecond).Seconds(), Arguments: map[string]string{},
	}
	if c.target != nil {
		entry.Kernel, entry.Notebook = c.target.ID, c.target.Notebook()
	}
	if result.Err != nil {
		entry.Error = string(result.Err.Code)
	}
	for name, value := range c.arguments {
		text, isText := value.(string)
		if !isText {
			text, _ = compactJSON(value)
		}
		if name == "code" {
			entry.Code = cutMiddle(c.redact(text), maxCodeChars, "too long to log")
		} else if len(entry.Arguments) < maxArguments {
			entry.Arguments[termtext.Line(c.redact(name), 40)] = termtext.Line(c.redact(text), maxArgumentChars)
		}
	}
	log, err := calllog.Open()
	if err == nil {
		err = log.Add(entry)
	}
	if err != nil {
		c.logFailed.Do(func() { c.options.Warn("Calls are not being logged: " + err.Error()) })
	}
}
