package kernel

import (
	"context"

	"github.com/kerneltap/kerneltap/kernelproto"
)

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

// Answers reports whether a kernel that is starting is ready. It makes the kernel speak,
// since a restart shows only then, and would else seem to cut off the next run.
func (k *Kernel) Answers(ctx context.Context) bool {
	work, err := k.Work(ctx)
	return err == nil && (!work.Running || k.Status().State == kernelproto.Busy)
}

// Listener receives a kernel's IOPub messages before its History does. It must not block.
type Listener interface {
	Add(*kernelproto.Message)
	// Lose stands for messages that were skipped or lost.
	Lose()
}

// SetListener replaces the kernel's one Listener.
func (k *Kernel) SetListener(l Listener) { k.listener.Store(&l) }

// DropListener removes a Listener, unless another has replaced it.
func (k *Kernel) DropListener(l Listener) {
	if set := k.listener.Load(); set != nil && *set == l {
		k.listener.CompareAndSwap(set, nil)
	}
}

// losing tells the Listener before next.
func (k *Kernel) losing(next func()) func() {
	return func() {
		if l := k.listener.Load(); l != nil {
			(*l).Lose()
		}
		next()
	}
}
