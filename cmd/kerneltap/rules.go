package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/notebook"
)

var _ = register((*app).rulesCommand)

func (a *app) rulesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:               "rules [CODE]",
		Short:             "List the audit's rules, or explain one",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRule,
		RunE: func(_ *cobra.Command, args []string) error {
			rules := slices.DeleteFunc(notebook.Rules(), func(rule notebook.Rule) bool { return len(args) > 0 && rule.Code != args[0] })
			switch {
			case len(rules) == 0:
				return fault.New(fault.NotFound, "No rule has the code %q. `kerneltap rules` lists them.", args[0])
			case a.json:
				return a.printJSON(map[string]any{"ok": true, "rules": rules})
			case len(args) > 0:
				return a.println(strings.TrimSpace(report.RuleText(rules[0])))
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, rule := range rules {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", rule.Code, rule.Severity, rule.Summary)
			}
			return table.Flush()
		},
	}
	a.addJSONFlag(command)
	return command
}

func completeRule(*cobra.Command, []string, string) (codes []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, rule := range notebook.Rules() {
		codes = append(codes, cobra.CompletionWithDesc(rule.Code, rule.Summary))
	}
	return codes, cobra.ShellCompDirectiveNoFileComp
}
