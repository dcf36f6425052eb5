package tool

import (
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
	return policy.Refusal(pattern)
}

// permit stands between a tool and its kernel, so that no slip in a tool can run code unasked.
func (c *Call) permit(code string) error {
	if c.tool.Effect != Runs || !c.approved {
		return fault.New(fault.Denied, "%s tried to act in the kernel without approval, so nothing was done. This is a bug in kerneltap.", c.tool.Name)
	}
	c.code = code
	return c.refuseIfBlocked(c.policy().CodeBlockedBy(c.tool.Name, code))
}

// permitWrite is permit for a change to a notebook.
func (c *Call) permitWrite() error {
	if c.tool.Effect == Reads || !c.approved || c.ReadOnly {
		return fault.New(fault.Denied, "%s tried to change a notebook without approval, so nothing was done. This is a bug in kerneltap.", c.tool.Name)
	}
	return nil
}

// approve returns nil if the plan may be carried out.
func (c *Call) approve(ctx context.Context, intent Intent) (err error) {
	if c.tool.Effect == Runs && c.tool.plans { // it may have found code that is in no argument
		c.code = intent.Code
		if err := c.refuseIfBlocked(c.policy().CodeBlockedBy(c.tool.Name, intent.Code)); err != nil {
			return err
		}
	}
	for _, text := range intent.Writes {
		if err := c.refuseIfBlocked(c.policy().CodeBlockedBy(c.tool.Name, text)); err != nil {
			return err
		}
	}
	reply := c.caller.Reply
	if reply != nil && c.session.tickets.isForOther(reply.Ticket, c.tool.Name) {
		reply = nil
	}
	needed := (c.verdict() == policy.Ask || intent.MustAsk && c.Audience == Agent) && !intent.Harmless
	if needed || reply != nil && reply.Answer == Refused {
		c.decision, err = c.decide(ctx, intent, reply)
	} else {
		c.decision = decisionAllowed
	}
	c.approved = err == nil
	return err
}

func (c *Call) request(ctx context.Context, intent Intent) approvals.Request {
	request := approvals.Request{Tool: c.tool.Name, Client: c.caller.Client, Action: intent.Action, Code: intent.Code}
	place := c.Settings.Workspace
	if c.document != nil {
		request.Notebook = c.document.Path
	}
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
		if intent.Once && c.target.Lost() { // or a request to restart it would end at once, as its process has
			request.Life.PID = 0
		}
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

// decide takes the first answer that the user has given, to the host or through the queue, and else asks.
func (c *Call) decide(ctx context.Context, intent Intent, reply *Reply) (decision string, err error) {
	request := c.request(ctx, intent)
	queue, noQueue := c.session.Approvals()
	if reply != nil {
		asked, issued := c.session.tickets.redeem(reply.Ticket)
		c.replied = true
		switch {
		case !issued:
			return decisionDenied, fault.New(fault.Denied, "This answer is to no open question, so nothing was done. Call again to have the user asked.")
		case asked.digest != request.Digest:
			if _, err := c.applyReply(queue, approvals.Request{Digest: asked.digest}, reply.Answer); reply.Answer == Refused {
				return decisionDenied, err
			}
			return decisionDenied, fault.New(fault.Denied, "The call, its code or the kernel has changed since the user was asked, so nothing was done. Call again to have them asked.")
		case asked.request != "" && noQueue == nil && !queue.IsWaiting(asked.request): // the tab was first
			if decision, err := useStored(queue, request); decision != "" {
				return decision, err
			}
		}
		if reply.Answer != Unanswered {
			return c.applyReply(queue, request, reply.Answer)
		}
	}
	if noQueue == nil {
		if decision, err := useStored(queue, request); decision != "" {
			return decision, err
		}
	}
	if err := c.unhurried.Err(); err != nil { // a call that its client gave up on asks nobody
		return decisionDenied, err
	}

	question := &Question{Text: request.Question(), Always: request.StandingOffer(), forHost: reply == nil && c.caller.CanAsk, wait: intent.Wait}
	tab := c.tabToAsk(ctx)
	if tab != nil || !question.forHost {
		if err = noQueue; err == nil {
			request.ID, err = queue.Add(request)
		}
		if err != nil && !question.forHost {
			return decisionDenied, err
		}
	}
	where := "to run `kerneltap approve " + request.ID + "`, or to approve it in `kerneltap panel`"
	if tab != nil && request.ID != "" {
		question.settled, where = c.session.askTab(tab, queue, request, intent.Cells, c.tool.Effect == Runs), "to answer the question in the notebook's tab, or to run `kerneltap approve "+request.ID+"`"
	}
	if question.forHost || question.settled != nil && intent.Wait > 0 && (reply == nil || !reply.waited) {
		question.Ticket = c.session.tickets.issue(ticket{tool: c.tool.Name, digest: request.Digest, request: request.ID})
		return decisionAsked, question
	}
	return decisionAsked, fault.New(fault.ApprovalRequired,
		"Nothing was done. Ask the user %s, within %.0f minutes. That is theirs to do, not yours. Then repeat this exact call.", where, approvals.Lifetime.Minutes())
}

// useStored returns no decision if the queue has no answer.
func useStored(queue *approvals.Queue, request approvals.Request) (decision string, err error) {
	queue.Prune(func(life approvals.Life) bool { // a restart that only this process has seen
		return life.ConnectionFile == request.Life.ConnectionFile && life.Witness == request.Life.Witness && life != request.Life
	})
	switch queue.Use(request) {
	case approvals.Approved:
		return decisionApproved, nil
	case approvals.Denied:
		return decisionDenied, errRefused
	}
	return "", nil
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
