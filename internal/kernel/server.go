package kernel

import (
	"context"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/vscode"
	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	pollInterval    = 3 * time.Second
	maxPollInterval = 30 * time.Second // while the server fails
	pollTimeout     = 10 * time.Second
)

// server is the Backend of a kernel behind a Jupyter Server, whose API it polls in the background.
type server struct {
	*client

	socket  *remote.Client
	source  *remote.Source
	stop    context.CancelFunc
	polling sync.WaitGroup
	polled  chan struct{} // closed after the first poll

	reportMu sync.Mutex
	report   remote.Report
}

func dialServer(k *Kernel, events kernelproto.Options) Backend {
	ctx, stop := context.WithCancel(context.Background())
	s := &server{source: remote.NewSource(k.info.ConnectionFile), stop: stop, polled: make(chan struct{})}
	s.client = newClient(k, events, func(events kernelproto.Options) *kernelproto.Client {
		s.socket = remote.Attach(k.info.ConnectionFile, events)
		return s.socket.Client
	})
	s.interrupt = s.interruptByAPI
	s.polling.Go(func() { s.keepPolling(ctx) })
	return s
}

func (s *server) keepPolling(ctx context.Context) {
	s.poll(ctx)
	close(s.polled)
	for wait := pollInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if wait = min(2*wait, maxPollInterval); s.poll(ctx).Problem == nil {
			wait = pollInterval
		}
	}
}

func (s *server) poll(ctx context.Context) remote.Report {
	limited, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	report := s.source.Look(limited)
	if ctx.Err() == nil { // do not cache a failure caused by the caller's cancellation
		s.reportMu.Lock()
		defer s.reportMu.Unlock()
		s.report = report
	}
	return report
}

func (s *server) Report() Report {
	socketProblem := s.socket.Problem()
	s.reportMu.Lock()
	defer s.reportMu.Unlock()
	return Report{ViaServer: true, Notebook: s.report.Notebook, State: s.report.State, Problem: s.report.Problem, SocketProblem: socketProblem}
}

// Refresh does not wait for a server that is known to fail.
func (s *server) Refresh(ctx context.Context) {
	if s.Report().Problem == nil {
		s.poll(ctx)
	}
}

func (s *server) Hold(ctx context.Context) (release func(), err error) {
	release, err = s.socket.Hold(ctx)
	select {
	case <-s.polled:
	case <-ctx.Done():
	}
	if (err == nil) != (s.Report().Problem == nil) {
		s.poll(ctx) // so that the reply's state agrees with its text
	}
	return release, err
}

func (s *server) SavedNotebook(ctx context.Context, maxBytes int64) ([]byte, time.Time, error) {
	report := s.poll(ctx)
	if report.Problem != nil {
		return nil, time.Time{}, report.Problem
	}
	if report.Notebook == "" {
		return nil, time.Time{}, fault.New(fault.Unsupported, "This kernel's server names no notebook for it: it is a console's, or the server is a gateway, which holds no files. For a gateway, connect through the Jupyter Server in front of it.")
	}
	if name, found := vscode.SessionName(report.Notebook); found {
		return nil, time.Time{}, fault.New(fault.Unsupported, "VS Code keeps %s on its own machine, so this kernel's server does not have the file. It can still be read and audited by its path.", name)
	}
	_, api, err := s.source.Load()
	if err != nil {
		return nil, time.Time{}, err
	}
	return api.Notebook(ctx, report.Notebook, maxBytes)
}

func (s *server) lastModified(ctx context.Context, notebook string) (time.Time, error) {
	_, api, err := s.source.Load()
	if err != nil {
		return time.Time{}, err
	}
	return api.LastModified(ctx, notebook)
}

func (s *server) interruptByAPI(ctx context.Context) error {
	file, api, err := s.source.Load()
	if err != nil {
		return err
	}
	return api.Interrupt(ctx, file.KernelID)
}

func (s *server) restart(ctx context.Context) error {
	file, api, err := s.source.Load()
	if err != nil {
		return err
	}
	return api.Restart(ctx, file.KernelID)
}

func (s *server) Close() {
	s.closeProbes()
	s.socket.Close()
	s.stop()
	s.polling.Wait()
	s.source.Close()
}
