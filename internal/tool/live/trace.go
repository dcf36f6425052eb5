package live

import (
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

const traceChars = page.Chars / 2

// traceText lays out as many steps from both ends as fit.
func traceText(trace *execute.Trace) string {
	if trace == nil {
		return ""
	}
	steps := trace.Steps
	text := stepsText(steps)
	for len(text) > traceChars && len(steps) > 2 {
		middle := len(steps) / 2
		steps = append(steps[:middle:middle], steps[middle+1:]...)
		text = stepsText(steps)
	}
	if trace.ValuesIncomplete {
		text += "\n    Reading values took too long, so later steps have none."
	}
	return "  trace, " + termtext.Count(len(trace.Steps)+trace.OmittedSteps, "step") + ":" + text
}

// stepsText names a function only where it changes, and gives a line's source only once.
func stepsText(steps []execute.Step) string {
	var text strings.Builder
	var before execute.Step
	shown := map[string]bool{}
	for _, step := range steps {
		skipped := step.Number - before.Number - 1
		if skipped > 0 {
			fmt.Fprintf(&text, "\n    ... %s left out", termtext.Count(skipped, "step"))
		}
		if skipped > 0 || step.File != before.File || step.Function != before.Function {
			text.WriteString("\n    " + strings.TrimSuffix(step.File+", in "+step.Function, ", in <module>"))
		}
		fmt.Fprintf(&text, "\n      %d", step.Line)
		if place := fmt.Sprint(step.File, step.Line, step.Source); !shown[place] {
			shown[place] = true
			text.WriteString(" " + step.Source)
		}
		var effects []string
		for _, changed := range step.Changed {
			effects = append(effects, changed.Name+" = "+changed.Preview)
		}
		if step.OmittedChanged > 0 {
			effects = append(effects, fmt.Sprintf("%d more", step.OmittedChanged))
		}
		if step.Raised != "" {
			effects = append(effects, "raised "+step.Raised)
		}
		if len(effects) > 0 {
			text.WriteString("  -> " + strings.Join(effects, "; "))
		}
		before = step
	}
	return text.String()
}
