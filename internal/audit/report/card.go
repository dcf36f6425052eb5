package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/audit/evidence"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/notebook"
)

// A card's size in bytes is bounded by these, whatever the capture holds.
const (
	findingsBudget = 6000
	listBudget     = 800
	maxCardPath    = 200
	maxCardCounts  = 40
)

// Card returns a page on one notebook for a reviewer. The findings and source lines are those of audited.
func Card(capture evidence.Capture, audited Audited) string {
	analysis := capture.Analysis
	var page strings.Builder
	section := func(title, body string) { fmt.Fprintf(&page, "\n## %s\n\n%s", title, body) }

	fmt.Fprintf(&page, "# Reproducibility card: %s\n\n", code(capture.Notebook.Path, maxCardPath))
	if replay := capture.Replay; replay == nil {
		fmt.Fprintf(&page, "**%s.** The saved file was read; no cell was run.\n\n", verdict(audited.Analysis.Issues))
	} else {
		fmt.Fprintf(&page, "**Replay: %s.** %s\n\n", prose(replay.Verdict, maxName), prose(replay.Detail, maxSentence))
		fmt.Fprintf(&page, "- **Replayed:** %s, evidence %s\n", code(replay.At, maxName), code(replay.EvidenceID, maxName))
		if len(audited.Analysis.Issues) > 0 {
			fmt.Fprintf(&page, "- **Audit:** %s\n", verdict(audited.Analysis.Issues))
		}
	}
	fmt.Fprintf(&page, "- **Kernel:** %s\n", kernelText(analysis.Kernel))
	fmt.Fprintf(&page, "- **Cells:** %d (%d code, %d Markdown)\n", analysis.Cells, analysis.CodeCells, analysis.MarkdownCells)
	fmt.Fprintf(&page, "- **Run order:** %s\n", runOrderText(analysis))
	fmt.Fprintf(&page, "- **File:** %d bytes, nbformat %d, SHA-256 %s\n", capture.Notebook.Bytes, capture.Notebook.Format, code(capture.Notebook.SHA256, 64))
	fmt.Fprintf(&page, "- **Captured:** %s\n", code(capture.CapturedAt, maxName))

	section("Findings", bounded(worstFirst(audited.Analysis.Issues), findingsBudget, "None.\n", func(i int) string { return issueItem(audited, i) }))
	section("Packages", importsText(analysis.Imports))
	if len(analysis.Installs) > 0 {
		page.WriteString("\nInstalled by the notebook:\n\n" + bounded(analysis.Installs, listBudget, "", func(install notebook.Install) string {
			return fmt.Sprintf("- %s in cell %d\n", code(install.Command, maxSource), install.Cell)
		}))
	}
	section("Seeds", bounded(analysis.Seeds, listBudget, "None is set.\n", seedItem))
	section("Environment", bounded(capture.Environment, listBudget, "No environment file was found.\n", func(file evidence.File) string {
		return fmt.Sprintf("- %s: %d bytes, SHA-256 %s\n", code(file.Path, maxCardPath), file.Bytes, code(file.SHA256, 64))
	}))
	if len(capture.Warnings) > 0 {
		section("Warnings", bounded(capture.Warnings, listBudget, "", func(warning string) string {
			return "- **Note:** " + prose(warning, maxSentence) + "\n"
		}))
	}
	return page.String()
}

// bounded returns as many list items as fit in budget bytes, and counts the rest.
func bounded[T any](values []T, budget int, none string, item func(T) string) string {
	var list strings.Builder
	for i, value := range values {
		text := item(value)
		if list.Len()+len(text) > budget {
			fmt.Fprintf(&list, "- and %d more, listed in the capture\n", len(values)-i)
			break
		}
		list.WriteString(text)
	}
	return cmp.Or(list.String(), none)
}

func verdict(issues []notebook.Issue) string {
	if len(issues) == 0 {
		return "Nothing was found that would stop it from running again"
	}
	levels := make([]notebook.Severity, len(issues))
	for i, issue := range issues {
		levels[i] = severity(issue)
	}
	return "Findings: " + tally(levels)
}

func kernelText(kernel notebook.Kernel) string {
	var parts []string
	for _, field := range [][2]string{{"", kernel.DisplayName}, {"name ", kernel.Name}, {"language ", kernel.Language}, {"version ", kernel.Version}} {
		if field[1] != "" {
			parts = append(parts, field[0]+code(field[1], maxName))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "not named")
}

func runOrderText(analysis notebook.Analysis) string {
	text := fmt.Sprintf("%d of %s ran", analysis.ExecutedCells, termtext.Count(analysis.CodeCells, "code cell"))
	order := analysis.ExecutionOrder
	switch {
	case len(order) == 0:
		text += "; no execution counts are saved"
	case analysis.OutOfOrder:
		text += ", **out of order**: " + countRanges(order)
	default:
		text += ", from top to bottom: " + countRanges(order)
	}
	if uncounted := analysis.ExecutedCells - len(order); uncounted > 0 && len(order) > 0 {
		text += fmt.Sprintf(", and %d with no saved count", uncounted)
	}
	if analysis.OutputsCleared {
		text += "; no output is saved"
	}
	return text
}

// countRanges writes 1, 2, 3, 7 as "1-3, 7".
func countRanges(counts []int) string {
	var ranges []string
	for i := 0; i < len(counts); i++ {
		if len(ranges) == maxCardCounts {
			ranges = append(ranges, fmt.Sprintf("and %d more", len(counts)-i))
			break
		}
		first := i
		for i+1 < len(counts) && counts[i+1] == counts[i]+1 {
			i++
		}
		text := strconv.Itoa(counts[first])
		if i > first {
			text += "-" + strconv.Itoa(counts[i])
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ", ")
}

func importsText(imports []notebook.Import) string {
	var names []string
	seen, size := map[string]bool{}, 0
	for _, imported := range imports {
		if !seen[imported.Module] && size < listBudget {
			name := code(imported.Module, maxName)
			names, size = append(names, name), size+len(name)
		}
		seen[imported.Module] = true
	}
	if len(names) == 0 {
		return "Nothing is imported.\n"
	}
	if more := len(seen) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return "Imported: " + strings.Join(names, ", ") + ".\n"
}

func seedItem(seed notebook.Seed) string {
	text := "- " + code(seed.Pattern, maxName)
	if seed.Value != "" {
		text += " with " + code(seed.Value, maxName)
	}
	return fmt.Sprintf("%s in cell %d\n", text, seed.Cell)
}
