package execute

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	guardName = "kerneltap"
	// lease is how long after it is sent the code may start.
	lease = 500 * time.Millisecond
	// wrapperLease is longer, as IRkernel takes a while to get to any code.
	wrapperLease = 1500 * time.Millisecond
	// announceGrace is how long the execute_input of a run may take to reach us.
	announceGrace = 250 * time.Millisecond
	// clockLife bounds the drift between our clock and that of a kernel on another machine.
	clockLife  = time.Minute
	askTimeout = 4 * time.Second
)

// The probe's operations that only a Runner uses.
const (
	opGuard     inspect.Operation = "guard"
	opWork      inspect.Operation = "work"
	opInterrupt inspect.Operation = "interrupt"
)

// order is what a guard takes. Without code it only has the guard answer.
type order struct {
	Code     string        `json:"code,omitempty"`
	Deadline float64       `json:"deadline,omitzero"` // by the kernel's clock
	Modes    *orderedModes `json:"modes,omitempty"`
}

// emptyRequest runs nothing, with or without a guard.
var emptyRequest = wire.ExecuteRequest{Silent: true, Private: &order{}}

// A route is how code gets into a kind of kernel.
type route int

const (
	byHandler    route = iota // ipykernel: a silent request's private field, read by guard.py
	byExpression              // xeus-python: a silent request's user expression, which calls xeus.py
	byWrapper                 // IRkernel: a silent request's private field, read by agent.R
	unguarded                 // any other: a plain request, which cannot be made to expire
)

// guard is what is known of the guard in the kernel.
type guard struct {
	connection int
	route      route
	stays      bool // otherwise it serves one request
	clock      float64
	clockRead  time.Time // a little after the kernel read it, so deadlines err on the early side
}

func (g *guard) setClock(clock float64) { g.clock, g.clockRead = clock, time.Now() }

func (g *guard) forget() { g.clockRead = time.Time{} }

// wrap returns the request for code, and the time after which a guard refuses it.
func (g *guard) wrap(code string, modes Modes) (wire.ExecuteRequest, time.Time) {
	if strings.HasPrefix(code, wire.SilentMark) || strings.HasPrefix(code, wire.ScratchMark) {
		code = "\n" + code // or it would run unseen, or pass for scratch
	}
	expires := time.Now().Add(lease)
	if g.route == byWrapper {
		expires = time.Now().Add(wrapperLease)
	}
	ordered := &order{Code: code, Deadline: g.clock + expires.Sub(g.clockRead).Seconds(), Modes: modes.ordered()}
	switch g.route {
	case byExpression:
		return expressionRequest(ordered), expires
	case byWrapper:
		return wrapperRequest(ordered), expires
	case unguarded:
		return wire.ExecuteRequest{Code: code}, expires
	}
	return wire.ExecuteRequest{Silent: true, UserExpressions: map[string]string{guardName: "0"}, Private: ordered}, expires
}

func (r *Runner) ensureGuard(ctx context.Context) error {
	status := r.client.Status()
	if gone(status) {
		return kernelproto.ErrDisconnected
	}
	if r.guard.connection == status.Connection && time.Since(r.guard.clockRead) < clockLife {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	installed, err := r.installGuard(ctx)
	if errors.Is(err, inspect.ErrUnsupported) {
		installed = guard{route: unguarded}
	} else if err != nil {
		return err
	}
	r.guard = installed
	r.guard.connection, r.guard.clockRead = status.Connection, time.Now()
	return nil
}

func (r *Runner) installGuard(ctx context.Context) (guard, error) {
	if err := r.inspector.Call(ctx, inspect.OpContact, struct{}{}, &struct{}{}); err != nil {
		return guard{}, err
	}
	if r.inspector.Kind() == inspect.IRKernel {
		// Its clock is past zero, so the first deadline is early, and the refusal tells the time.
		return guard{route: byWrapper, stays: true}, nil
	}
	var answer struct {
		Clock        float64 `json:"clock"`
		Stays        bool    `json:"stays"`
		ByExpression bool    `json:"byExpression"`
	}
	err := r.inspector.Call(ctx, opGuard, map[string]bool{"leave": r.mode == inspect.Off}, &answer)
	installed := guard{clock: answer.Clock, stays: answer.Stays}
	if answer.ByExpression {
		installed.route = byExpression
	}
	return installed, err
}

func gone(status kernelproto.Status) bool {
	return status.State == kernelproto.Restarting || status.State == kernelproto.Dead
}
