package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/state/approvals"
)

var _ = register((*app).approvalsCommand, (*app).approveCommand, (*app).denyCommand)

func (a *app) approvalsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "approvals",
		Short: "Show what agents are waiting to do",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			queue, err := approvals.Open()
			if err != nil {
				return err
			}
			waiting := queue.Waiting()
			var blocks []string
			for _, request := range waiting {
				blocks = append(blocks, describeRequest(request, "expires in "+time.Until(request.Expires).Round(time.Second).String()))
			}
			switch {
			case a.json:
				return a.printJSON(map[string]any{"ok": true, "approvals": waiting})
			case len(waiting) == 0:
				return a.println("Nothing is waiting.")
			}
			return a.println(strings.Join(blocks, "\n\n") + "\n\nAnswer with `kerneltap approve ID` or `kerneltap deny ID`.")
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
	return a.answerCommand("approve ID", "Let an agent make one waiting call, once", approvals.Approved)
}

func (a *app) denyCommand() *cobra.Command {
	return a.answerCommand("deny ID", "Refuse a waiting call", approvals.Denied)
}

func (a *app) answerCommand(use, short string, answer approvals.State) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, Args: exactArguments(1),
		RunE: func(_ *cobra.Command, args []string) error {
			queue, err := approvals.Open()
			if err != nil {
				return err
			}
			request, err := queue.Decide(args[0], answer)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(map[string]any{"ok": true, "state": answer, "approval": request})
			}
			return a.println(describeRequest(request, string(answer)) + "\nThe agent learns this when it repeats the call.")
		},
	}
	a.addJSONFlag(command)
	return command
}
