package notebook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/nb/redact"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
)

const maxSubjectsInDetail = 8

// AtLeast reports whether s is as grave as other.
func (s Severity) AtLeast(other Severity) bool {
	return s.rank() >= other.rank()
}

func (s Severity) rank() int {
	return slices.Index([]Severity{SeverityInfo, SeverityWarning, SeverityError}, s)
}

func findIssues(prepared *rules.Notebook, ignore []string, m *redact.Redactor) []Issue {
	issues := []Issue{}
	silenced := silencedLines(prepared)
	for _, rule := range rules.All() {
		if slices.Contains(ignore, rule.Code) {
			continue
		}
		findings := slices.DeleteFunc(rule.Run(prepared), func(f rules.Finding) bool { return silenced.covers(rule.Code, f) })
		for _, group := range groupFindings(findings) {
			issues = append(issues, issueOf(rule, group, m))
		}
	}
	slices.SortStableFunc(issues, func(a, b Issue) int { return b.Severity.rank() - a.Severity.rank() })
	return issues
}

func groupFindings(findings []rules.Finding) (groups [][]rules.Finding) {
	slices.SortStableFunc(findings, func(a, b rules.Finding) int { return cmp.Or(a.Cell-b.Cell, a.Line-b.Line) })
	if len(findings) > 0 && !slices.ContainsFunc(findings, func(f rules.Finding) bool { return groupOf(f) != groupOf(findings[0]) }) {
		return [][]rules.Finding{findings}
	}
	positions := map[[3]string]int{}
	for _, finding := range findings {
		key := groupOf(finding)
		position, known := positions[key]
		if !known {
			position, positions[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[position] = append(groups[position], finding)
	}
	return groups
}

func groupOf(f rules.Finding) [3]string { return [3]string{f.Problem, f.Severity, f.Fix} }

func issueOf(rule *rules.Rule, findings []rules.Finding, m *redact.Redactor) Issue {
	first := findings[0]
	problem := m.Sentence(first.Problem)
	issue := Issue{
		Code: rule.Code, Severity: Severity(cmp.Or(first.Severity, rule.Severity)),
		Suggestion: m.Sentence(cmp.Or(first.Fix, rule.Fix)), Locations: make([]Location, 0, len(findings)),
	}
	var all, here []string
	for i, finding := range findings {
		if subject := m.Field(finding.Subject); subject != "" {
			all, here = append(all, subject), append(here, subject)
		}
		if i+1 < len(findings) && samePlace(finding, findings[i+1]) {
			continue
		}
		if finding.Cell > 0 {
			issue.Locations = append(issue.Locations, Location{finding.Cell, max(finding.Line, 1), describe(problem, here), finding.Offset})
		}
		here = here[:0]
	}
	issue.Detail = describe(problem, all)
	return issue
}

func samePlace(a, b rules.Finding) bool {
	return a.Cell == b.Cell && a.Line == b.Line && a.Offset == b.Offset
}

// describe leaves the final stop off a list, where it could pass for part of a path.
func describe(problem string, subjects []string) string {
	subjects = distinct(subjects)
	if len(subjects) == 0 {
		return problem + "."
	}
	shown := subjects[:min(len(subjects), maxSubjectsInDetail)]
	text := problem + ": " + strings.Join(shown, ", ")
	if more := len(subjects) - len(shown); more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}
