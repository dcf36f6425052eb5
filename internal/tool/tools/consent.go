package tools

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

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

// consent is what a user is asked to agree to.
type consent struct {
	action string // a phrase that follows "wants to"
	code   string // shown exactly
	// scope is whatever else must be the same for a yes to hold, such as the cell that an interrupt is for.
	scope string
	// needless is true when this call cannot touch the user's work.
	needless bool
}

// Question is what the host must ask the user before the call is repeated with a Reply.
type Question struct {
	Ticket string
	Text   string
}

func (q *Question) Error() string { return "the user must be asked" }

// Reply is the user's answer to the Question that had this Ticket.
type Reply struct {
	Ticket string
	Yes    bool
}

// refuseIfForbidden refuses what no yes could allow. Blocked patterns hold for a user's own commands too.
func (c *call) refuseIfForbidden() error {
	if pattern, blocked := c.policy.BlockedBy(c.tool.Name, c.arguments); blocked {
		c.decision = decisionBlocked
		return fault.New(fault.Denied, "The settings block %q (security.blocked), and no approval overrides that. Nothing was done.", pattern)
	}
	if c.verdict() == policy.Deny {
		c.decision = decisionDenied
		return fault.New(fault.Denied, "This server was started with --execute deny. Ask the user to do it in their notebook.")
	}
	return nil
}

func (c *call) verdict() policy.Verdict {
	if c.audience == Person {
		return policy.Allow
	}
	return c.policy.Verdict(c.tool.Name, c.tool.ActsInKernel)
}

// consentToArguments is for a tool that has no words of its own for what it does.
func (c *call) consentToArguments() consent {
	asked := consent{action: "call " + c.tool.Name}
	if len(c.arguments) > 0 && c.verdict() == policy.Ask { // they can be a whole notebook
		asked.code, _ = compactJSON(c.arguments)
	}
	return asked
}

// authorize returns nil if a call that is not forbidden may go ahead.
func (c *call) authorize(asked consent) (err error) {
	if c.verdict() == policy.Allow || asked.needless {
		c.decision = decisionAllowed
		return nil
	}
	switch request := c.request(asked); {
	case c.Reply != nil:
		c.decision, err = c.heedReply(request)
	case c.CanAsk:
		c.decision, err = decisionAsked, &Question{c.tickets.issue(request.Digest), request.Question()}
	default:
		c.decision, err = checkQueue(request)
	}
	return err
}

func (c *call) request(asked consent) approvals.Request {
	request := approvals.Request{Tool: c.tool.Name, Client: c.Client, Action: asked.action, Code: asked.code}
	place := c.settings.Workspace
	if c.target != nil {
		request.Kernel, request.Notebook = c.target.ID, c.target.Notebook()
		if c.target.Server() != "" { // or it would pass for a local notebook of that name
			request.Notebook = strings.TrimSpace(request.Notebook + " on " + serverOf(c.target.Server()))
		}
		// A restarted kernel is another kernel.
		kernel := c.target.Info()
		place = fmt.Sprint(kernel.ConnectionFile, " ", kernel.PID)
		if kernel.PID == 0 { // its process is out of sight, so only listening tells
			place += c.target.Restarted().String()
		}
	}
	request.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", c.tool.Name, place, asked.code, asked.scope)))
	return request
}

func (c *call) heedReply(request approvals.Request) (decision string, err error) {
	switch digest, issued := c.tickets.redeem(c.Reply.Ticket); {
	case !issued:
		return decisionDenied, fault.New(fault.Denied, "This answer is to no open question, so nothing was done. Call again to have the user asked.")
	case !c.Reply.Yes:
		return decisionDenied, errRefused
	case digest != request.Digest:
		return decisionDenied, fault.New(fault.Denied, "The call or the kernel has changed since the user was asked, so nothing was done. Call again to have them asked.")
	}
	return decisionApproved, nil
}

var errRefused = fault.New(fault.Denied, "The user did not approve this, so nothing was done. Do not try again unless they ask you to.")

func checkQueue(request approvals.Request) (decision string, err error) {
	queue, err := approvals.Open()
	if err != nil {
		return decisionDenied, err
	}
	switch state, id, err := queue.Check(request); {
	case err != nil:
		return decisionDenied, err
	case state == approvals.Approved:
		return decisionApproved, nil
	case state == approvals.Denied:
		return decisionDenied, errRefused
	default:
		return decisionAsked, fault.New(fault.ApprovalRequired,
			"Nothing was done. Ask the user to run `kerneltap approve %s`, or to approve it in `kerneltap panel`, within %.0f minutes. That is theirs to do, not yours. Then repeat this exact call.",
			id, approvals.Lifetime.Minutes())
	}
}

// tickets are the Questions that are still open.
type tickets struct {
	mu   sync.Mutex
	open map[string]ticket
}

type ticket struct {
	digest  string
	expires time.Time
}

func (t *tickets) issue(digest string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]ticket{}
	}
	maps.DeleteFunc(t.open, func(_ string, old ticket) bool { return time.Now().After(old.expires) })
	id := rand.Text()
	t.open[id] = ticket{digest, time.Now().Add(approvals.Lifetime)}
	return id
}

func (t *tickets) redeem(id string) (digest string, valid bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	found, issued := t.open[id]
	delete(t.open, id)
	return found.digest, issued && time.Now().Before(found.expires)
}
