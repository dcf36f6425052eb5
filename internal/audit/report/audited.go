// Package report shows the results of an audit in a terminal, as Markdown and as SARIF.
// It trusts no text: all is redacted, cut to length, and escaped for where it goes.
package report

import (
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/notebook"
)

// Audited is the result for one file.
type Audited struct {
	Path     string
	Analysis notebook.Analysis
	Places   [][]Place    // for each issue, for each of its locations
	Err      *fault.Error // set if the file could not be read
}

// Place is what the file holds at a location. What is not known is zero.
type Place struct {
	Region          notebook.Region
	Source, Message string
}

// Details says which parts of each Place a report will show. Finding them takes time.
type Details struct {
	Regions, Sources bool
}

// NewAudited takes from a notebook what any report needs, so that its bytes can be freed.
// The notebook may be nil, and then no place has a region or a source line.
func NewAudited(path string, book *notebook.Notebook, analysis notebook.Analysis) Audited {
	return Details{Regions: book != nil, Sources: book != nil}.Audited(path, book, analysis)
}

// Audited is NewAudited with these details alone.
func (d Details) Audited(path string, book *notebook.Notebook, analysis notebook.Analysis) Audited {
	audited := Audited{Path: path, Analysis: analysis, Places: make([][]Place, len(analysis.Issues))}
	for i, issue := range analysis.Issues {
		places := make([]Place, len(issue.Locations))
		for j, location := range issue.Locations {
			places[j].Message = strings.Clone(location.Message())
			if d.Regions {
				places[j].Region, _ = book.Region(location)
			}
			if d.Sources {
				places[j].Source = strings.Clone(plain(book.SourceLine(location), maxSource))
			}
		}
		audited.Places[i] = places
	}
	return audited
}

func (a Audited) place(issue, location int) Place {
	if issue < len(a.Places) && location < len(a.Places[issue]) {
		return a.Places[issue][location]
	}
	return Place{}
}

// severity is one of the three, whatever a capture claims.
func severity(issue notebook.Issue) notebook.Severity {
	if issue.Severity == notebook.SeverityInfo || issue.Severity == notebook.SeverityError {
		return issue.Severity
	}
	return notebook.SeverityWarning
}

func describe(location notebook.Location) string {
	switch {
	case location.Cell < 1:
		return "metadata"
	case location.Line < 1:
		return fmt.Sprintf("cell %d", location.Cell)
	}
	return fmt.Sprintf("cell %d, line %d", location.Cell, location.Line)
}
