package replay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/wire"
	"github.com/kerneltap/kerneltap/internal/kernel/outputs"
	"github.com/kerneltap/kerneltap/kernelproto"
)

const (
	// idleTimeout is how long a request that has its reply may be silent on IOPub, before its idle counts as lost.
	idleTimeout = 4 * time.Second
	// maxAborts bounds the repeats of a request that did not run: IRkernel aborts what arrives just after an error.
	maxAborts = 5

	noInput = "The cell asks for input, which a replay cannot give."
)

var (
	errDied    = errors.New("the kernel died")
	errTimeout = errors.New("the cell timed out")
)

// session runs cells in one kernel, one at a time.
type session struct {
	kernel     Kernel
	outputs    *outputs.Collector
	wake       chan struct{} // an idle has come
	unfinished bool          // the last cell did not end

	mu       sync.Mutex
	request  string // the latest that the kernel began
	idle     bool   // it has ended that one
	messages int    // on IOPub, for that one
	gap      bool   // output may have been lost since the last cell ended
}

// execution is how one cell ended.
type execution struct {
	request string
	gap     bool

	Status     string   `json:"status"`
	ErrorName  string   `json:"ename"`
	ErrorValue string   `json:"evalue"`
	Traceback  []string `json:"traceback"`
}

func startSession(ctx context.Context, launcher Launcher, limits outputs.Limits) (s *session, err error) {
	s = &session{outputs: outputs.New(limits), wake: make(chan struct{}, 1)}
	s.kernel, err = launcher.Start(ctx, kernelproto.Options{
		OnMessage: s.receive, OnGap: s.noteGap, OnTooLarge: s.noteTooLarge, MaxMessageBytes: limits.Cell,
	})
	return s, err
}

func (s *session) receive(m *kernelproto.Message) {
	s.outputs.Add(m)
	if m.Parent.Type != "execute_request" {
		return
	}
	var status struct {
		State string `json:"execution_state"`
	}
	if m.Header.Type == "status" {
		_ = m.Decode(&status) // an unreadable one is as good as lost
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if status.State != "" {
		s.request, s.idle = m.Parent.ID, status.State == "idle"
	}
	if m.Parent.ID == s.request {
		s.messages++
	}
	if status.State == "idle" {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

func (s *session) noteGap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gap = true
}

func (s *session) noteTooLarge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outputs.Lose(s.request)
}

// refuseInputInR makes readline() and getPass() raise. IRkernel would wait for an answer, whatever allow_stdin says.
func (s *session) refuseInputInR(ctx context.Context) {
	const code = `if (exists("handle_stdin", environment(base::readline), inherits = FALSE))
  assign("handle_stdin", function() stop("` + noInput + `", call. = FALSE), environment(base::readline))`
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	// If it fails, such a cell times out.
	_, _ = s.kernel.Client().Request(ctx, kernelproto.Shell, "execute_request", wire.ExecuteRequest{Code: wire.SilentMark + code, Silent: true})
}

// run runs one cell to its end. It fails with errDied, errTimeout, or the cause of ctx.
func (s *session) run(ctx context.Context, code string, timeout time.Duration) (e execution, err error) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	for range maxAborts {
		if e, err = s.execute(ctx, code); err != nil || e.Status != "aborted" && e.Status != "abort" || s.outputs.Cell(e.request).Count > 0 {
			break
		}
	}
	switch s.unfinished = err != nil; {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.Is(err, kernelproto.ErrDisconnected):
		err = errDied
	}
	return e, err
}

func (s *session) execute(ctx context.Context, code string) (e execution, err error) {
	call, err := s.kernel.Client().Send(ctx, kernelproto.Shell, "execute_request", wire.ExecuteRequest{Code: code, StoreHistory: true})
	if err != nil {
		return e, err
	}
	e.request = call.ID
	reply, err := call.Reply(ctx)
	if err != nil {
		return e, err
	}
	_ = reply.Decode(&e) // a kernel may send an error's parts in other shapes; an empty Status counts as a failure
	e.gap, err = s.waitIdle(ctx, call.ID)
	return e, err
}

// waitIdle waits for the rest of a request's output, and reports whether some may be missing.
func (s *session) waitIdle(ctx context.Context, request string) (gap bool, err error) {
	silence := time.NewTicker(idleTimeout)
	defer silence.Stop()
	for seen, expired := -1, false; ; {
		s.mu.Lock()
		ended, messages := s.request == request && s.idle, s.messages
		lost := expired && messages == seen
		if gap = s.gap || lost; ended || lost {
			s.gap = false
			s.mu.Unlock()
			return gap, nil
		}
		s.mu.Unlock()
		seen = messages
		select {
		case <-s.wake:
			expired = false
		case <-silence.C:
			expired = true
		case <-ctx.Done():
			return gap, ctx.Err()
		}
	}
}

// close lets the Client take in the idle that it has just passed on, or the kernel would be killed as a busy one.
func (s *session) close() {
	if !s.unfinished {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = s.kernel.Client().Wait(ctx, func(status kernelproto.Status) bool { return status.State == kernelproto.Idle })
	}
	s.kernel.Close()
}

// watch returns a context that ends with errDied when the kernel's process does.
func (s *session) watch(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-s.kernel.Died():
			cancel(errDied)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
