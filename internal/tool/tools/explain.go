package tools

import (
	"fmt"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/kernel"
)

// NoTargetAdvice says in one line how to get a target.
func (r *Registry) NoTargetAdvice() string {
	workspace := r.Targets.Workspace()
	switch {
	case workspace == "":
		return fmt.Sprintf("kerneltap was started in %s, which is too wide for a workspace. Add --workspace PROJECT_FOLDER to its arguments in the agent's config.", r.settings.Workspace)
	case r.audience == Person:
		return fmt.Sprintf("No kernel is running in %s. Open a notebook there, or pick one from `kerneltap kernels` with --kernel.", workspace)
	}
	return fmt.Sprintf("No kernel is running in %s. Ask the user to open a notebook there, or to run `%%load_ext kerneltap` in one elsewhere.", workspace)
}

// answered starts a reply to the probe's answer, saying so if that is an old one.
func answered(target *kernel.Kernel, answer inspect.Answer) *page {
	text := &page{}
	if !answer.AsOf.IsZero() {
		text.linef("The kernel cannot be asked now; this is its answer from %s.", ago(answer.AsOf))
		if target.History.Summary().LastPersonRun.After(answer.AsOf) {
			text.line("Code has run since, so it may be out of date.")
		}
	}
	return text
}
