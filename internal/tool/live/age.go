package live

import (
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/internal/tool/page"
)

// Age says how an answer of the probe relates to the kernel's present state.
type Age struct {
	AsOf     time.Time // zero unless the kernel could not be asked, and this is its answer from then
	RunSince bool
}

func ageOf(c *tool.Call, answer inspect.Answer) Age {
	return Age{answer.AsOf, c.Kernel.Summary().LastPersonRun.After(answer.AsOf)}
}

// begin starts a reply, saying so if the answer is an old one.
func (a Age) begin() *page.Builder {
	text := &page.Builder{}
	if !a.AsOf.IsZero() {
		text.Linef("The kernel cannot be asked now; this is its answer from %s.", termtext.Ago(a.AsOf))
		if a.RunSince {
			text.Line("Code has run since, so it may be out of date.")
		}
	}
	return text
}
