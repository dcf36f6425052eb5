package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/nb/rules"
	"github.com/kerneltap/kerneltap/notebook"
)

const (
	maxFailingListed = 20
	proofHint        = "Nothing was run. For proof, use `kerneltap replay`."
)

// A concern is what an issue means for the notebook. They are in the order that a reader needs them.
type concern int

const (
	willFail concern = iota
	leaks
	mayFail
	differs
	hygiene
	info
	noConcern
)

var headings = [noConcern]string{"Will fail", "Credentials", "May fail", "Results may differ", "Hygiene", "Info"}

var impacts = sync.OnceValue(func() map[string]rules.Impact {
	byCode := map[string]rules.Impact{}
	for _, rule := range rules.All() {
		byCode[rule.Code] = rule.Impact
	}
	return byCode
})

func concernOf(issue notebook.Issue) concern {
	switch impact, level := impacts()[issue.Code], severity(issue); {
	case level == notebook.SeverityInfo:
		return info
	case issue.Code == "secret":
		return leaks
	case impact == rules.Fails && level == notebook.SeverityError:
		return willFail
	case impact == rules.Fails:
		return mayFail
	case impact == rules.Differs:
		return differs
	}
	return hygiene
}

func (a Audited) worst() concern {
	worst := noConcern
	for _, issue := range a.Analysis.Issues {
		worst = min(worst, concernOf(issue))
	}
	return worst
}

// WorstFirst orders files by what matters most in each, and otherwise keeps their order.
func WorstFirst(results []Audited) []Audited {
	return slices.SortedStableFunc(slices.Values(results), func(a, b Audited) int { return cmp.Compare(a.worst(), b.worst()) })
}

// first returns the topmost finding of a concern. Its cell is 0 if none has a place.
func (a Audited) first(wanted concern) (cell int, code string) {
	for _, issue := range a.Analysis.Issues {
		if concernOf(issue) == wanted && len(issue.Locations) > 0 && (cell == 0 || issue.Locations[0].Cell < cell) {
			cell, code = issue.Locations[0].Cell, issue.Code
		}
	}
	return cell, code
}

// quoter makes a path or a code safe for one kind of report.
type quoter func(text string, limit int) string

// outlook lists the notebooks that fail and where, and then counts the notebooks of each other finding.
func outlook(results []Audited, quote quoter, bullet string) string {
	var out strings.Builder
	for c, heading := range headings {
		var notebooks int
		var details string
		if c := concern(c); c == willFail || c == mayFail {
			notebooks, details = listFailing(results, c, quote, "\n  "+bullet)
		} else {
			notebooks, details = countCodes(results, c, quote)
		}
		if notebooks > 0 {
			fmt.Fprintf(&out, "%s%s, %s:%s\n", bullet, heading, termtext.Count(notebooks, "notebook"), details)
		}
	}
	return out.String()
}

func listFailing(results []Audited, wanted concern, quote quoter, newItem string) (notebooks int, list string) {
	var out strings.Builder
	for _, result := range results {
		cell, code := result.first(wanted)
		if cell == 0 || wanted == mayFail && result.worst() == willFail {
			continue
		}
		if notebooks++; notebooks > maxFailingListed {
			continue
		}
		fmt.Fprintf(&out, "%s%s at cell %d: %s", newItem, quote(result.Path, maxPath), cell, quote(code, maxName))
		if earlier, code := result.first(mayFail); earlier > 0 && earlier < cell {
			fmt.Fprintf(&out, "; perhaps already at cell %d: %s", earlier, quote(code, maxName))
		}
	}
	if notebooks > maxFailingListed {
		fmt.Fprintf(&out, "%sand %d more", newItem, notebooks-maxFailingListed)
	}
	return notebooks, out.String()
}

func countCodes(results []Audited, wanted concern, quote quoter) (notebooks int, list string) {
	counts := map[string]int{}
	for _, result := range results {
		var codes []string
		for _, issue := range result.Analysis.Issues {
			if concernOf(issue) == wanted && !slices.Contains(codes, issue.Code) {
				codes = append(codes, issue.Code)
				counts[issue.Code]++
			}
		}
		notebooks += min(len(codes), 1)
	}
	var parts []string
	for _, code := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		parts = append(parts, fmt.Sprintf(" %s (%d)", quote(code, maxName), counts[code]))
	}
	return notebooks, strings.Join(parts, ",")
}

// TextSummary is the end of a terminal's report, where the eye lands.
func TextSummary(results []Audited, style Style) string {
	lines := outlook(results, plain, "")
	if lines == "" {
		return Summary(results) + "\n"
	}
	hint := proofHint
	if folded, _ := countCodes(results, info, plain); folded > 0 && !style.Info {
		hint = "--show-info lists the info findings. " + hint
	}
	return lines + hint + "\n" + Summary(results) + "\n"
}

// Summary counts files and issues, in one line without a line ending.
func Summary(results []Audited) string {
	var issues []notebook.Severity
	read, affected := 0, 0
	for _, result := range results {
		if result.Err != nil {
			continue
		}
		read++
		affected += min(len(result.Analysis.Issues), 1)
		for _, issue := range result.Analysis.Issues {
			issues = append(issues, severity(issue))
		}
	}
	summary := "Audited " + termtext.Count(read, "notebook") + ": " + tally(issues)
	if affected > 0 && read > 1 {
		summary += fmt.Sprintf(" in %d of them", affected)
	}
	if failed := len(results) - read; failed > 0 {
		summary += ". " + termtext.Count(failed, "file") + " could not be read"
	}
	return summary + "."
}

func tally(severities []notebook.Severity) string {
	counts := map[notebook.Severity]int{}
	for _, level := range severities {
		counts[level]++
	}
	var parts []string
	for _, level := range []notebook.Severity{notebook.SeverityError, notebook.SeverityWarning} {
		if counts[level] > 0 {
			parts = append(parts, termtext.Count(counts[level], string(level)))
		}
	}
	if n := counts[notebook.SeverityInfo]; n > 0 {
		parts = append(parts, fmt.Sprintf("%d info", n))
	}
	if parts == nil {
		return "no findings"
	}
	return strings.Join(parts, ", ")
}
