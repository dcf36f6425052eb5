package inspect

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// question is a named operation and its request as JSON.
type question struct {
	operation Operation
	request   string
}

// An asker is one way of putting questions to one kind of kernel, for one connection.
type asker interface {
	// ask returns the result as JSON. It starts nothing after ctx has ended, but waits for the
	// replies to what it has sent for as long as the link lives.
	ask(ctx context.Context, q question) ([]byte, error)
}

// errProbeAbsent is an asker's report that the probe has gone, and contact must be made again.
var errProbeAbsent = errors.New("the probe is not in the kernel")

// link makes first contact on each connection, and holds the asker that came of it.
type link struct {
	client  *kernelproto.Client
	life    context.Context // ends when the Inspector is closed
	options Options
	onShell atomic.Bool // whether the last request went on shell, where it waits for cells
	found   atomic.Pointer[identity]

	turn       chan struct{} // held during first contact; guards the fields below
	connection int
	kind       Kind
	asker      asker
}

func (l *link) ask(ctx context.Context, q question) ([]byte, error) {
	if err := l.client.Wait(ctx, func(s kernelproto.Status) bool {
		return connected(s) || s.State == kernelproto.Dead
	}); err != nil {
		return nil, err
	}
	if !connected(l.client.Status()) {
		return nil, kernelproto.ErrDisconnected
	}
	if q.operation == opLeave {
		return nil, l.leave(ctx)
	}
	if q.operation == opNotebook {
		return l.notebook(ctx)
	}
	way, err := l.contact(ctx, nil)
	if q.operation == OpContact {
		return []byte("{}"), err
	}
	for attempt := 0; err == nil && attempt < 3; attempt++ {
		var answer []byte
		if answer, err = way.ask(ctx, q); !errors.Is(err, errProbeAbsent) {
			return answer, err
		}
		// The kernel's own handler took that request and published `idle`. Entering again
		// puts the status right, so it is done even if the caller has gone.
		way, err = l.contact(l.life, way)
	}
	if err == nil {
		err = errNoAnswer
	}
	return nil, err
}

// contact returns the asker for this connection, making one if there is none or it is stale.
func (l *link) contact(ctx context.Context, stale asker) (asker, error) {
	if err := l.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer release(l.turn)
	if l.asker != nil && l.asker != stale {
		return l.asker, nil
	}
	l.asker = nil
	if err := l.identify(ctx); err != nil {
		return nil, err
	}
	switch l.kind {
	case IPyKernel:
		way, err := l.enterIPyKernel()
		if err != nil {
			return nil, err
		}
		l.asker = way
	case XeusPython:
		l.asker = newXeusAsker(l)
	case IRKernel:
		l.asker = newRAsker(l)
	default:
		l.asker = &plainAsker{link: l, name: string(l.kind)}
	}
	return l.asker, nil
}

func (l *link) enterIPyKernel() (asker, error) {
	if l.options.Mode == Live {
		if hooked, err := l.bootstrap(opEnter); hooked || err != nil {
			return &pythonAsker{send: l.sendLive}, err
		}
	}
	return &pythonAsker{send: l.sendIdle}, nil
}

func (l *link) leave(ctx context.Context) error {
	if err := l.takeTurn(ctx); err != nil {
		return err
	}
	defer release(l.turn)
	l.asker = nil
	if err := l.identify(ctx); err != nil {
		return err
	}
	switch {
	case l.kind == IRKernel:
		_, err := newRAsker(l).ask(ctx, question{operation: opLeave})
		return err
	case !kinds.Of(l.kind).Probe:
		return nil
	case l.kind == IPyKernel && l.options.Mode == Live:
		if left, err := l.bootstrap(opLeave); left || err != nil {
			return err
		}
	}
	send := l.sendIdle
	if l.kind == XeusPython {
		send = l.sendToXeus
	}
	_, err := send(ctx, pythonCall{Operation: opLeave})
	return err
}

