package inspect

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kind is a kernel's implementation. With the empty Kind the Inspector asks the kernel.
type Kind string

// The kinds that take a probe.
const (
	IPyKernel  Kind = kinds.IPyKernel // and kernels that are built on it
	XeusPython Kind = kinds.XeusPython
	IRKernel   Kind = kinds.IRKernel
)

// Hints is what others say of a kernel whose kind is unknown. Any of it may be wrong.
type Hints struct {
	_ [0]func() // not comparable, so that a field of any type can be added

	SpecName string // the kernelspec's name
	Language string // in lower case
	Busy     bool   // as its server last reported
}

// Kind returns the kind that was given or has been found out, or "". It sends nothing.
func (in *Inspector) Kind() Kind { return in.link.knownKind() }

// controlTimeout is how long a kernel of unknown kind gets on control before shell is tried too.
const controlTimeout = time.Second

// identity is what a kernel said it was. The next connection may be to another.
type identity struct {
	connection int
	kind       Kind
}

// knownKind may be called without l.turn. It is empty until the kernel has said.
func (l *link) knownKind() Kind {
	if found := l.found.Load(); found != nil && found.connection == l.client.Status().Connection {
		return found.kind
	}
	return l.options.Kind
}

// identify sets l.kind. The caller holds l.turn.
func (l *link) identify(ctx context.Context) error {
	if l.kind != "" {
		return nil
	}
	reply, err := l.kernelInfo(ctx)
	if err == nil {
		var info kinds.Info
		if reply.Decode(&info) != nil {
			info = kinds.Info{}
		}
		l.kind = Kind(info.Kind())
		l.found.Store(&identity{l.connection, l.kind})
	}
	return err
}

// kernelInfo asks a kernel what it is, by the way that harms it least, whatever it turns out to be.
//
//   - Any message on shell takes over the output of ipykernel's threads, so control comes first.
//   - A request on control makes a busy kernel report itself idle, which only ipykernel's live probe
//     can correct. So a kernel that is likely to be another is asked between cells.
//   - IRkernel ignores control, but ipykernel is just as silent in native code.
func (l *link) kernelInfo(ctx context.Context) (*kernelproto.Message, error) {
	if l.options.Mode != Live {
		if err := l.waitIdle(ctx); err != nil {
			return nil, err
		}
		return l.request(kernelproto.Shell, "kernel_info_request", struct{}{})
	}
	if !l.likelyIPyKernel() {
		if err := l.waitIdle(ctx); err != nil {
			return nil, err
		}
		if l.client.Status().State == kernelproto.Attached && l.options.Hints().Busy {
			return nil, errMidCell
		}
	}
	racing, cancel := context.WithCancel(l.life)
	defer cancel()
	type outcome struct {
		reply *kernelproto.Message
		err   error
	}
	first := make(chan outcome, 2)
	try := func(channel kernelproto.Channel) {
		reply, err := l.client.Request(racing, channel, "kernel_info_request", struct{}{})
		first <- outcome{reply, err}
	}
	l.onShell.Store(false)
	go try(kernelproto.Control)
	go func() {
		if l.waitControlIgnored(racing) {
			l.onShell.Store(true)
			try(kernelproto.Shell)
		}
	}()
	o := <-first
	return o.reply, o.err
}

// waitControlIgnored reports whether the kernel has ignored control though nothing kept it from answering.
func (l *link) waitControlIgnored(ctx context.Context) bool {
	for l.client.Wait(ctx, notBusy) == nil && ctx.Err() == nil {
		if !l.startsCellSoon(ctx) && ctx.Err() == nil && !l.mayBeInNativeCode(ctx) {
			return true
		}
	}
	return false
}

// mayBeInNativeCode reports whether a silent kernel may be ipykernel, in a cell that we did not see start.
func (l *link) mayBeInNativeCode(ctx context.Context) bool {
	if socket := l.client.HeartbeatSocket(ctx); socket != "" {
		return socket == "ROUTER" && l.likelyIPyKernel() // IRkernel's is REP
	}
	return l.client.Status().State == kernelproto.Attached && l.options.Hints().Busy
}

func (l *link) startsCellSoon(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	return l.client.Wait(ctx, func(s kernelproto.Status) bool { return !notBusy(s) }) == nil
}

func (l *link) likelyIPyKernel() bool {
	hints := l.options.Hints()
	return (hints.Language == "" || hints.Language == "python") && kinds.OfSpec(hints.SpecName) == ""
}
