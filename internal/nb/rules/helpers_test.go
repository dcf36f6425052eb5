package rules

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

// documentOf makes a document of code cells that were run from top to bottom.
func documentOf(language string, sources ...string) *ipynb.Document {
	doc := &ipynb.Document{Format: 4, Language: language, Kernel: ipynb.Kernel{Name: language, Language: language}}
	for i, source := range sources {
		doc.Cells = append(doc.Cells, ipynb.Cell{Number: i + 1, Type: ipynb.Code, Source: source, Count: i + 1, Language: language})
	}
	return doc
}

// notebookOf prepares documentOf, without a folder.
func notebookOf(language string, sources ...string) *Notebook {
	return Prepare(documentOf(language, sources...), nil)
}

// runRule returns what the rule with a code finds.
func runRule(t testing.TB, code string, n *Notebook) []Finding {
	t.Helper()
	for _, rule := range all {
		if rule.Code == code {
			return rule.Run(n)
		}
	}
	t.Fatalf("no rule has the code %q", code)
	return nil
}

// wantFindings checks a rule's findings, each written as "cell:line subject".
func wantFindings(t testing.TB, code string, n *Notebook, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range runRule(t, code, n) {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%d:%d %s", finding.Cell, finding.Line, finding.Subject)))
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s found %q, want %q", code, got, want)
	}
}
