package live

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// Memory is the answer to `sizes`.
type Memory = kernel.Sizes

func listSizes(ctx context.Context, c *tool.Call, arguments listArguments) (Variables, error) {
	if arguments.Changed {
		return Variables{}, fault.New(fault.InvalidInput, "Pass sizes or changed, not both.")
	}
	sizes, answer, err := c.Kernel.Sizes(ctx, inspect.ListRequest{Filter: arguments.Filter, Offset: arguments.Offset})
	return Variables{Answer: answer, Memory: &sizes, Total: sizes.Total, Offset: arguments.Offset, Filter: arguments.Filter, Age: ageOf(c, answer)}, err
}

func (l Variables) writeSizes(text *page.Builder, to tool.Audience) {
	memory, process := l.Memory, ""
	if memory.MemoryBytes > 0 {
		process = "; the process has " + page.ByteSize(memory.MemoryBytes) + " resident"
	}
	text.Linef("Values hold about %s, with shared data counted once%s. Largest first:", page.ByteSize(memory.Bytes), process)
	next := l.Offset + text.Fill(len(memory.Sizes), func(i int) string { return "  " + describeSize(memory.Sizes[i]) })
	if next < l.Total {
		text.Linef("... and %d more, %s in all: pass %s.", l.Total-next, page.ByteSize(memory.RestBytes), to.Hint("offset", next))
	}
	if memory.UnweighedTotal > 0 {
		text.Line("Time ran out before these were measured: " + page.JoinUpTo(memory.Unweighed, memory.UnweighedTotal, detailListChars))
	}
	text.Line("What native libraries hold for themselves, as for a database or a boosted model, is not counted.")
}

func describeSize(size kernel.Size) string {
	amount := page.ByteSize(size.Bytes)
	if size.Partial {
		amount = "at least " + amount
	}
	if size.Estimate {
		amount += " (estimate)"
	}
	facts := []string{fmt.Sprintf("%s: %s, %s", size.Name, size.Type, amount)}
	for _, place := range slices.Sorted(maps.Keys(size.Elsewhere)) {
		where := "on " + place
		if place == "file" {
			where = "mapped from a file"
		}
		facts = append(facts, "also "+page.ByteSize(size.Elsewhere[place])+" "+where)
	}
	if size.SharedBytes > 0 {
		facts = append(facts, fmt.Sprintf("also %s counted under %s", page.ByteSize(size.SharedBytes), strings.Join(size.SharedWith, ", ")))
	} else if len(size.SharedWith) > 0 {
		facts = append(facts, "counted under "+size.SharedWith[0])
	}
	if size.PinnedBytes > 0 {
		facts = append(facts, fmt.Sprintf("a view of %s keeps %s alive", page.ByteSize(size.ViewBytes), page.ByteSize(size.PinnedBytes)))
	}
	if size.Graph {
		facts = append(facts, "keeps an autograd graph, not counted")
	}
	if holder := holders[size.HeldBy]; holder != "" {
		facts = append(facts, holder)
	}
	return strings.Join(facts, "; ")
}

const holderCall, holderOut, holderTraceback = "call", "Out", "traceback"

var holders = map[string]string{
	holderCall:      "a local of the running cell",
	holderOut:       "no variable holds it, only Out",
	holderTraceback: "only the last error's traceback keeps it alive",
}
