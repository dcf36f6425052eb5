package tool_test

import (
	"context"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/builtin"
	"github.com/kerneltap/kerneltap/internal/tool/live"
)

// answering makes the client a host that asks, and returns the questions that it has had.
func answering(s *tooltest.Server, answer tool.Answer) *[]tool.Question {
	var asked []tool.Question
	s.Caller.CanAsk = true
	s.Caller.Ask = func(_ context.Context, question *tool.Question) *tool.Reply {
		asked = append(asked, *question)
		return &tool.Reply{Ticket: question.Ticket, Answer: answer}
	}
	return &asked
}

func code(text string) args { return args{"code": text, "kernel": "a"} }

func TestAStandingApproval(t *testing.T) {
	start := func(t *testing.T) (*tooltest.Server, string) {
		s := tooltest.New(t, tooltest.Options{Tools: append([]*tool.Tool{newTool}, builtin.Tools...), Kernels: 2})
		s.Call(live.ExecuteCode, code("1")).Fails(fault.ApprovalRequired)
		id := s.Waiting()
		must[approvals.Request](t)(s.Queue.ApproveAlways(id))
		s.Call(live.ExecuteCode, code("1")).Has()
		s.Call(live.ExecuteCode, code("2")).Has()
		if standing := s.Queue.Standing(); len(standing) != 1 || standing[0].ID != id {
			t.Fatalf("standing: %+v", standing)
		}
		return s, id
	}
	for name, change := range map[string]func(s *tooltest.Server, id string){
		"ends with a restart":       func(s *tooltest.Server, _ string) { s.Kernel.Restart() },
		"is withdrawn":              func(s *tooltest.Server, id string) { _, _ = s.Queue.Deny(id) },
		"covers no other client":    func(s *tooltest.Server, _ string) { s.Caller.Client = "another" },
		"covers no other workspace": func(s *tooltest.Server, _ string) { s.Config.Workspace += "-other" },
	} {
		t.Run(name, func(t *testing.T) {
			s, id := start(t)
			change(s, id)
			s.Call(live.ExecuteCode, code("3")).Fails(fault.ApprovalRequired)
			ran(t, s.Kernel, 2)
			if listed, covers := len(s.Queue.Standing()) > 0, strings.HasPrefix(name, "covers"); listed != covers {
				t.Errorf("it is listed: %v", listed)
			}
		})
	}
	t.Run("covers no other tool or kernel, and no blocked code", func(t *testing.T) {
		s, _ := start(t)
		s.Call(newTool, args{"kernel": "a"}).Fails(fault.ApprovalRequired)
		s.Call(live.ExecuteCode, args{"code": "1", "kernel": "b"}).Fails(fault.ApprovalRequired)
		s.Config.Security.Blocked = []settings.Blocked{{Pattern: "wipe"}}
		s.Call(live.ExecuteCode, code("wipe()")).Fails(fault.Denied)
		ran(t, s.Kernel, 2)
		ran(t, s.Other, 0)
	})
}

func TestAStandingApprovalWaitsForTheKernelToShowThatItIsTheSame(t *testing.T) {
	s := serve(t, tool.Options{})
	asked := answering(s, tool.AllowAlways)
	s.Call(live.ExecuteCode, code("1")).Has()
	s.Kernel.Reconnect()
	s.Call(live.ExecuteCode, code("2")).Has() // which makes it speak
	s.Call(live.ExecuteCode, code("3")).Has()
	if len(*asked) != 2 || (*asked)[1].Always != "" {
		t.Errorf("asked %+v", *asked)
	}
}

func TestARestartWithdrawsARequest(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Call(live.ExecuteCode, code("1")).Fails(fault.ApprovalRequired)
	before := s.Waiting()
	s.Kernel.Restart()
	s.Call(live.ExecuteCode, code("1")).Fails(fault.ApprovalRequired)
	if s.Waiting() == before {
		t.Error("the request from before the restart still waits")
	}
}

