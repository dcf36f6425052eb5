package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func observeWebsocket(t *testing.T, to Websocket, limits wsLimits) *observer {
	o := &observer{t: t}
	to.HTTPClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	o.Client = attachWebsocket(to, Options{
		OnMessage: func(m *Message) {
			o.note(describe(m))
			for _, buffer := range m.Buffers {
				o.note("buffer:" + string(buffer))
			}
		},
		OnDisconnect: func() { o.note("disconnect") },
		OnRestart:    func() { o.note("restart") },
	}, limits)
	t.Cleanup(o.Close)
	return o
}

func channelsOf(base, token, kernel string) Websocket {
	return Websocket{URL: base + "/api/kernels/" + kernel + "/channels", Header: http.Header{"Authorization": {"token " + token}}}
}

func (o *observer) awaitRestarts(count int) {
	o.t.Helper()
	o.await(func(s Status) bool { return s.Restarts >= count && s.State != Restarting && s.State != Connecting })
	if _, err := o.Request(testContext(o.t), Shell, "kernel_info_request", nil); err != nil {
		o.t.Fatal(err)
	}
	if status := o.Status(); status.Restarts != count {
		o.t.Fatalf("want %d restarts, got %+v", count, status)
	}
}

func TestWebsocketToRealServers(t *testing.T) {
	kerneltest.RequireFull(t)
	for protocol, flag := range map[string]string{protocolV1: protocolV1, "": "''"} {
		t.Run("protocol="+protocol, func(t *testing.T) {
			kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
				server := kerneltest.NewSandbox(t).StartServer(t, env,
					"--ZMQChannelsWebsocketConnection.kernel_ws_protocol="+flag, "--ZMQChannelsWebsocketConnection.iopub_msg_rate_limit=20",
					"--ZMQChannelsWebsocketConnection.rate_limit_window=5", "--KernelRestarter.time_to_dead=0.3")
				checkRealWebsocket(t, server, protocol)
			})
		})
	}
}

func checkRealWebsocket(t *testing.T, server *kerneltest.Server, protocol string) {
	kernel := server.StartSession("a.ipynb")
	network := kerneltest.NewRelay(t, server.URL)
	limits := defaultWSLimits
	limits.messageBytes = 100_000
	o := observeWebsocket(t, channelsOf(network.URL, server.Token, kernel.ID), limits)
	o.askKernelInfo(Shell)
	o.askKernelInfo(Control)
	if conn, _ := o.awaitLink(testContext(t), func() {}); conn.(*wsConn).conn.Subprotocol() != protocol {
		t.Fatalf("the protocol is not %q", protocol)
	}

	kernel.MustRun("print('x' * 200_000, flush=True)\nimport comm\ncomm.create_comm('t', buffers=[b'one', b'two'])\nprint('IOPub data rate exceeded, I say')")
	o.awaitEvent("buffer:one|buffer:two")
	o.awaitEvent("I say")
	if status := o.Status(); status.Dropped != 1 || status.Connection != 1 || status.RateLimited != 0 {
		t.Errorf("after an oversized message: %+v", status)
	}

	kernel.MustRun("for i in range(300): display(i)")
	o.awaitEvent("IOPub message rate exceeded")
	if status := o.Status(); status.RateLimited == 0 || status.Restarts != 0 {
		t.Errorf("after the rate limit: %+v", status)
	}

	cell := kernel.Hold("", "print('after the cut')")
	o.awaitState(Busy)
	network.Cut()
	o.awaitState(Connecting)
	network.Mend()
	o.awaitConnection(2)
	cell.Release()
	cell.Wait()
	o.awaitRestarts(0)

	kernel.Restart()
	o.awaitRestarts(1)
	kernel.MustRun("print('second life')")
	o.awaitEvent("second life")

	kernel.Start("import os; os._exit(1)")
	o.awaitRestarts(2)

	network.Cut()
	o.awaitState(Connecting)
	kernel.Restart()
	network.Mend()
	o.askKernelInfo(Shell)
	o.awaitRestarts(3)

	stranger := observeWebsocket(t, channelsOf(server.URL, "wrong", kernel.ID), limits)
	if err := stranger.Heartbeat(testContext(t)); !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "403") {
		t.Errorf("a wrong token gave %v", err)
	}

	o.Close()
	kernel.Shutdown()
	gone := observeWebsocket(t, channelsOf(server.URL, server.Token, kernel.ID), limits)
	if _, err := gone.Request(testContext(t), Shell, "kernel_info_request", nil); !errors.Is(err, refusal(http.StatusNotFound)) {
		t.Errorf("a deleted kernel gave %v", err)
	}
}

