package live

import (
	"context"
	"fmt"
	"strings"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/tool"
)

// earlierValuesInOut finds, by fingerprint, the values that changed variables had and that Out still holds.
func earlierValuesInOut(ctx context.Context, c *tool.Call, listing inspect.Listing, filter string) map[string]int {
	var earlier []inspect.Variable
	tool.Remember(c, func(last *lastListing) {
		for _, changed := range compare(listing, filter, last.variables) {
			// A value that its preview shows whole is not lost.
			if before := changed.before; before.Fingerprint != before.Preview {
				earlier = append(earlier, before)
			}
		}
	})
	if len(earlier) == 0 {
		return nil
	}
	counts, _ := c.Kernel.InOut(ctx, earlier) // the listing stands without it
	return counts
}

func (c change) described(inOut map[string]int) Variable {
	v := c.Variable
	if c.Change != changeAdded {
		v.Was = c.before.Type + " = " + c.before.Preview
	}
	if count := inOut[c.before.Fingerprint]; count > 0 {
		v.WasHeldBy = fmt.Sprintf("Out[%d]", count)
	}
	return v
}

// past says what a changed variable was, leaving out what is the same now.
func (v Variable) past() string {
	was, _ := strings.CutPrefix(v.Was, v.Type+" = ")
	switch {
	case v.WasHeldBy != "" && was == v.Preview:
		return " (" + v.WasHeldBy + " still holds the earlier value)"
	case v.WasHeldBy != "":
		return " (was " + was + "; " + v.WasHeldBy + " still holds that)"
	case was == v.Preview || was == "":
		return ""
	}
	return " (was " + was + ")"
}
