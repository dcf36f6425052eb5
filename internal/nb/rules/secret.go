package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/nb/ipynb"
)

var _ = register(Rule{
	Code:     "secret",
	Severity: Error,
	Summary:  "A credential is in a cell, its text output, or metadata",
	Why: "Anyone who gets the notebook can use it. Credentials are found by their pattern, or by a name such as " +
		"`api_key` or `password`; placeholders and references to variables are left alone. Metadata holds papermill's parameters and " +
		"widgets' state, and outlasts clearing the outputs. The value is never printed.",
	Example: `api_key = "<the key itself>"`,
	Fix:     "Revoke the credential, read its successor from an environment variable or a secret store, and clear the outputs that show it.",
	Check:   func(n *Notebook) []Finding { return slices.Concat(n.Credentials.findings, inMetadata(n.Document)) },
})

// inMetadata gives one finding of a kind for the notebook's metadata, and for each cell's.
func inMetadata(doc *ipynb.Document) (findings []Finding) {
	for cell := range len(doc.Cells) + 1 {
		json, offset := doc.Metadata(cell)
		if len(json) <= len("{}") {
			continue
		}
		var kinds []string
		for _, match := range secrets.Find(json) {
			if slices.Contains(kinds, match.Kind) {
				continue
			}
			kinds = append(kinds, match.Kind)
			place, _ := doc.RegionAt(offset + match.Start)
			findings = append(findings, Finding{
				Problem: []string{"Credentials in the notebook's metadata", "Credentials in cells' metadata"}[min(cell, 1)],
				Subject: fmt.Sprintf("%s (line %d of the file)", match.Kind, place.Line),
				Fix:     "Revoke the credential, and delete it from the file in a text editor: clearing the outputs leaves metadata.",
				Cell:    cell, Line: min(cell, 1), Offset: offset + match.Start,
			})
		}
	}
	return findings
}

// Credentials is what a notebook gives away. Its Values must be redacted even where the rule is ignored.
type Credentials struct {
	Values   []string
	findings []Finding // one for each value
}

// InOutputs returns the Values that were found in saved outputs, by the number of their cell.
func (c Credentials) InOutputs() map[int][]string {
	values := map[int][]string{}
	for i, finding := range c.findings {
		if finding.Offset > 0 {
			values[finding.Cell] = append(values[finding.Cell], c.Values[i])
		}
	}
	return values
}

// FindCredentials searches every cell and text output.
func FindCredentials(doc *ipynb.Document) Credentials {
	var values []string
	var findings []Finding
	var search ipynb.TextSearch
	for i := range doc.Cells {
		cell := &doc.Cells[i]
		line, counted := 1, 0
		for _, match := range secrets.Find(cell.Source) {
			line += strings.Count(cell.Source[counted:match.Start], "\n")
			counted = match.Start
			values = append(values, cell.Source[match.Start:match.End])
			findings = append(findings, Finding{Problem: "Credentials in cells", Subject: match.Kind, Cell: cell.Number, Line: line})
		}
		for _, output := range cell.Outputs {
			// One finding of a kind is enough for an output, which is cleared as a whole.
			seen := map[string]bool{}
			search.Each(output, func(text string, limit int) {
				for _, match := range secrets.Find(text) {
					if match.Start < limit && !seen[match.Kind] {
						seen[match.Kind] = true
						values = append(values, strings.Clone(text[match.Start:match.End]))
						findings = append(findings, Finding{
							Problem: "Credentials in saved outputs", Subject: match.Kind,
							Cell: cell.Number, Line: 1, Offset: search.Offset(match.Start),
						})
					}
				}
			})
		}
	}
	return Credentials{values, findings}
}
