package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/state/approvals"
)

var _ = register((*app).approvalsCommand, (*app).approveCommand, (*app).denyCommand)

func (a *app) approvalsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "approvals",
		Short: "Show what agents are waiting to do, and the standing approvals",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			queue, err := kernel.OpenApprovals()
			if err != nil {
				return err
			}
			waiting, standing := queue.Waiting(), queue.Standing()
			var blocks []string
			for _, request := range waiting {
				blocks = append(blocks, describeRequest(request, "expires in "+time.Until(request.Expires).Round(time.Second).String()))
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "approvals": waiting, "standing": standing})
			}
			switch {
			case len(waiting) == 0:
				blocks = append(blocks, "Nothing is waiting.")
			case slices.ContainsFunc(waiting, func(r approvals.Request) bool { return r.StandingOffer() != "" }):
				blocks = append(blocks, "Answer with `kerneltap approve ID`, `kerneltap approve ID --always` or `kerneltap deny ID`.")
			default:
				blocks = append(blocks, "Answer with `kerneltap approve ID` or `kerneltap deny ID`.")
			}
			for _, approval := range standing {
				blocks = append(blocks, fmt.Sprintf("%s (standing): %s `kerneltap deny %[1]s` withdraws it.", approval.ID, approval))
			}
			return a.println(strings.Join(blocks, "\n\n"))
		},
	}
	a.addJSONFlag(command)
	return command
}

// describeRequest indents the code, so that it cannot pass for another request.
func describeRequest(request approvals.Request, state string) string {
	question := strings.Replace(request.Question(), "\n\n", "\n", 1)
	return fmt.Sprintf("%s (%s): %s", request.ID, state, strings.ReplaceAll(question, "\n", "\n  | "))
}

func (a *app) approveCommand() *cobra.Command {
	var always bool
	command := a.answerCommand("approve ID", "Let an agent make a waiting call", approvals.Approved, func(queue *approvals.Queue, id string) (approvals.Request, error) {
		if always {
			return queue.ApproveAlways(id)
		}
		return queue.Approve(id)
	})
	command.Flags().BoolVar(&always, "always", false, "allow this tool on this kernel until it restarts")
	return command
}

func (a *app) denyCommand() *cobra.Command {
	return a.answerCommand("deny ID", "Refuse a waiting call, or withdraw an approval", approvals.Denied, (*approvals.Queue).Deny)
}

func (a *app) answerCommand(use, short string, answer approvals.State, decide func(*approvals.Queue, string) (approvals.Request, error)) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: exactArguments(1),
		RunE: func(_ *cobra.Command, args []string) error {
			queue, err := kernel.OpenApprovals()
			if err != nil {
				return err
			}
			request, err := decide(queue, args[0])
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "state": answer, "approval": request})
			}
			text := describeRequest(request, string(answer)) + "\nThe agent learns this when it repeats the call."
			for _, approval := range queue.Standing() {
				if approval.ID == request.ID {
					text += fmt.Sprintf("\n%s `kerneltap deny %s` withdraws that.", approval, approval.ID)
				}
			}
			return a.println(text)
		},
	}
	a.addJSONFlag(command)
	return command
}
