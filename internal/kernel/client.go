package kernel

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/fork"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/internal/state/calllog"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// client is the part of a Backend that speaks the Jupyter protocol.
type client struct {
	*kernelproto.Client

	kernel *Kernel
	watch  *execute.Watch
	// interrupt, if set, replaces a signal or an interrupt_request.
	interrupt func(context.Context) error

	mu     sync.Mutex
	probes map[inspect.Mode]probe // one that is out of use stays open, so that its calls can finish
	closed bool
}

// probe implements Requests.
type probe struct {
	*inspect.Inspector
	*execute.Runner

	kernel *Kernel
}

func newClient(k *Kernel, events kernelproto.Options, attach func(kernelproto.Options) *kernelproto.Client) *client {
	c := &client{kernel: k, watch: execute.NewWatch(), probes: map[inspect.Mode]probe{}}
	onMessage := events.OnMessage
	events.OnMessage = func(m *kernelproto.Message) {
		onMessage(m)
		c.watch.Observe(m)
	}
	c.Client = attach(events)
	return c
}

func (c *client) Requests(mode inspect.Mode) Requests {
	kind := inspect.Kind(c.kernel.Info().Kind)
	c.mu.Lock()
	defer c.mu.Unlock()
	p, made := c.probes[mode]
	if made {
		return p
	}
	options := inspect.Options{Mode: mode, Kind: kind, Hints: c.hints}
	p = probe{Inspector: inspect.New(c.Client, options), kernel: c.kernel}
	p.Runner = execute.NewRunner(c.Client, c.watch, c.kernel.History, p.Inspector, options)
	p.Withdrawn, p.InterruptByServer = c.kernel.disconnectedSinceAttach, c.interrupt
	if c.probes[mode] = p; c.closed {
		p.close()
	}
	return p
}

func (c *client) hints() inspect.Hints {
	info := c.kernel.Info()
	return inspect.Hints{SpecName: info.SpecName, Language: info.Language, Busy: info.ServerState == string(kernelproto.Busy)}
}

func (p probe) close() {
	p.Runner.Close()
	p.Inspector.Close()
}

// closeProbes comes before closing the connection, which a first contact that is under way still needs.
func (c *client) closeProbes() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, p := range c.probes {
		p.close()
	}
}

func (p probe) Ledger(ctx context.Context) (statecheck.Kernel, inspect.Answer, error) {
	k := p.kernel
	return statecheck.Read(ctx, p.Inspector, k.History.Runs, k.loggedCalls, k.Attached, k.Info().Started)
}

// loggedCalls returns the calls to this kernel. The process's start time is known only from the
// next scan, so for a local kernel a restart that was seen rules out the calls before it.
func (k *Kernel) loggedCalls() []calllog.Entry {
	log, err := calllog.Open()
	if err != nil {
		return nil // there is no state directory, and so no log
	}
	restarted, local := k.Restarted(), k.Server() == ""
	return slices.DeleteFunc(log.Recent(math.MaxInt32), func(call calllog.Entry) bool {
		return call.Kernel != k.ID || local && call.Time.Before(restarted)
	})
}

func (p probe) Draw(ctx context.Context, name string) (capture.Image, error) {
	var drawing struct {
		Bundle jsontext.Value `json:"bundle"`
	}
	if err := p.Call(ctx, inspect.OpDraw, map[string]string{"name": name}, &drawing); err != nil {
		return capture.Image{}, err
	}
	image, readable := ImageOf(drawing.Bundle)
	if !readable {
		return image, fault.New(fault.TooLarge, "The drawing is over %d MiB. Plot less data.", limits.OneImageBytes>>20)
	}
	return image, nil
}

// ImageOf reads a MIME bundle just as a display's would be.
func ImageOf(bundle []byte) (image capture.Image, readable bool) {
	history := capture.New()
	history.Add(&kernelproto.Message{
		Header:  kernelproto.Header{Type: "display_data", ID: "bundle"},
		Content: slices.Concat([]byte(`{"data":`), bundle, []byte(`}`)),
	})
	if images := history.Images(); len(images) > 0 {
		return images[0], true
	}
	return image, false
}

func (p probe) Work(ctx context.Context) (execute.Work, error) {
	work, err := p.Runner.Work(ctx)
	info := p.kernel.Info()
	work.ReachesGroup, work.Unreachable = p.ReachesGroup(info, work), p.CheckInterrupt(info)
	return work, err
}

func (p probe) CheckCopy(ctx context.Context, keep bool) error {
	return fork.Check(ctx, p.Inspector, keep)
}

func (p probe) RunInCopy(ctx context.Context, request fork.Request) (fork.Outcome, error) {
	return fork.Run(ctx, p.Inspector, request)
}

func (p probe) Interrupt(ctx context.Context, work execute.Work) (stopped bool, err error) {
	return p.Runner.Interrupt(ctx, p.kernel.Info(), work)
}
