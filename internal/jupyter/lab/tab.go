package lab

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/termtext"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

const (
	callTimeout = 15 * time.Second
	// lease is how long a page may act on one sending of a request.
	lease = 3 * time.Second
	// retryPause follows a sending that failed.
	retryPause = 250 * time.Millisecond
)

// failures are the errors that a page reports.
var failures = map[string]struct {
	kind error
	code fault.Code
}{
	"changed":  {ErrChanged, fault.Conflict},
	"closed":   {ErrGone, fault.Conflict},
	"noKernel": {ErrNoKernel, fault.NoKernel},
	"refused":  {ErrRefused, fault.Conflict},
	"invalid":  {ErrRefused, fault.InvalidInput},
	"tooLarge": {ErrRefused, fault.TooLarge},
}

var (
	errGone    = server.NewError(ErrGone, &fault.Error{Code: fault.Conflict, Message: "The notebook's tab is closed, reloaded or out of reach, and did nothing. Read the notebook again."})
	errUnknown = server.NewError(ErrUnknown, &fault.Error{Code: fault.Timeout, Message: "The notebook's tab did not answer, and may or may not have acted. Read the notebook again."})
)

type tab struct {
	bus        *bus
	page, path string
}

func (t *tab) Read(ctx context.Context, options ReadOptions) (Snapshot, error) {
	var read struct {
		Notebook                    json.RawMessage
		Active, Selection, KernelID string
		Running                     []string
		Dirty                       bool
	}
	err := t.call(ctx, "read", options, &read)
	return Snapshot{read.Notebook, read.Active, read.Selection, read.Running, read.Dirty, read.KernelID}, err
}

func (t *tab) Apply(ctx context.Context, client string, steps []Step) error {
	return t.call(ctx, "apply", map[string]any{"client": client, "steps": append([]Step{}, steps...)}, new(struct{}))
}

func (t *tab) Run(ctx context.Context, cell, expect string) (string, error) {
	var started struct{ Request string }
	err := t.call(ctx, "run", map[string]string{"cell": cell, "expect": expect, "username": Username}, &started)
	return started.Request, err
}

func (t *tab) Render(ctx context.Context, cells []string) (left []string, err error) {
	err = t.call(ctx, "render", map[string]any{"cells": cells}, &left)
	return left, err
}

// call repeats a request until it is answered, since the bus keeps nothing. The page acts on an ID once, and only
// within a lease. Without an answer, a call that changes something outlasts its last lease, even if ctx is cancelled.
func (t *tab) call(ctx context.Context, op string, arguments, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	deadline, _ := ctx.Deadline()
	request := message{Op: op, ID: rand.Text(), To: t.page, Path: t.path, Body: bodyOf(arguments)}
	replies, stop := t.bus.listen(request.ID)
	defer stop()

	var leased time.Time // the end of the last lease that may have reached the page
	for ctx.Err() == nil {
		news, until := t.bus.nextNews(), time.Now().Add(min(lease, time.Until(deadline)))
		var there bool
		if request.Until, there = t.bus.clockOf(t.page, until); !there {
			leased = minTime(leased, time.Now().Add(retryPause)) // its last reply may still come
			break
		}
		posted, err := t.bus.send(ctx, request)
		if posted {
			leased = until
		}
		if server.IsRefusal(err) {
			break
		}
		if err != nil {
			news, until = nil, time.Now().Add(retryPause)
		}
		select {
		case reply := <-replies:
			if reply.Error != "late" {
				return reply.decode(result)
			}
		case <-news:
		case <-time.After(time.Until(until)):
		case <-ctx.Done():
		}
	}
	if leased.IsZero() {
		return errGone
	}
	if op == "read" {
		leased = time.Now()
	}
	return lastReply(replies, leased).decode(result)
}

func minTime(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// lastReply returns the zero message if none comes in time.
func lastReply(replies <-chan message, until time.Time) message {
	for timeout := time.After(time.Until(until)); ; {
		select {
		case reply := <-replies:
			if reply.Error != "late" {
				return reply
			}
		case <-timeout:
			return message{}
		}
	}
}

func (m message) decode(result any) error {
	cause := termtext.Line(m.Cause, 300)
	if failure, known := failures[m.Error]; known {
		return server.NewError(failure.kind, &fault.Error{Code: failure.code, Message: cause})
	}
	if m.Error != "" {
		return server.NewError(ErrUnknown, &fault.Error{Code: fault.Unsupported, Message: "The notebook's tab failed, perhaps part way: " + cause + ". Read the notebook again."})
	}
	if json.Unmarshal(m.Body, result) != nil {
		return errUnknown
	}
	return nil
}
