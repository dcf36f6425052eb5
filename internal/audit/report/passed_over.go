package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
)

const maxPassedOverNamed = 5

// OtherFormat is a notebook that is not an .ipynb file, and so is not audited.
type OtherFormat struct {
	Path      string
	Format    string
	Converter string // the command that makes an .ipynb of it
}

// PassedOver is a line on those notebooks, or "" if there are none.
func PassedOver(others []OtherFormat) string { return passedOver(others, plain) }

func passedOver(others []OtherFormat, quote quoter) string {
	if len(others) == 0 {
		return ""
	}
	var names, converters []string
	for i, other := range others {
		if i < maxPassedOverNamed {
			names = append(names, quote(other.Path, maxPath)+" ("+other.Format+")")
		}
		converters = append(converters, "`"+other.Converter+"`")
	}
	if more := len(others) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	slices.Sort(converters)
	return fmt.Sprintf("Passed over %s, since only .ipynb files are read: %s. Convert with %s.\n",
		termtext.Count(len(others), "notebook"), strings.Join(names, ", "), strings.Join(slices.Compact(converters), " or "))
}
