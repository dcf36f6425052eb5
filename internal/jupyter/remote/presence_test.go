package remote

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/jupyter/server"
	"github.com/kerneltap/kerneltap/kernelproto"
)

var quickPace = pace{poll: 50 * time.Millisecond, maxBackoff: 200 * time.Millisecond, linger: 500 * time.Millisecond, replayWait: time.Hour, doubt: time.Hour}

// scene is a kernel with a browser tab, and a File that reaches it through a network that can be cut.
type scene struct {
	t        *testing.T
	server   *kerneltest.Server
	kernelID string
	tab      *kerneltest.Tab
	network  *kerneltest.Relay
	path     string
}

func newScene(t *testing.T, server *kerneltest.Server) *scene {
	s := &scene{t: t, server: server, tab: server.OpenKernel(), network: kerneltest.NewRelay(t, server.URL)}
	s.kernelID = s.tab.ID
	s.tab.MustRun("x = 1")
	s.path = s.writeFile(t.TempDir(), server.Token)
	return s
}

func (s *scene) writeFile(dir, token string) string {
	path, err := File{Access: Access{URL: s.network.URL, Token: Token(token)}, KernelID: s.kernelID}.Write(dir)
	if err != nil {
		s.t.Fatal(err)
	}
	return path
}

func (s *scene) served() (kernel server.Kernel) {
	s.server.API("GET", "/api/kernels/"+s.kernelID, nil, &kernel)
	return kernel
}

func (s *scene) awaitConnections(count int) {
	s.t.Helper()
	kerneltest.Eventually(s.t, "the count of connections", func() bool { return s.served().Connections == count })
}

// listener is one kerneltap process.
type listener struct {
	*Client
	t        *testing.T
	mu       sync.Mutex
	received strings.Builder
}

func (s *scene) attach(path string, pace pace) *listener {
	l := &listener{t: s.t}
	l.Client = attachRemote(path, kernelproto.Options{OnMessage: func(m *kernelproto.Message) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if m.Header.Type == "stream" {
			l.received.Write(m.Content)
		}
	}}, pace)
	s.t.Cleanup(l.Close)
	return l
}

func (l *listener) awaitOutput(text string) {
	l.t.Helper()
	kerneltest.Eventually(l.t, text, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return strings.Contains(l.received.String(), text)
	})
}

// call lists variables, as a tool would.
func (l *listener) call() error {
	ctx, cancel := context.WithTimeout(l.t.Context(), time.Minute)
	defer cancel()
	release, err := l.Hold(ctx)
	defer release()
	if err != nil {
		return err
	}
	inspector := inspect.New(l.Client.Client, inspect.Options{})
	defer inspector.Close()
	_, err = inspector.History(ctx)
	return err
}

func (l *listener) mustCall() {
	l.t.Helper()
	if err := l.call(); err != nil {
		l.t.Fatal(err)
	}
}

func (l *listener) mustFail(kind error, code fault.Code) {
	l.t.Helper()
	if err := l.call(); !errors.Is(err, kind) || fault.Of(err, "").Code != code {
		l.t.Fatalf("want %v with %s, got %v", kind, code, err)
	}
}

func TestPresence(t *testing.T) {
	kerneltest.RequireFull(t)
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		server := kerneltest.NewSandbox(t).StartServer(t, env)
		for name, check := range map[string]func(*testing.T, *scene){
			"two processes":    checkTwoProcessesLeaveTogether,
			"two machines":     checkTwoMachinesLeaveTogether,
			"browser drops":    checkWeReceiveWhatTheBrowserMisses,
			"we drop first":    checkTheBrowserGetsItsReplay,
			"call in mid-cell": checkABusyKernelStaysBusy,
			"failures":         checkFailuresSayWhy,
		} {
			t.Run(name, func(t *testing.T) { check(t, newScene(t, server)) })
		}
		t.Run("first websocket in mid-cell", func(t *testing.T) { checkAHeldBackHandshakeSaysBusy(t, server) })
	})
}

func checkTwoProcessesLeaveTogether(t *testing.T, s *scene) {
	first, second := s.attach(s.path, quickPace), s.attach(s.path, quickPace)
	s.awaitConnections(3)
	s.tab.Drop()
	s.awaitConnections(0)

	first.mustCall()
	s.awaitConnections(0)
	kerneltest.Eventually(t, "both slots to be free", func() bool { return first.presence.shared.slotsTaken() == 0 })
	for _, l := range []*listener{first, second} {
		if status := l.Status(); status.State != kernelproto.Attached || status.Restarts != 0 || l.Problem() != nil {
			t.Errorf("closed on purpose: %+v, %v", status, l.Problem())
		}
	}
	if opened := second.Status().Connection; opened != 1 {
		t.Errorf("the other process's call made this one open: %d connections", opened)
	}
}

