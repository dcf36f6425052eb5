package live

import (
	"fmt"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

func writeProfile(text *page.Builder, profile kernel.Profile) {
	if profile.Samples == 0 || profile.Seconds == 0 {
		text.Line("Nothing was sampled: none of a cell's code was running.")
		return
	}
	until := ""
	if profile.Ended {
		until = ", until the cell ended"
	}
	text.Linef("Share of the time by line, from %s in %.1f s%s:", termtext.Count(profile.Samples, "sample"), profile.Seconds, until)
	percent := func(seconds float64) string { return fmt.Sprintf("%.0f%%", 100*seconds/profile.Seconds) }
	shown := text.Fill(len(profile.Lines), func(i int) string {
		line := profile.Lines[i]
		share := percent(line.OwnSeconds)
		if total := percent(line.Seconds); total != share {
			share += " (" + total + " with its calls)"
		}
		row := fmt.Sprintf("  %s %s line %d, in %s: %s", share, libraryPath(line.File), line.Line, line.Function, line.Source)
		if line.Callee != "" {
			row += "  [mostly in " + line.Callee + "]"
		}
		return row
	})
	if more := len(profile.Lines) - shown + profile.OmittedLines; more > 0 {
		text.Linef("... and %s.", termtext.Count(more, "more line"))
	}
}
