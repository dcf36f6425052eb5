package report

import (
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/notebook"
)

// RulesPage returns the reference of the rules, in Markdown.
func RulesPage(rules []notebook.Rule) string {
	var page strings.Builder
	page.WriteString("# Audit rules\n\n`kerneltap rules CODE` prints the same text for one rule.\n\n")
	page.WriteString("| Code | Severity | Reported when |\n| --- | --- | --- |\n")
	for _, rule := range rules {
		fmt.Fprintf(&page, "| [`%s`](#%[1]s) | %s | %s |\n", rule.Code, rule.Severity, strings.ReplaceAll(rule.Summary, "|", `\|`))
	}
	for _, rule := range rules {
		fmt.Fprintf(&page, "\n## %s\n\n%s", rule.Code, ruleHelp(rule))
	}
	return page.String()
}

// RuleText explains one rule in a terminal.
func RuleText(rule notebook.Rule) string {
	return fmt.Sprintf("%s (%s)\n\n%s", rule.Code, rule.Severity, ruleHelp(rule))
}

// ruleHelp is Markdown that also reads well as it is.
func ruleHelp(rule notebook.Rule) string {
	var help strings.Builder
	fmt.Fprintf(&help, "%s.\n\n%s\n\n", strings.TrimSuffix(rule.Summary, "."), strings.TrimSpace(rule.Why))
	if example := strings.Trim(rule.Example, "\n"); example != "" {
		help.WriteString("Example:\n\n")
		for line := range strings.SplitSeq(example, "\n") {
			help.WriteString(strings.TrimRight("    "+line, " ") + "\n")
		}
		help.WriteByte('\n')
	}
	return help.String() + "Fix: " + rule.Fix + "\n"
}
