// Package launch starts kernels from kernelspecs as jupyter_client does, and ends them.
// A kernel and its children end with this process, even if that is killed.
package launch

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	defaultStartTimeout = 60 * time.Second
	// stepTimeout is how long a kernel has to end after it is asked, and again after SIGTERM.
	stepTimeout = 2500 * time.Millisecond
)

// Options configures Start.
type Options struct {
	Dir      string   // the kernel's working directory
	Notebook string   // the absolute path of its notebook, if it has one
	Env      []string // NAME=VALUE, added to this process's environment
	// Private keeps the kernel out of every list and recording.
	Private bool
	// Timeout bounds each start; by default a minute.
	Timeout time.Duration
	// Client configures Kernel.Client.
	Client kernelproto.Options
}

// Kernel is a kernel that this process started. It is safe for concurrent use.
type Kernel struct {
	Spec           Spec
	ConnectionFile string
	// Client is subscribed to IOPub, lasts through restarts, and is closed by Shutdown.
	Client *kernelproto.Client
	// Info is the kernel_info_reply of the first start.
	Info *kernelproto.Message

	options    Options
	guard      *guard
	firstPort  int
	portLock   net.Listener
	connection []byte
	process    atomic.Pointer[process]

	life   sync.Mutex // held through a restart or shutdown
	closed bool
}

// Start starts a kernel and returns once it answers. ctx bounds only the start.
// The caller must call Shutdown, also after the kernel has died.
func Start(ctx context.Context, spec Spec, options Options) (k *Kernel, err error) {
	if len(spec.Argv) == 0 {
		return nil, fault.New(fault.InvalidInput, "The kernelspec %q has no command.", spec.Name)
	}
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return nil, err
	}
	options.Timeout = cmp.Or(options.Timeout, defaultStartTimeout)
	// Another program can still take a port before the kernel binds it.
	for attempt := 1; ; attempt++ {
		k = &Kernel{Spec: spec, options: options}
		if err = k.prepare(); err != nil {
			err = fault.New(fault.StoreError, "Cannot prepare a connection for the kernel: %v.", err)
		} else if k.Info, err = k.run(ctx); err == nil {
			return k, nil
		}
		k.cleanUp()
		if attempt == 3 || !strings.Contains(err.Error(), "Address already in use") {
			return nil, err
		}
	}
}

func (k *Kernel) prepare() (err error) {
	if k.ConnectionFile, err = newConnectionPath(k.options.Private); err != nil {
		return err
	}
	guard, err := startGuard(k.ConnectionFile)
	if err != nil {
		return err
	}
	k.guard = guard
	if k.firstPort, k.portLock, err = reservePorts(); err != nil {
		return err
	}
	k.connection, err = connectionJSON(k.Spec, k.options.Notebook, k.firstPort)
	return err
}

// run starts a process, and leaves none if it fails.
func (k *Kernel) run(ctx context.Context) (*kernelproto.Message, error) {
	if err := os.WriteFile(k.ConnectionFile, k.connection, 0o600); err != nil {
		return nil, fault.New(fault.StoreError, "Cannot write the kernel's connection file: %v. Set JUPYTER_RUNTIME_DIR to a folder of yours.", err)
	}
	p, err := k.spawn()
	if err != nil {
		return nil, k.startFailure(fault.KernelDead, err.Error(), "")
	}
	k.process.Store(p)
	info, err := k.waitReady(ctx, p)
	if err == nil {
		return info, nil
	}
	state := p.state()
	if state == nil {
		p.group.kill()
		p.endsWithin(context.WithoutCancel(ctx), stepTimeout)
	}
	switch {
	case state != nil:
		return nil, k.startFailure(fault.KernelDead, state.String(), p.stderr())
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, k.startFailure(fault.Timeout, "no answer in "+k.options.Timeout.String(), p.stderr())
	}
	return nil, k.startFailure(fault.Unsupported, err.Error(), p.stderr())
}

// PID is that of the kernel's present process.
func (k *Kernel) PID() int { return k.process.Load().command.Process.Pid }

// Exited is closed once the present process has ended.
func (k *Kernel) Exited() <-chan struct{} { return k.process.Load().exited }

// ExitState says how the present process ended. It is nil while that runs.
func (k *Kernel) ExitState() *os.ProcessState { return k.process.Load().state() }

// Stderr returns the end of what the present process wrote to its stderr and stdout. It is not redacted.
func (k *Kernel) Stderr() string { return k.process.Load().stderr() }

// Interrupt interrupts the running cell in the way that the kernelspec asks for, and does not wait for its end.
func (k *Kernel) Interrupt(ctx context.Context) error {
	p := k.process.Load()
	switch reason := kinds.Of(k.Spec.Kind()).NoInterrupt; {
	case p.state() != nil:
		return fault.New(fault.KernelDead, "The kernel has ended (%s).", p.state())
	case reason != "":
		return fault.New(fault.Unsupported, "%s", reason)
	case !k.Spec.ByMessage:
		return p.group.interrupt()
	}
	call, err := k.Client.Send(ctx, kernelproto.Control, "interrupt_request", nil)
	if err == nil {
		call.Forget()
	}
	return err
}

// Restart ends the process as Shutdown does, and starts another on the same connection file.
func (k *Kernel) Restart(ctx context.Context) error {
	k.life.Lock()
	defer k.life.Unlock()
	if k.closed {
		return fault.New(fault.KernelDead, "The kernel was shut down.")
	}
	k.stop(ctx, true)
	_, err := k.run(ctx)
	return err
}

// Shutdown asks the kernel to end, then terminates it, then kills it, and removes its children and its file.
// Once ctx has ended it kills at once. It may be called again.
func (k *Kernel) Shutdown(ctx context.Context) {
	k.life.Lock()
	defer k.life.Unlock()
	if !k.closed {
		k.closed = true
		k.stop(ctx, false)
		k.cleanUp()
	}
}

func (k *Kernel) stop(ctx context.Context, restart bool) {
	p := k.process.Load()
	if p.state() != nil {
		return
	}
	asking, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	k.askToEnd(asking, wire.ShutdownRequest{Restart: restart})
	if p.endsWithin(asking, stepTimeout) {
		return
	}
	if p.group.terminate(); !p.endsWithin(ctx, stepTimeout) {
		p.group.kill()
		p.endsWithin(context.WithoutCancel(ctx), stepTimeout)
	}
}

func (k *Kernel) askToEnd(ctx context.Context, request wire.ShutdownRequest) {
	if k.Client.Status().State == kernelproto.Busy {
		_ = k.Interrupt(ctx) // the next steps do not depend on it
	} else if kinds.Of(k.Spec.Kind()).ShellShutdown {
		// The protocol has deprecated this channel for it, so control follows unless there is a reply.
		briefly, cancel := context.WithTimeout(ctx, stepTimeout/10)
		defer cancel()
		if _, err := k.Client.Request(briefly, kernelproto.Shell, "shutdown_request", request); err == nil {
			return
		}
	}
	if call, err := k.Client.Send(ctx, kernelproto.Control, "shutdown_request", request); err == nil {
		call.Forget()
	}
}

func (k *Kernel) cleanUp() {
	if k.Client != nil {
		k.Client.Close()
	}
	_ = os.Remove(k.ConnectionFile)
	if k.portLock != nil {
		_ = k.portLock.Close()
	}
	if k.guard != nil {
		k.guard.close()
	}
}