// IRkernel names no process and announces no restart.
func TestRestartOfRBehindAWebsocket(t *testing.T) {
	kerneltest.RequireFull(t)
	sb := kerneltest.NewSandbox(t)
	spec := sb.InstallSpec(t, kerneltest.R)
	server := sb.StartServer(t, kerneltest.Current(t))
	kernel := server.StartSessionOf(spec, "r.ipynb")
	network := kerneltest.NewRelay(t, server.URL)
	o := observeWebsocket(t, channelsOf(network.URL, server.Token, kernel.ID), defaultWSLimits)
	o.awaitRestarts(0)
	kernel.MustRun("1")
	kernel.MustRun("cat('first life')")
	o.awaitEvent("first life")
	network.Cut()
	network.Mend()
	o.awaitConnection(2)
	o.awaitRestarts(0)
	kernel.Restart()
	kernel.MustRun("cat('second life')")
	o.awaitRestarts(1)
	o.awaitEvent("second life")
}

// scriptedServer sends each connection its script, and then neither reads nor closes. It keeps the session ids.
func scriptedServer(t *testing.T, scripts ...[]string) (url string, sessions func() []string) {
	var mu sync.Mutex
	var ids []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		number := len(ids)
		ids = append(ids, r.URL.Query().Get("session_id"))
		mu.Unlock()
		if number >= len(scripts) {
			http.Error(w, "", http.StatusServiceUnavailable)
			return
		}
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer func() { _ = conn.CloseNow() }()
		for _, message := range scripts[number] {
			_ = conn.Write(t.Context(), websocket.MessageText, []byte(message))
		}
		<-t.Context().Done()
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return ids
	}
}

func published(session, messageType, content string) string {
	return fmt.Sprintf(`{"channel":"iopub","header":{"msg_type":%q,"session":%q},"parent_header":{},"content":%s}`, messageType, session, content)
}

func said(session, text string) string { return published(session, "stream", `{"text":"`+text+`"}`) }

func servedState(state string) string {
	return published("server", "status", `{"execution_state":"`+state+`"}`)
}

func TestSilentServerIsLeftAndTriedAgain(t *testing.T) {
	url, sessions := scriptedServer(t, []string{"{", said("k", "a")}, []string{servedState("idle"), said("k", "b")})
	limits := defaultWSLimits
	limits.pingEvery, limits.pongWait = 50*time.Millisecond, 200*time.Millisecond
	o := observeWebsocket(t, Websocket{URL: url}, limits)
	o.awaitEvent("stream:a|disconnect|status:|stream:b")
	if status, ids := o.Status(), sessions(); status.Restarts != 0 || status.Dropped != 1 || ids[0] == ids[1] {
		t.Errorf("%+v with session ids %q", status, ids)
	}
}

func TestKernelThatRestartsOnNewPortsAndThenDies(t *testing.T) {
	url, _ := scriptedServer(t, []string{said("k", "a"), servedState("restarting")}, []string{said("l", "b"), servedState("dead")})
	limits := defaultWSLimits
	limits.restartWait = 50 * time.Millisecond
	o := observeWebsocket(t, Websocket{URL: url}, limits)
	o.awaitState(Dead)
	if got := o.seen(); got != "stream:a|disconnect|restart|stream:b|disconnect" {
		t.Error(got)
	}
}

func TestHandshakeFollowsNoRedirectAndShowsNoToken(t *testing.T) {
	elsewhere, visits := scriptedServer(t)
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere, http.StatusFound))
	for _, stopped := range []bool{false, true} {
		if stopped {
			redirecting.Close()
		}
		_, err := dialWebsocket(testContext(t), Websocket{URL: redirecting.URL + "?token=hush"}, defaultWSLimits)
		if err == nil || strings.Contains(err.Error(), "hush") || len(visits()) > 0 {
			t.Errorf("%v, after %d visits elsewhere", err, len(visits()))
		}
	}
}

func TestScheduleThatKeepsTheWebsocketClosed(t *testing.T) {
	giveUp, reason := make(chan struct{}), errors.New("gone")
	o := observeWebsocket(t, Websocket{Schedule: func(ctx context.Context, _ func(context.Context) error) error {
		select {
		case <-giveUp:
		case <-ctx.Done():
		}
		return reason
	}}, defaultWSLimits)
	ctx := testContext(t)
	if err := o.Heartbeat(ctx); !errors.Is(err, ErrDisconnected) || ctx.Err() != nil || o.Status().State != Attached {
		t.Errorf("%v in %+v", err, o.Status())
	}
	close(giveUp)
	o.awaitState(Dead)
	if err := o.Heartbeat(ctx); !errors.Is(err, reason) {
		t.Error(err)
	}
}
