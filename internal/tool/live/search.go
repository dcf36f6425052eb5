package live

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

const matchContext = 80 // characters on either side

// search keeps the runs that hold the filter. It looks only at redacted text, or a credential could be guessed a letter at a time.
func (a *Activity) search(ctx context.Context, c *tool.Call, runs []redact.Run) (found []redact.Run) {
	for i, run := range slices.Backward(runs) {
		// Recovering the history may have used up the time, so the newest are always searched.
		if ctx.Err() != nil && len(runs)-i > defaultRuns {
			a.Notes = append(a.Notes, "Time ran out, and the oldest "+termtext.Count(i+1, "run")+" went unsearched.")
			break
		}
		if slices.ContainsFunc(RunOf(run.Read()).texts(), func(text string) bool { return holds(c.Redactor.Whole(text), a.Filter) }) {
			found = append(found, run)
		}
	}
	slices.Reverse(found)
	return found
}

func holds(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func (r Run) texts() []string {
	if r.Error == nil {
		return []string{r.Code, r.Output, r.Result}
	}
	return []string{r.Code, r.Output, r.Result, r.Error.Name + ": " + r.Error.Value, r.Error.Traceback}
}

// match returns the first line that holds part, or as much of it as is near.
func (r Run) match(part string) string {
	near, err := regexp.Compile(fmt.Sprintf(`(?i).{0,%d}%s.{0,%[1]d}`, matchContext, regexp.QuoteMeta(part)))
	if err != nil {
		return ""
	}
	for _, text := range r.texts() {
		for line := range strings.Lines(text) {
			if holds(line, part) {
				return termtext.Line(near.FindString(line), 3*matchContext)
			}
		}
	}
	return termtext.Line(part, matchContext) // it spans lines
}
