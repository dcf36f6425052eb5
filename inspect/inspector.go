package inspect

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// Mode is how far an Inspector may go into a kernel.
type Mode string

// The modes.
const (
	Live Mode = "live" // hooks the control channel and answers in mid-cell; acts as Idle where it cannot
	Idle Mode = "idle" // patches nothing, and asks only between cells
	Off  Mode = "off"  // sends nothing
)

// Options configure an Inspector.
type Options struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	Mode Mode // Live if empty
	// Kind should be given when it is known. Asking for it makes a busy kernel report itself
	// idle until the probe has entered, which a program that exits early may not get to.
	Kind Kind
	// Hints, if set, is called while the kind is unknown, to choose the least harmful way to ask for it.
	Hints func() Hints
}

const (
	defaultTimeout = 5 * time.Second
	closeGrace     = 500 * time.Millisecond
	// maxInFlight bounds what piles up in a kernel that has stopped answering.
	maxInFlight = 4
)

// An Inspector asks one kernel about its state. It is safe for concurrent use.
//
// Each call returns by its context's deadline, or within five seconds if there is none. When the
// kernel cannot be asked and has answered the same request on this connection before, the call
// returns that answer with [Answer.AsOf] set.
type Inspector struct {
	mode     Mode
	link     *link
	inFlight chan struct{}
	answered atomic.Uint64 // questions that the kernel has answered
	answers  answerCache
	stop     context.CancelFunc
}

// New returns an Inspector for the client's kernel. It sends nothing.
func New(client *kernelproto.Client, options Options) *Inspector {
	if options.Mode == "" {
		options.Mode = Live
	}
	if options.Hints == nil {
		options.Hints = func() Hints { return Hints{} }
	}
	life, stop := context.WithCancel(context.Background())
	return &Inspector{
		mode:     options.Mode,
		link:     &link{client: client, life: life, options: options, turn: make(chan struct{}, 1)},
		inFlight: make(chan struct{}, maxInFlight),
		stop:     stop,
	}
}

// Variables lists the user's variables. It runs none of the user's code.
func (in *Inspector) Variables(ctx context.Context, request ListRequest) (Listing, error) {
	answer, err := query[listingAnswer](ctx, in, opVariables, request)
	listing := answer.listing()
	for i, variable := range listing.Variables {
		if variable.Fingerprint == "" { // left out where the preview is the whole value
			listing.Variables[i].Fingerprint = variable.Preview
		}
	}
	return listing, err
}

// Value describes one value in depth. It may call the value's own __repr__.
func (in *Inspector) Value(ctx context.Context, request ValueRequest) (Value, error) {
	return query[Value](ctx, in, opValue, request)
}

// Stack tells where the running cell is, or else where the last error was raised.
func (in *Inspector) Stack(ctx context.Context, request StackRequest) (Stack, error) {
	return query[Stack](ctx, in, opStack, request)
}

// Environment describes the kernel's process and its packages.
func (in *Inspector) Environment(ctx context.Context, request EnvironmentRequest) (Environment, error) {
	return query[Environment](ctx, in, opEnvironment, request)
}

// History returns what the kernel remembers of its newest cells. It runs none of the user's code.
func (in *Inspector) History(ctx context.Context) (History, error) {
	return query[History](ctx, in, opHistory, struct{}{})
}

// Remove takes the probe out of the kernel, whoever put it there, and restores all that it patched.
// It leaves nothing in a kernel that has no probe. A later call from any Inspector puts it back.
func (in *Inspector) Remove(ctx context.Context) error {
	in.answers.clear()
	_, err := in.exchange(ctx, question{operation: opLeave})
	if errors.Is(err, ErrUnsupported) {
		return nil // no probe goes into such a kernel
	}
	return err
}

// Close waits up to half a second for a first contact that is under way, and ends the Inspector's
// background work. The probe stays in the kernel, and the client stays open.
func (in *Inspector) Close() {
	ctx, cancel := context.WithTimeout(in.link.life, closeGrace)
	defer cancel()
	if acquire(ctx, in.link.turn) == nil {
		defer release(in.link.turn)
	}
	in.stop()
}

func (a *Answer) setAsOf(t time.Time) { a.AsOf = t }

// Text on either side may hold lone surrogates or stray bytes. They become U+FFFD.
var anyText = jsontext.AllowInvalidUTF8(true)

func query[T any, P interface {
	*T
	setAsOf(time.Time)
}](ctx context.Context, in *Inspector, operation Operation, request any) (T, error) {
	var result T
	encoded, err := json.Marshal(request, anyText)
	if err != nil {
		return result, fmt.Errorf("encode the request: %w", err)
	}
	q := question{operation: operation, request: string(encoded)}

	var asOf time.Time
	answer, err := in.exchange(ctx, q)
	connection := in.link.client.Status().Connection
	if err == nil {
		in.answers.put(q, connection, answer)
	} else if f := (*failure)(nil); errors.As(err, &f) && f.unasked {
		answer, asOf = in.answers.get(q, connection)
	}
	if answer == nil {
		return result, err
	}
	if err := json.Unmarshal(answer, &result, anyText); err != nil {
		return result, probeFailure("INTERNAL", err.Error())
	}
	P(&result).setAsOf(asOf)
	return result, nil
}

// exchange puts a question to the kernel. The work goes on in the background after the caller
// has given up, because stopping between two steps could leave the kernel's status untrue.
func (in *Inspector) exchange(ctx context.Context, q question) ([]byte, error) {
	switch {
	case in.mode == Off:
		return nil, errOff
	case in.mode != Live && in.mode != Idle:
		return nil, &failure{kind: ErrInvalid, message: fmt.Sprintf("Unknown probe mode %q. Use live, idle or off.", in.mode)}
	case in.link.life.Err() != nil:
		return nil, errClosed
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	allowed := defaultTimeout
	if deadline, ok := ctx.Deadline(); ok {
		allowed = time.Until(deadline)
	}
	// The end of the time is kept for the heartbeat, which tells why there was no answer.
	reserve := min(allowed/5, 400*time.Millisecond)
	asking, cancel := context.WithTimeout(ctx, allowed-reserve)
	defer cancel()

	type outcome struct {
		answer []byte
		err    error
	}
	done := make(chan outcome, 1)
	answeredBefore := in.answered.Load()
	if acquire(asking, in.inFlight) == nil {
		go func() {
			defer release(in.inFlight)
			answer, err := in.link.ask(asking, q)
			if err == nil {
				in.answered.Add(1)
			}
			done <- outcome{answer, err}
		}()
	}
	select {
	case o := <-done:
		if in.link.life.Err() != nil && o.err != nil {
			return nil, errClosed
		}
		if !errors.Is(o.err, context.DeadlineExceeded) {
			return o.answer, o.err
		}
	case <-asking.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, ctx.Err()
	}
	diagnosing, cancel := context.WithTimeout(ctx, reserve*3/4)
	defer cancel()
	err := in.link.diagnoseTimeout(diagnosing)
	if errors.Is(err, errNativeCode) && in.answered.Load() != answeredBefore {
		return nil, errTooManyRequests
	}
	return nil, err
}

func acquire(ctx context.Context, slots chan<- struct{}) error {
	select {
	case slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func release(slots <-chan struct{}) { <-slots }