func TestTheFormCanGrantAStandingApproval(t *testing.T) {
	s := serve(t, tool.Options{})
	asked := answering(s, tool.AllowAlways)
	s.Call(live.ExecuteCode, code("1")).Has()
	s.Call(live.ExecuteCode, code("2")).Has()
	if len(*asked) != 1 || (*asked)[0].Always != "Allow execute_code until this kernel restarts" {
		t.Errorf("asked %+v", *asked)
	}
}

func TestACallCannotApproveItself(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Call(live.ExecuteCode, args{"code": "1", "always": true}).Fails(fault.InvalidInput)
	s.Caller.Reply = &tool.Reply{Ticket: "made up", Answer: tool.AllowAlways}
	s.Call(live.ExecuteCode, code("1")).Fails(fault.Denied, "no open question")
	if ran(t, s.Kernel, 0); len(s.Queue.Standing()) > 0 {
		t.Error("an approval stands")
	}
}

func TestAnInterruptIsApprovedOnlyOnce(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Kernel.RunCell(fakekernel.Cell{Code: "train()", Running: true})
	s.Call(live.InterruptKernel, nil).Fails(fault.ApprovalRequired)
	if _, err := s.Queue.ApproveAlways(s.Waiting()); err == nil {
		t.Error("it was approved for good")
	}
	asked := answering(s, tool.AllowAlways)
	s.Call(live.InterruptKernel, nil).Has("Interrupted")
	if (*asked)[0].Always != "" || len(s.Queue.Standing()) > 0 || len(s.Queue.Waiting()) > 0 {
		t.Errorf("asked %+v; standing %v; waiting %v", *asked, s.Queue.Standing(), s.Queue.Waiting())
	}
}

func TestAHostsCancelGoesToTheQueue(t *testing.T) {
	s := serve(t, tool.Options{})
	asked := answering(s, tool.Unanswered)
	s.Call(live.ExecuteCode, code("1")).Fails(fault.ApprovalRequired, "kerneltap approve")
	must[approvals.Request](t)(s.Queue.Approve(s.Waiting()))
	s.Call(live.ExecuteCode, code("1")).Has()
	if ran(t, s.Kernel, 1); len(*asked) != 1 {
		t.Errorf("the host was asked %d times", len(*asked))
	}
}

func TestAnUnusedApprovalCanBeWithdrawn(t *testing.T) {
	s := serve(t, tool.Options{})
	s.Call(live.ExecuteCode, code("1")).Fails(fault.ApprovalRequired)
	id := s.Waiting()
	must[approvals.Request](t)(s.Queue.Approve(id))
	must[approvals.Request](t)(s.Queue.Deny(id))
	s.Call(live.ExecuteCode, code("1")).Fails(fault.Denied)
	ran(t, s.Kernel, 0)
}

func TestWhatChangesWhileTheUserIsAsked(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*tooltest.Server)
		answer tool.Answer
	}{
		"a restart":                    {func(s *tooltest.Server) { s.Kernel.Restart() }, tool.AllowAlways},
		"a new pattern":                {func(s *tooltest.Server) { s.Config.Security.Blocked = []settings.Blocked{{Pattern: "1"}} }, tool.AllowOnce},
		"looser settings, and refusal": {func(s *tooltest.Server) { s.Config.Security.ApprovalRequired = nil }, tool.Refused},
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, tool.Options{})
			s.Caller.CanAsk, s.Caller.Ask = true, func(_ context.Context, question *tool.Question) *tool.Reply {
				c.change(s)
				return &tool.Reply{Ticket: question.Ticket, Answer: c.answer}
			}
			s.Call(live.ExecuteCode, code("1")).Fails(fault.Denied)
			if ran(t, s.Kernel, 0); len(s.Queue.Standing()) > 0 {
				t.Error("an approval stands")
			}
		})
	}
}
