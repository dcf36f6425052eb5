package live_test

import (
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/live"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

func TestACopyIsApprovedWithItsCondition(t *testing.T) {
	s := tooltest.New(t, tooltest.Options{Tools: []*tool.Tool{live.ExecuteInCopy}})
	s.Caller.CanAsk = true
	s.Kernel.OnCopy = func(fork.Request) (fork.Outcome, error) {
		return fork.Outcome{Run: capture.Run{Status: capture.StatusOK}}, nil
	}
	call := tooltest.Args{"code": "f()", "break_at": "In[1]:2 if g(x)"}
	approveThen := func(repeated tooltest.Args) tooltest.Reply {
		s.Caller.Reply = nil
		question := s.Call(live.ExecuteInCopy, call).Fails(fault.ApprovalRequired).Question
		if !strings.Contains(question.Text, "f()") || !strings.Contains(question.Text, "In[1]:2 if g(x)") {
			t.Errorf("the question is %q", question.Text)
		}
		s.Caller.Reply = &tool.Reply{Ticket: question.Ticket, Answer: tool.AllowOnce}
		return s.Call(live.ExecuteInCopy, repeated)
	}
	approveThen(call).Has("In a copy: ok")
	approveThen(tooltest.Args{"code": "f()", "break_at": "In[1]:2 if h(x)"}).Fails(fault.Denied)
	approveThen(tooltest.Args{"code": "f()", "break_at": "In[1]:2 if g(x)", "keep": true}).Fails(fault.Denied)

	s.Caller.Reply = nil
	s.Call(live.ExecuteInCopy, tooltest.Args{"code": "f()", "break_at": "line 2"}).Fails(fault.InvalidInput, "In[5]:4")
	s.Kernel.Err = fault.New(fault.Unsupported, "no copy")
	s.Call(live.ExecuteInCopy, call).Fails(fault.Unsupported)
}

func TestTracesAndStopsAreRedactedAndBounded(t *testing.T) {
	secret := []inspect.Variable{{Name: "password", Type: "str", Preview: "'correct horse'"}}
	trace := &execute.Trace{OmittedSteps: 40}
	for number := 1; number <= 100; number++ {
		if number <= 30 || number > 70 {
			trace.Steps = append(trace.Steps, execute.Step{Number: number, File: "In[1]", Line: number, Source: strings.Repeat("x", 200), Changed: secret})
		}
	}
	s := tooltest.For(t, live.ExecuteInCopy, live.ExecuteCode)
	s.Kernel.Report = execute.Report{Trace: trace}
	s.Kernel.OnCopy = func(fork.Request) (fork.Outcome, error) {
		stack := []inspect.Frame{{Function: "login", Locals: secret}}
		return fork.Outcome{Run: capture.Run{Output: strings.Repeat("printed\n", 5000)}, Report: fork.Report{Trace: trace, Stack: stack}}, nil
	}
	for _, called := range []*tool.Tool{live.ExecuteCode, live.ExecuteInCopy} {
		reply := s.Call(called, tooltest.Args{"code": "f()", "trace": true}).Lacks("horse").Has("trace, 100 steps", "\n      1 xxx", "\n      100 xxx", "steps left out")
		if len(reply.Text) > page.Chars {
			t.Errorf("%s gave %d characters", called.Name, len(reply.Text))
		}
	}
}
