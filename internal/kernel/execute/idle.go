package execute

import (
	"context"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// settle is how long the kernel must have been idle. In Run All, the next cell starts sooner.
	settle = 100 * time.Millisecond
	// busyTimeout is how long IOPub is trusted to say that a cell has ended, as an idle can be lost.
	busyTimeout = time.Second
)

// waitIdle returns once no cell is running and IOPub is known to reach us.
func (r *Runner) waitIdle(ctx context.Context) error {
	for ctx.Err() == nil {
		switch status := r.client.Status(); {
		case gone(status):
			return kernelproto.ErrDisconnected
		case status.State == kernelproto.Idle:
			early := settle - r.watch.sincePersonEnded()
			if early <= 0 {
				return nil
			}
			pause.For(ctx, early)
			continue
		case status.State == kernelproto.Busy:
			if r.leaves(ctx, kernelproto.Busy, busyTimeout) || r.ownRunActive() {
				continue
			}
		}
		if err := r.ping(ctx); err != nil {
			return err
		}
		r.leaves(ctx, kernelproto.Attached, settle)
	}
	return ctx.Err()
}

// leaves reports whether the kernel is out of a state within some time.
func (r *Runner) leaves(ctx context.Context, state kernelproto.State, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	return r.client.Wait(ctx, func(status kernelproto.Status) bool { return status.State != state }) == nil
}

func (r *Runner) ownRunActive() bool {
	latest := r.latest.Load()
	return latest != nil && !latest.answered()
}

// ping sends an empty request, which is answered after all that is queued and causes an idle on IOPub.
func (r *Runner) ping(ctx context.Context) error {
	sent, err := r.send(ctx, emptyRequest)
	if err != nil {
		return err
	}
	select {
	case <-sent.done:
		if sent.lost {
			return kernelproto.ErrDisconnected
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
