package kernel

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const readyPoll = 50 * time.Millisecond

// restarter is a Backend that can reach the kernel's owner.
type restarter interface {
	restart(context.Context) error
}

// RestartByServer returns what has a remote kernel's server restart it, or nil for another kernel.
func (k *Kernel) RestartByServer() func(context.Context) error {
	if owner, can := k.backend.(restarter); can {
		return owner.restart
	}
	return nil
}

// AwaitReady waits until a kernel that is starting answers, and has restarted at least this often.
// It makes the kernel speak, since a restart shows only then, and would else seem to cut off the next run.
func (k *Kernel) AwaitReady(ctx context.Context, restarts int) error {
	for {
		work, err := k.Work(ctx)
		if status := k.Status(); err == nil && status.Restarts >= restarts && (!work.Running || status.State == kernelproto.Busy) {
			return nil
		}
		if !pause.For(ctx, readyPoll) {
			return ctx.Err()
		}
	}
}

// Listener receives a kernel's IOPub messages before its History does. It must not block.
type Listener interface {
	Add(*kernelproto.Message)
	// Lose stands for messages that were skipped or lost.
	Lose()
}

// SetListener replaces the kernel's one Listener.
func (k *Kernel) SetListener(l Listener) { k.listener.Store(&l) }

// losing tells the Listener before next.
func (k *Kernel) losing(next func()) func() {
	return func() {
		if l := k.listener.Load(); l != nil {
			(*l).Lose()
		}
		next()
	}
}
