package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kerneltap/kerneltap/notebook"
)

// maxTextPlaces is how many places of one issue a terminal shows. JSON and SARIF have them all.
const maxTextPlaces = 10

// palette colours text, or does not.
type palette bool

func (p palette) paint(style, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	yellow = "1;33"
	cyan   = "36"
)

func (p palette) severity(level notebook.Severity) string {
	style := cyan
	switch level {
	case notebook.SeverityError:
		style = red
	case notebook.SeverityWarning:
		style = yellow
	}
	return p.paint(style, string(level))
}

// Style says what a terminal gets.
type Style struct {
	Colour bool
	Info   bool // list the findings of that severity, which are otherwise only counted
}

// Text writes a file's findings as path:cell:line, each with its source line. It writes nothing for a clean file.
func Text(w io.Writer, audited Audited, style Style) error {
	var out strings.Builder
	colours := palette(style.Colour)
	path := colours.paint(bold, plain(audited.Path, maxPath))
	if err := audited.Err; err != nil {
		fmt.Fprintf(&out, "%s: %s %s: %s\n", path, colours.severity(notebook.SeverityError), plain(string(err.Code), maxName), plain(err.Message, maxPath))
	}
	for i, issue := range audited.Analysis.Issues {
		if !style.Info && issue.Severity == notebook.SeverityInfo {
			continue
		}
		label := colours.severity(severity(issue)) + " " + plain(issue.Code, maxName)
		if len(issue.Locations) == 0 {
			fmt.Fprintf(&out, "%s: %s: %s\n", path, label, plain(issue.Detail, maxSentence))
		}
		for j, location := range issue.Locations {
			if j == placesToShow(audited.Analysis, issue) {
				fmt.Fprintf(&out, "    ... and %d more; --format json lists them all\n", len(issue.Locations)-j)
				break
			}
			place := audited.place(i, j)
			fmt.Fprintf(&out, "%s%s: %s: %s\n", path, position(location), label, plain(cmp.Or(place.Message, issue.Detail), maxSentence))
			if source := plain(place.Source, maxSource); source != "" {
				fmt.Fprintf(&out, "    %s %s\n", colours.paint(faint, "|"), source)
			}
		}
		if issue.Suggestion != "" {
			fmt.Fprintf(&out, "    %s %s\n", colours.paint(cyan, "fix:"), plain(issue.Suggestion, maxSentence))
		}
	}
	if out.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(w, out.String()+"\n")
	return err
}

// placesToShow keeps a notebook that was stripped, or never ran, from listing its every cell.
func placesToShow(analysis notebook.Analysis, issue notebook.Issue) int {
	if issue.Code == "unexecuted_cells" && analysis.ExecutedCells == 0 {
		return 1
	}
	return maxTextPlaces
}

func position(location notebook.Location) string {
	switch {
	case location.Cell < 1:
		return ""
	case location.Line < 1:
		return fmt.Sprintf(":%d", location.Cell)
	}
	return fmt.Sprintf(":%d:%d", location.Cell, location.Line)
}