func checkTwoMachinesLeaveTogether(t *testing.T, s *scene) {
	doubting := quickPace
	doubting.doubt = 300 * time.Millisecond
	first := s.attach(s.path, doubting)
	kerneltest.Eventually(t, "a return to the browser after stepping out", func() bool { return first.Status().Connection == 2 })
	s.attach(s.writeFile(t.TempDir(), s.server.Token), quickPace)
	s.awaitConnections(3)
	first.mustCall() // by now it has counted the other
	s.tab.Drop()
	s.awaitConnections(0)
}

func checkWeReceiveWhatTheBrowserMisses(t *testing.T, s *scene) {
	l := s.attach(s.path, quickPace)
	l.mustCall()
	cell := s.tab.Hold("", "print('missed')")
	s.tab.Drop()
	s.awaitConnections(1)
	time.Sleep(2 * quickPace.linger) // nothing is to happen
	cell.Release()
	l.awaitOutput("missed")
	s.awaitConnections(0)
	if opened := l.Status().Connection; opened != 1 {
		t.Errorf("opened %d times", opened)
	}
}

func checkTheBrowserGetsItsReplay(t *testing.T, s *scene) {
	l := s.attach(s.path, quickPace)
	l.mustCall()
	cell := s.tab.Hold("", "print('replayed')")
	s.network.Cut()
	s.awaitConnections(1)
	s.tab.Drop()
	s.awaitConnections(0)
	l.mustFail(server.ErrUnreachable, fault.Timeout)
	s.network.Mend()
	l.mustFail(errReplayPending, fault.KernelBusy)

	cell.Release()
	kerneltest.Eventually(t, "the cell to end", func() bool { return s.served().ExecutionState == "idle" })
	s.attach(s.path, quickPace).mustFail(errReplayPending, fault.KernelBusy)
	s.tab.Return()
	cell.WaitOutput("replayed")
	l.mustCall()
	if status := l.Status(); status.Restarts != 0 {
		t.Errorf("a reconnect was taken for a restart: %+v", status)
	}
}

func checkABusyKernelStaysBusy(t *testing.T, s *scene) {
	cell := s.tab.Hold("", "")
	defer cell.Release()
	command := s.attach(s.path, quickPace)
	command.mustCall()
	command.Close()
	s.tab.Drop()
	s.awaitConnections(0)
	s.attach(s.path, quickPace).mustFail(errReplayPending, fault.KernelBusy)

	// The browser is not waited for without end.
	if err := os.Chtimes(shared(presenceDir(s.path)).note(), time.Time{}, time.Now().Add(-quickPace.replayWait)); err != nil {
		t.Fatal(err)
	}
	command = s.attach(s.path, quickPace)
	command.mustCall()
	command.Close()
	s.awaitConnections(0)
	if state := s.served().ExecutionState; state != "busy" {
		t.Errorf("the server takes the kernel for %s, and would cull it", state)
	}
}

func checkFailuresSayWhy(t *testing.T, s *scene) {
	l := s.attach(s.path, quickPace)
	l.mustCall()
	s.writeFile(filepath.Dir(s.path), "expired")
	l.mustFail(server.ErrDenied, fault.Denied)
	s.awaitConnections(1)
	s.writeFile(filepath.Dir(s.path), s.server.Token)
	l.mustCall()

	// A command that ends before the browser leaves an idle kernel leaves nothing to replay.
	l.Close()
	s.tab.Drop()
	s.awaitConnections(0)
	l = s.attach(s.path, quickPace)
	l.mustCall()

	s.server.API("DELETE", "/api/kernels/"+s.kernelID, nil, nil)
	l.mustFail(ErrGone, fault.KernelDead)
	kerneltest.Eventually(t, "the kernel to count as dead", func() bool { return l.Status().State == kernelproto.Dead })
	l.mustFail(ErrGone, fault.KernelDead)
}

func checkAHeldBackHandshakeSaysBusy(t *testing.T, server *kerneltest.Server) {
	kernel := server.StartSession("never-in-a-browser.ipynb")
	s := &scene{t: t, server: server, kernelID: kernel.ID, network: kerneltest.NewRelay(t, server.URL)}
	cell := kernel.Hold("", "")
	kerneltest.Eventually(t, "the server to see the cell", func() bool { return s.served().ExecutionState == "busy" })
	l := s.attach(s.writeFile(t.TempDir(), server.Token), quickPace)

	ctx, giveUp := context.WithCancel(t.Context())
	failed := make(chan error, 1)
	go func() {
		release, err := l.Hold(ctx)
		release()
		failed <- err
	}()
	kerneltest.Eventually(t, "the handshake", func() bool { return l.presence.shared.slotsTaken() == 1 })
	giveUp()
	if err := <-failed; !errors.Is(err, errOpenWaits) {
		t.Errorf("got %v", err)
	}
	cell.Release()
	l.mustCall()
	s.awaitConnections(0)
}
