package recorder

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/base/pause"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// rewriteGrace covers Jupyter's way of rewriting a connection file, which removes it first.
	rewriteGrace = 300 * time.Millisecond
	// unwatchedRecheck serves a system that is out of watches. A user's disconnect waits for it.
	unwatchedRecheck = 250 * time.Millisecond
)

// deathGrace is how long a kernel with no known process may stay out of reach. Tests shorten it.
var deathGrace = 30 * time.Second

// recheck serves where changes are not notified, as on network file systems. Tests lengthen it.
var recheck = 10 * time.Second

// newWatcher is replaced by tests that stand for a system out of watches.
var newWatcher = fsnotify.NewWatcher

func (r *recording) wanted() bool {
	return r.entry.Choice() == choices.Connected && !exists(pathOf(r.entry, stopName)) && r.claim.isValid()
}

// watchFiles returns errOver once the kernel is disconnected or its connection file is gone.
func (r *recording) watchFiles(ctx context.Context) error {
	entry := r.entry
	var events <-chan fsnotify.Event
	var failures <-chan error
	interval := unwatchedRecheck
	watcher, err := newWatcher()
	if err == nil {
		defer watcher.Close()
		events, failures = watcher.Events, watcher.Errors
		if watcher.Add(entry.Dir) == nil {
			interval = recheck
		}
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		if watcher != nil {
			_ = watcher.Add(entry.ConnectionFile) // it may be a new file by now
		}
		if !r.wanted() {
			return errOver
		}
		if !exists(entry.ConnectionFile) {
			if !pause.For(ctx, rewriteGrace) {
				return ctx.Err()
			}
			if !exists(entry.ConnectionFile) {
				return errOver
			}
			continue
		}
		for ours := true; ours; {
			ours = false
			select {
			case <-ctx.Done():
				return ctx.Err()
			case event := <-events:
				ours = strings.HasPrefix(filepath.Base(event.Name), journalName) && event.Name != entry.ConnectionFile
			case <-failures:
			case <-ticker.C:
			}
		}
	}
}

// watchKernel reports whether we are listening, and returns errOver once the kernel has stayed dead.
func (r *recording) watchKernel(ctx context.Context, client *kernelproto.Client) error {
	for connection := 0; ; {
		err := waitAtMost(ctx, deathGrace, client, func(s kernelproto.Status) bool { return s.Connection > connection })
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.DeadlineExceeded) && isAlive(ctx, kernelPID(r.entry)):
			continue // slow to start
		case err != nil:
			return errOver
		}
		connection = client.Status().Connection
		_ = waitAtMost(ctx, subscribeGrace, client, func(s kernelproto.Status) bool { return s.Subscribed })
		r.setListening(true)
		_ = client.Wait(ctx, func(s kernelproto.Status) bool {
			return s.Connection > connection || s.State == kernelproto.Restarting || s.State == kernelproto.Dead
		})
		r.setListening(false)
	}
}

func waitAtMost(ctx context.Context, limit time.Duration, client *kernelproto.Client, ready func(kernelproto.Status) bool) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return client.Wait(ctx, ready)
}

func isAlive(ctx context.Context, pid int) bool {
	if pid <= 0 {
		return false
	}
	p, err := process.NewProcessWithContext(ctx, int32(pid))
	if err != nil {
		return false
	}
	states, _ := p.StatusWithContext(ctx)
	return len(states) == 0 || states[0] != process.Zombie
}
