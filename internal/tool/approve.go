package tool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
	"github.com/kerneltap/kerneltap/internal/tool/policy"
)

// The decisions in the call log.
const (
	decisionNone     = "none" // the call failed before the policy saw it
	decisionAllowed  = "allowed"
	decisionAsked    = "asked"
	decisionApproved = "approved"
	decisionDenied   = "denied"
	decisionBlocked  = "blocked"
)

var errRefused = fault.New(fault.Denied, "The user did not approve this, so nothing was done. Do not try again unless they ask you to.")

func (c *Call) policy() policy.Policy {
	return policy.Policy{Security: c.Settings.Security, Execute: c.session.options.Execute}
}

func (c *Call) verdict() policy.Verdict {
	if c.Audience == User {
		return policy.Allow
	}
	return c.policy().Verdict(c.tool.Name, c.tool.Effect)
}

// refuseIfForbidden refuses what no approval could allow. Blocked patterns hold for a user's own commands too.
func (c *Call) refuseIfForbidden() error {
	check := c.policy().BlockedBy
	if c.tool.Effect == Runs { // any argument may be code
		check = c.policy().CodeBlockedBy
	}
	if err := c.refuseIfBlocked(check(c.tool.Name, c.arguments)); err != nil {
		return err
	}
	if c.verdict() == policy.Deny {
		c.decision = decisionDenied
		return fault.New(fault.Denied, "This server was started with --execute deny. Ask the user to do it in their notebook.")
	}
	return nil
}

func (c *Call) refuseIfBlocked(pattern string, blocked bool) error {
	if !blocked {
		return nil
	}
	c.decision = decisionBlocked
	return fault.New(fault.Denied, "The settings block %q (security.blocked), and no approval overrides that. Nothing was done.", pattern)
}

// permit stands between a tool and its kernel, so that no slip in a tool can run code unasked.
func (c *Call) permit(code string) error {
	if c.tool.Effect != Runs || !c.approved {
		return fault.New(fault.Denied, "%s tried to act in the kernel without approval, so nothing was done. This is a bug in kerneltap.", c.tool.Name)
	}
	c.code = code
	return c.refuseIfBlocked(c.policy().CodeBlockedBy(c.tool.Name, code))
}

// approve returns nil if the plan may be carried out.
func (c *Call) approve(ctx context.Context, intent Intent) (err error) {
	if c.tool.Effect == Runs && c.tool.plans { // it may have found code that is in no argument
		c.code = intent.Code
		if err := c.refuseIfBlocked(c.policy().CodeBlockedBy(c.tool.Name, intent.Code)); err != nil {
			return err
		}
	}
	if reply := c.caller.Reply; (c.verdict() == policy.Allow || intent.Harmless) && (reply == nil || reply.Answer != Refused) {
		c.decision = decisionAllowed
	} else {
		c.decision, err = c.ask(c.request(ctx, intent))
	}
	c.approved = err == nil
	return err
}

func (c *Call) request(ctx context.Context, intent Intent) approvals.Request {
	request := approvals.Request{Tool: c.tool.Name, Client: c.caller.Client, Action: intent.Action, Code: intent.Code}
	place := c.Settings.Workspace
	if c.target != nil {
		request.Kernel, request.Notebook = c.target.ID, c.target.Notebook()
		if server := c.target.Server(); server != "" { // or it would pass for a local notebook of that name
			request.Notebook = strings.TrimSpace(request.Notebook + " on " + hostOf(server))
		}
		if !intent.Once && !c.target.ConfirmLife(ctx, ReadTimeout) {
			intent.Once = true
		}
		life := c.target.Life()
		request.Life, place = life, fmt.Sprint(life.ConnectionFile, life.PID, life.Disconnects, life.Restarts)
		if !intent.Once {
			request.StandingDigest = digest(c.tool.Name, c.caller.Client, c.Settings.Workspace, place)
		}
		if !intent.Once && life.PID == 0 { // a restart before this process attached would go unseen
			request.StandingDigest = digest(request.StandingDigest, fmt.Sprint(life.Witness, c.target.Attached.UnixNano()))
		}
	}
	request.Digest = digest(c.tool.Name, place, intent.Code, intent.Scope)
	return request
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// ask takes the host's reply, else an answer that is stored, and else asks the host or the queue.
func (c *Call) ask(request approvals.Request) (decision string, err error) {
	queue, noQueue := c.session.Approvals()
	reply := c.caller.Reply
	if reply != nil {
		switch digest, issued := c.session.tickets.redeem(reply.Ticket); {
		case !issued:
			return decisionDenied, fault.New(fault.Denied, "This answer is to no open question, so nothing was done. Call again to have the user asked.")
		case reply.Answer == Unanswered:
		case reply.Answer == Refused:
			return c.applyReply(queue, request, Refused)
		case digest != request.Digest:
			return decisionDenied, fault.New(fault.Denied, "The call or the kernel has changed since the user was asked, so nothing was done. Call again to have them asked.")
		default:
			return c.applyReply(queue, request, reply.Answer)
		}
	}
	if noQueue == nil {
		queue.Prune(func(life approvals.Life) bool { // a restart that only this process has seen
			return life.ConnectionFile == request.Life.ConnectionFile && life.Witness == request.Life.Witness && life != request.Life
		})
		switch queue.Use(request) {
		case approvals.Approved:
			return decisionApproved, nil
		case approvals.Denied:
			return decisionDenied, errRefused
		}
	}
	if reply == nil && c.caller.CanAsk {
		return decisionAsked, &Question{c.session.tickets.issue(request.Digest), request.Question(), request.StandingOffer()}
	}
	if err := cmp.Or(noQueue, c.unhurried.Err()); err != nil { // a call that its client gave up on asks nobody
		return decisionDenied, err
	}
	id, err := queue.Add(request)
	if err != nil {
		return decisionDenied, err
	}
	return decisionAsked, fault.New(fault.ApprovalRequired,
		"Nothing was done. Ask the user to run `kerneltap approve %s`, or to approve it in `kerneltap panel`, within %.0f minutes. That is theirs to do, not yours. Then repeat this exact call.",
		id, approvals.Lifetime.Minutes())
}

// applyReply takes a nil queue if there is no state directory.
func (c *Call) applyReply(queue *approvals.Queue, request approvals.Request, answer Answer) (decision string, err error) {
	if queue != nil {
		if answer == AllowAlways && request.StandingDigest != "" {
			if err := queue.Grant(request); err != nil {
				c.session.options.Warn("The approval holds only once: " + err.Error())
			}
		}
		queue.Answered(request)
	}
	if answer == Refused {
		return decisionDenied, errRefused
	}
	return decisionApproved, nil
}