// notebook leaves nothing in the kernel, which may be one that the user has hidden.
func (l *link) notebook(ctx context.Context) ([]byte, error) {
	if err := l.takeTurn(ctx); err != nil {
		return nil, err
	}
	defer release(l.turn)
	if l.options.Mode == Live {
		switch answer, err := l.enter(opNotebook); {
		case err != nil:
			return nil, err
		case answer != nil && answer.Result != nil:
			return answer.Result, nil
		case answer != nil && answer.Code == "": // from a hook that is already there
			return (&pythonAsker{send: l.sendLive}).ask(ctx, question{opNotebook, "{}"})
		}
	}
	answer, err := l.sendIdle(ctx, pythonCall{Operation: opNotebook})
	if err != nil {
		return nil, err
	}
	return answer.Result, nil
}

// takeTurn takes l.turn, and forgets what was learnt on an earlier connection.
func (l *link) takeTurn(ctx context.Context) error {
	if err := acquire(ctx, l.turn); err != nil {
		return err
	}
	if connection := l.client.Status().Connection; connection != l.connection {
		l.connection, l.kind, l.asker = connection, l.options.Kind, nil
	}
	return nil
}

// executeBetweenCells sends a silent request on shell when no cell runs, and returns its reply.
// compose is called just before each sending, so that it can tell how much time is left.
func (l *link) executeBetweenCells(ctx context.Context, compose func() (wire.ExecuteRequest, error)) (*kernelproto.Message, error) {
	for {
		if err := l.waitConfirmedIdle(ctx); err != nil {
			return nil, err
		}
		request, err := compose()
		if err != nil {
			return nil, err
		}
		if request.Silent = true; request.Code != "" {
			request.Code = wire.SilentMark + request.Code
		}
		reply, err := l.request(kernelproto.Shell, "execute_request", request)
		if err != nil || !wasAborted(reply) { // as is all that arrives just after a cell has failed
			return reply, err
		}
	}
}

func wasAborted(reply *kernelproto.Message) bool {
	var content struct {
		Status string `json:"status"`
	}
	return reply.Decode(&content) == nil && content.Status == "aborted"
}

// waitConfirmedIdle is waitIdle for a request that may run the user's code, and so must not wait
// behind a cell that began before we listened.
func (l *link) waitConfirmedIdle(ctx context.Context) error {
	if l.client.Status().State == kernelproto.Attached {
		if _, err := l.request(kernelproto.Shell, "kernel_info_request", struct{}{}); err != nil {
			return err
		}
	}
	return l.waitIdle(ctx)
}

// waitIdle gives a running cell a moment to end, so that no request is queued behind it.
func (l *link) waitIdle(ctx context.Context) error {
	moment, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	if l.client.Wait(moment, notBusy) != nil && !notBusy(l.client.Status()) {
		return errMidCell
	}
	return ctx.Err()
}

func (l *link) request(channel kernelproto.Channel, msgType string, content any) (*kernelproto.Message, error) {
	l.onShell.Store(channel == kernelproto.Shell)
	return l.client.Request(l.life, channel, msgType, content)
}

// diagnoseTimeout finds out why a request has had no reply. ipykernel's heartbeat needs no GIL,
// while IRkernel's stops for as long as a cell runs.
func (l *link) diagnoseTimeout(ctx context.Context) error {
	if !connected(l.client.Status()) {
		return kernelproto.ErrDisconnected
	}
	switch kind := l.knownKind(); {
	case kind == IRKernel:
		return errMidCell
	case l.client.Heartbeat(ctx) != nil:
		if kind == "" {
			return errSilentOrBusy
		}
		return errSilent
	case l.onShell.Load():
		return errMidCell
	case kind == "" && !l.likelyIPyKernel():
		return errUnidentified
	default:
		return errNativeCode
	}
}

func connected(s kernelproto.Status) bool {
	return s.State == kernelproto.Attached || s.State == kernelproto.Idle || s.State == kernelproto.Busy
}

func notBusy(s kernelproto.Status) bool { return s.State != kernelproto.Busy }
