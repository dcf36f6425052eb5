package recorder

import (
	"context"
	"errors"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	openTimeout = 5 * time.Second
	// abandonAfter ends the polling of a server that stays stopped, or keeps refusing the token.
	abandonAfter = 24 * time.Hour
)

// watchServer is watchKernel for a remote kernel, whose websocket is normally closed.
func (r *recording) watchServer(ctx context.Context, client *kernelproto.Client) error {
	source := remote.NewSource(r.entry.ConnectionFile)
	defer source.Close()
	report := source.Look(ctx)
	if report.Connections > 0 { // then ours is about to open
		_ = waitAtMost(ctx, openTimeout, client, func(s kernelproto.Status) bool { return s.Connection > 0 })
	}
	r.setListening(true)
	for answered := time.Now(); ; report = source.Look(ctx) {
		if report.Problem == nil {
			answered = time.Now()
		}
		if errors.Is(report.Problem, remote.ErrGone) || time.Since(answered) > abandonAfter {
			return errOver
		}
		if !pause.For(ctx, recheck) {
			return ctx.Err()
		}
	}
}
