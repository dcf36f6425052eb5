package targets

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	lookInterval = 3 * time.Second
	slowestLook  = 30 * time.Second // while the server fails
	lookTimeout  = 10 * time.Second
	// Connecting takes a few milliseconds, unless the kernel is still starting or is stopped.
	connectWait = 500 * time.Millisecond
)

// served follows what a server says of a remote target, in the background.
type served struct {
	source *remote.Source
	stop   context.CancelFunc
	done   chan struct{}
	looked chan struct{} // closed after the first look

	mu     sync.Mutex
	report remote.Report
}

func follow(file string) *served {
	ctx, stop := context.WithCancel(context.Background())
	s := &served{source: remote.NewSource(file), stop: stop, done: make(chan struct{}), looked: make(chan struct{})}
	go func() {
		defer close(s.done)
		s.look(ctx)
		close(s.looked)
		for wait := lookInterval; ; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait):
			}
			if wait = min(2*wait, slowestLook); s.look(ctx).Problem == nil {
				wait = lookInterval
			}
		}
	}()
	return s
}

func (s *served) look(ctx context.Context) remote.Report {
	limited, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	report := s.source.Look(limited)
	if ctx.Err() == nil { // a caller's haste says nothing of the server
		s.mu.Lock()
		defer s.mu.Unlock()
		s.report = report
	}
	return report
}

// last returns the zero Report for a local kernel.
func (s *served) last() remote.Report {
	if s == nil {
		return remote.Report{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.report
}

func (s *served) close() {
	if s != nil {
		s.stop()
		<-s.done
		s.source.Close()
	}
}

// IsRemote reports whether the kernel is reached through a server's websocket.
func (t *Target) IsRemote() bool {
	return t.served != nil
}

// Server returns the base URL of a remote kernel's server, or "".
func (t *Target) Server() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.server
}

// Problem says why a remote kernel's server cannot be used now, if that is so.
func (t *Target) Problem() error {
	if err := t.link.Problem(); err != nil {
		return err
	}
	return t.served.last().Problem
}

// Hold keeps a remote kernel's websocket open until release is called, which it must be even after an error.
func (t *Target) Hold(ctx context.Context) (release func(), err error) {
	release, err = t.link.Hold(ctx)
	if t.served == nil {
		return release, err
	}
	select {
	case <-t.served.looked:
	case <-ctx.Done():
	}
	if (err == nil) != (t.served.last().Problem == nil) {
		t.served.look(ctx) // so that the reply's state agrees with its text
	}
	return release, err
}

// Settle lets new local targets connect, so that a reply gives their state and nothing shown after it is missed.
func (s *Set) Settle(ctx context.Context) {
	for _, target := range filter(s.Current(), func(t *Target) bool { return !t.IsRemote() }) {
		wait, cancel := context.WithDeadline(ctx, target.Attached.Add(connectWait))
		_ = target.Client.Wait(wait, func(status kernelproto.Status) bool { return status.Connection > 0 })
		cancel()
	}
}

// lookAgain catches a rename that came after the last look.
func (s *Set) lookAgain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, serverWait)
	defer cancel()
	var asking sync.WaitGroup
	for _, target := range s.Current() {
		if target.IsRemote() && target.served.last().Problem == nil {
			asking.Go(func() { target.served.look(ctx) })
		}
	}
	asking.Wait()
}

// RemoteNotebook returns the JSON of a remote kernel's notebook, and when it was saved.
func (t *Target) RemoteNotebook(ctx context.Context, maxBytes int64) ([]byte, time.Time, error) {
	report := t.served.look(ctx)
	if report.Problem != nil {
		return nil, time.Time{}, report.Problem
	}
	if report.Notebook == "" {
		return nil, time.Time{}, fault.New(fault.Unsupported, "This kernel's server names no notebook for it: it is a console's, or the server is a gateway, which holds no files. For a gateway, connect through the Jupyter Server in front of it.")
	}
	_, server, err := t.served.source.Load()
	if err != nil {
		return nil, time.Time{}, err
	}
	return server.Notebook(ctx, report.Notebook, maxBytes)
}

func (s *served) interrupt(ctx context.Context) error {
	file, server, err := s.source.Load()
	if err != nil {
		return err
	}
	return server.Interrupt(ctx, file.KernelID)
}

// troubledState is for a kernel whose websocket says nothing.
func troubledState(problem error) kernelproto.State {
	if errors.Is(problem, remote.ErrGone) {
		return kernelproto.Dead
	}
	return Unreachable
}
