package tools

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/kernel/targets"
	"github.com/kerneltap/kerneltap/kernelproto"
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

// explain adds what the target knows about why a kernel could not answer.
func explain(err error, target *targets.Target) error {
	switch {
	case errors.Is(err, kernelproto.ErrDisconnected) && target.IsRemote():
		return cmp.Or(target.Problem(), fault.New(fault.Timeout, "The connection to the kernel's server was lost, or the kernel is restarting. Code that was sent may still be running. Try again in a few seconds."))
	case errors.Is(err, kernelproto.ErrDisconnected):
		switch target.State() {
		case kernelproto.Dead:
			return fault.New(fault.KernelDead, "The kernel has died, and its variables with it. Its last output and images can still be read. It must be restarted in Jupyter.")
		case kernelproto.Connecting:
			return fault.New(fault.Timeout, "The kernel does not accept connections: it is still starting, or its process is stopped. Try again in a moment.")
		}
		return fault.New(fault.KernelDead, "The kernel stopped a moment ago, and may be restarting. Try again in a few seconds.")
	case errors.Is(err, inspect.ErrBusy):
		target.NoteBusy()
	case errors.Is(err, inspect.ErrNotFound) && hasRestarted(target):
		return fault.New(fault.NotFound, "%s\n%s", err, restartNote(target))
	}
	return err
}

// hasRestarted also knows of a restart that only a recorder heard.
func hasRestarted(target *targets.Target) bool {
	return !target.Restarted().IsZero() || slices.ContainsFunc(target.History.Runs(), func(run capture.Run) bool { return run.BeforeRestart })
}

func restartNote(target *targets.Target) string {
	if target.Restarted().IsZero() {
		return "The kernel restarted earlier, which cleared its variables."
	}
	return fmt.Sprintf("The kernel restarted %s, which cleared its variables.", ago(target.Restarted()))
}

// answered starts a reply to the probe's answer, saying so if that is an old one.
func answered(target *targets.Target, answer inspect.Answer) *page {
	target.NoteAnswer(answer)
	text := &page{}
	if !answer.AsOf.IsZero() {
		text.linef("The kernel cannot be asked now; this is its answer from %s.", ago(answer.AsOf))
		if target.History.Summary().LastPersonRun.After(answer.AsOf) {
			text.line("Code has run since, so it may be out of date.")
		}
	}
	return text
}
