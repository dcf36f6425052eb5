package inspect

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/kernelproto"
)

// Kind is a kernel's implementation. With the empty Kind the Inspector asks the kernel.
type Kind string

// The kinds that take a probe.
const (
	IPyKernel  Kind = "ipykernel" // and kernels that are built on it
	XeusPython Kind = "xeus-python"
	IRKernel   Kind = "irkernel"
)

// controlPatience is how long a kernel of unknown kind gets on control before shell is tried too.
const controlPatience = time.Second

// identify sets l.kind. The caller holds l.turn.
func (l *link) identify(ctx context.Context) error {
	if l.kind != "" {
		return nil
	}
	reply, err := l.kernelInfo(ctx)
	if err == nil {
		l.kind = kindOf(reply)
	}
	return err
}

func kindOf(kernelInfo *kernelproto.Message) Kind {
	var info struct {
		Implementation string `json:"implementation"`
		Language       struct {
			Name string `json:"name"`
		} `json:"language_info"`
	}
	switch err := kernelInfo.Decode(&info); {
	case err != nil || info.Implementation == "":
		return "unnamed"
	case info.Implementation == "ipython" && info.Language.Name == "python":
		return IPyKernel
	case info.Implementation == "IRkernel":
		return IRKernel
	default:
		return Kind(info.Implementation)
	}
}

// kernelInfo prefers control, because any message on shell takes over the output of the person's
// threads. Some kernels ignore control, and only the live probe can correct the `idle` it causes.
func (l *link) kernelInfo(ctx context.Context) (*kernelproto.Message, error) {
	if l.options.Mode != Live {
		if err := l.awaitGap(ctx); err != nil {
			return nil, err
		}
		return l.request(kernelproto.Shell, "kernel_info_request", struct{}{})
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
	patience := time.AfterFunc(controlPatience, func() {
		if l.client.Wait(racing, notBusy) == nil {
			try(kernelproto.Shell)
		}
	})
	defer patience.Stop()
	o := <-first
	return o.reply, o.err
}
