package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/notebook"
)

const maxMarkdownPlaces = 5

// Markdown returns a page with the findings of every file that has some.
func Markdown(results []Audited, others ...OtherFormat) string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Notebook audit\n\n%s\n", Summary(results))
	if len(others) > 0 {
		page.WriteString("\n" + passedOver(others, code))
	}
	if lines := outlook(results, code, "- "); lines != "" {
		fmt.Fprintf(&page, "\n%s\n%s\n", lines, proofHint)
	}
	for _, result := range WorstFirst(results) {
		if result.Err == nil && len(result.Analysis.Issues) == 0 {
			continue
		}
		fmt.Fprintf(&page, "\n## %s\n\n", code(result.Path, maxPath))
		if err := result.Err; err != nil {
			fmt.Fprintf(&page, "- **Not read** %s: %s\n", code(string(err.Code), maxName), prose(err.Message, maxPath))
		}
		for _, i := range worstFirst(result.Analysis.Issues) {
			page.WriteString(issueItem(result, i))
		}
	}
	return page.String()
}

// worstFirst returns the indexes of issues, errors first.
func worstFirst(issues []notebook.Issue) []int {
	ranks := []notebook.Severity{notebook.SeverityError, notebook.SeverityWarning, notebook.SeverityInfo}
	order := make([]int, len(issues))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(slices.Index(ranks, severity(issues[a])), slices.Index(ranks, severity(issues[b])))
	})
	return order
}

func issueItem(audited Audited, index int) string {
	var item strings.Builder
	issue := audited.Analysis.Issues[index]
	fmt.Fprintf(&item, "- **%s** %s: %s\n", severity(issue), code(issue.Code, maxName), prose(issue.Detail, maxSentence))
	for j, location := range issue.Locations {
		if j == maxMarkdownPlaces {
			fmt.Fprintf(&item, "  - and %d more\n", len(issue.Locations)-j)
			break
		}
		item.WriteString("  - " + describe(location))
		if source := audited.place(index, j).Source; source != "" {
			item.WriteString(": " + code(source, maxSource))
		}
		item.WriteByte('\n')
	}
	if issue.Suggestion != "" {
		fmt.Fprintf(&item, "  - **Fix:** %s\n", prose(issue.Suggestion, maxSentence))
	}
	return item.String()
}
