package kernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// explained is an error with a better message, whose cause errors.Is still finds.
type explained struct{ message, cause error }

func (e explained) Error() string   { return e.message.Error() }
func (e explained) Unwrap() []error { return []error{e.message, e.cause} }

// explain adds what is known about why the kernel could not answer.
func (k *Kernel) explain(err error) error {
	switch {
	case errors.Is(err, kernelproto.ErrDisconnected):
		return explained{k.whyDisconnected(), err}
	case errors.Is(err, inspect.ErrBusy):
		k.tracker.update((*evidence).onNoAnswer)
	case errors.Is(err, inspect.ErrNotFound):
		if note := k.RestartNote(); note != "" {
			return explained{fault.New(fault.NotFound, "%s\n%s", err, note), err}
		}
	}
	return err
}

func (k *Kernel) whyDisconnected() error {
	switch state := k.State(); {
	case k.backend.Report().ViaServer:
		return cmp.Or(k.Problem(), fault.New(fault.Timeout, "The connection to the kernel's server was lost, or the kernel is restarting. Code that was sent may still be running. Try again in a few seconds."))
	case state == kernelproto.Dead:
		return fault.New(fault.KernelDead, "The kernel has died, and its variables with it. Its last output and images can still be read. It must be restarted.")
	case state == kernelproto.Connecting:
		return fault.New(fault.Timeout, "The kernel does not accept connections: it is still starting, or its process is stopped. Try again in a moment.")
	}
	return fault.New(fault.KernelDead, "The kernel stopped a moment ago, and may be restarting. Try again in a few seconds.")
}

// RestartNote says that the kernel has restarted, even if only a recorder saw it. Otherwise it is "".
func (k *Kernel) RestartNote() string {
	when := "earlier"
	if restarted := k.Restarted(); !restarted.IsZero() {
		when = termtext.Ago(restarted)
	} else if k.Status().Restarts == 0 && !slices.ContainsFunc(k.History.Runs(), func(run capture.Run) bool { return run.BeforeRestart }) {
		return ""
	}
	return fmt.Sprintf("The kernel restarted %s, which cleared its variables.", when)
}

// Classify gives any error its code.
func Classify(err error) *fault.Error {
	for _, known := range []struct {
		cause error
		code  fault.Code
	}{
		{inspect.ErrNotFound, fault.NotFound},
		{inspect.ErrInvalid, fault.InvalidInput},
		{inspect.ErrBusy, fault.KernelBusy},
		{inspect.ErrTimeout, fault.Timeout},
		{kernelproto.ErrDisconnected, fault.KernelDead},
	} {
		if errors.Is(err, known.cause) {
			return fault.Of(err, known.code)
		}
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return &fault.Error{Code: fault.Timeout, Message: "The call ended before there was an answer. Try again."}
	}
	return fault.Of(err, fault.Unsupported)
}
