package kernel

import (
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kerneltap/kerneltap/capture"
	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/limits"
	"github.com/kerneltap/kerneltap/internal/kernel/execute"
	"github.com/kerneltap/kerneltap/internal/kernel/statecheck"
	"github.com/kerneltap/kerneltap/kernelproto"
)

// client is the Client that speaks the Jupyter protocol.
type client struct {
	*kernelproto.Client

	kernel *Kernel
	watch  *execute.Watch
	// interrupt, if set, replaces a signal or an interrupt_request.
	interrupt func(context.Context) error

	mu     sync.Mutex
	mode   inspect.Mode
	probes map[inspect.Mode]probe // one that is out of use stays open, so that its calls can finish
	closed bool
}

// probe makes the requests of one probe mode.
type probe struct {
	inspector *inspect.Inspector
	runner    *execute.Runner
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

func (c *client) SetProbe(mode inspect.Mode) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mode = mode
}

func (c *client) probe() probe {
	kind := inspect.Kind(c.kernel.Info().Kind)
	c.mu.Lock()
	defer c.mu.Unlock()
	p, made := c.probes[c.mode]
	if made {
		return p
	}
	options := inspect.Options{Mode: c.mode, Kind: kind, Hints: c.hints}
	p.inspector = inspect.New(c.Client, options)
	p.runner = execute.NewRunner(c.Client, c.watch, c.kernel.History, p.inspector, options)
	p.runner.Withdrawn, p.runner.InterruptByServer = c.kernel.disconnectedSinceAttach, c.interrupt
	if c.probes[c.mode] = p; c.closed {
		p.close()
	}
	return p
}

func (c *client) hints() inspect.Hints {
	info := c.kernel.Info()
	return inspect.Hints{SpecName: info.SpecName, Language: info.Language, Busy: info.ServerState == string(kernelproto.Busy)}
}

func (p probe) close() {
	p.runner.Close()
	p.inspector.Close()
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

func (c *client) Variables(ctx context.Context, request inspect.ListRequest) (inspect.Listing, error) {
	return c.probe().inspector.Variables(ctx, request)
}

func (c *client) Value(ctx context.Context, request inspect.ValueRequest) (inspect.Value, error) {
	return c.probe().inspector.Value(ctx, request)
}

func (c *client) Stack(ctx context.Context, request inspect.StackRequest) (inspect.Stack, error) {
	return c.probe().inspector.Stack(ctx, request)
}

func (c *client) Environment(ctx context.Context, request inspect.EnvironmentRequest) (inspect.Environment, error) {
	return c.probe().inspector.Environment(ctx, request)
}

func (c *client) History(ctx context.Context) (inspect.History, error) {
	return c.probe().inspector.History(ctx)
}

func (c *client) Ledger(ctx context.Context) (statecheck.Kernel, inspect.Answer, error) {
	k := c.kernel
	return statecheck.Read(ctx, c.probe().inspector, k.History.Runs, k.Attached, k.Info().Started)
}

func (c *client) Draw(ctx context.Context, name string) (capture.Image, error) {
	var drawing struct {
		Bundle jsontext.Value `json:"bundle"`
	}
	if err := c.probe().inspector.Call(ctx, inspect.OpDraw, map[string]string{"name": name}, &drawing); err != nil {
		return capture.Image{}, err
	}
	// A History of its own reads the bundle just as it would read a display.
	history := capture.New()
	history.Add(&kernelproto.Message{
		Header:  kernelproto.Header{Type: "display_data", ID: name},
		Content: []byte(`{"data":` + string(drawing.Bundle) + `}`),
	})
	images := history.Images()
	if len(images) == 0 {
		return capture.Image{}, fault.New(fault.TooLarge, "The drawing is over %d MiB. Plot less data.", limits.OneImageBytes>>20)
	}
	return images[0], nil
}

func (c *client) Run(ctx context.Context, code string, wait time.Duration, started func()) (execute.Outcome, error) {
	return c.probe().runner.Run(ctx, code, wait, started)
}

func (c *client) Work(ctx context.Context) (execute.Work, error) {
	return c.probe().runner.Work(ctx)
}

func (c *client) Interrupt(ctx context.Context, work execute.Work) (stopped bool, err error) {
	return c.probe().runner.Interrupt(ctx, c.kernel.Info(), work)
}
