package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

// observer is a Client with a log of what it was told.
type observer struct {
	*Client
	t   *testing.T
	mu  sync.Mutex
	log []string
}

func observe(t *testing.T, connectionFile string) *observer {
	o := &observer{t: t}
	o.Client = newClient(zmqDialer(connectionFile, Options{}), Options{
		OnMessage:    func(m *Message) { o.note(describe(m)) },
		OnDisconnect: func() { o.note("disconnect") },
		OnRestart:    func() { o.note("restart") },
		OnTooLarge:   func() { o.note("too large") },
	}, 3*time.Second)
	t.Cleanup(o.Close)
	return o
}

func describe(m *Message) string {
	var content struct {
		Text string `json:"text"`
	}
	if err := m.Decode(&content); err != nil {
		return "undecodable " + m.Header.Type
	}
	return m.Header.Type + ":" + content.Text
}

func (o *observer) note(event string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.log = append(o.log, event)
}

func (o *observer) seen() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Join(o.log, "|")
}

func (o *observer) awaitEvent(event string) {
	o.t.Helper()
	kerneltest.Eventually(o.t, event, func() bool { return strings.Contains(o.seen(), event) })
}

func (o *observer) await(ready func(Status) bool) {
	o.t.Helper()
	if err := o.Wait(testContext(o.t), ready); err != nil {
		o.t.Fatalf("status stayed %+v: %v", o.Status(), err)
	}
}

func (o *observer) awaitState(state State) {
	o.t.Helper()
	o.await(func(s Status) bool { return s.State == state })
}

func (o *observer) awaitConnection(number int) {
	o.t.Helper()
	o.await(func(s Status) bool { return s.Connection >= number })
}

func (o *observer) askKernelInfo(channel Channel) {
	o.t.Helper()
	reply, err := o.Request(testContext(o.t), channel, "kernel_info_request", nil)
	if err != nil {
		o.t.Fatal(err)
	}
	var info struct {
		Implementation string `json:"implementation"`
	}
	if err := reply.Decode(&info); err != nil || info.Implementation != "ipython" || reply.Channel != channel {
		o.t.Fatalf("reply on %s = %s, %v", reply.Channel, reply.Content, err)
	}
}

func TestEveryWayToConnect(t *testing.T) {
	t.Parallel()
	ways := map[string]kerneltest.KernelOptions{
		"ipc and sha512": {Transport: "ipc", SignatureScheme: "hmac-sha512"},
		"empty key":      {EmptyKey: true},
		"msgpack":        {Packer: "msgpack"},
	}
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		for name, options := range ways {
			t.Run(name, func(t *testing.T) {
				kernel := kerneltest.NewSandbox(t).StartKernel(t, env, options)
				o := observe(t, kernel.ConnectionFile)
				o.awaitConnection(1)
				kernel.MustRun("print('café')")
				o.awaitEvent("stream:café")
				o.askKernelInfo(Control)
				o.askKernelInfo(Shell)
				if err := o.Heartbeat(testContext(t)); err != nil {
					t.Errorf("heartbeat: %v", err)
				}
				if dropped := o.Status().Dropped; dropped != 0 {
					t.Errorf("dropped %d messages", dropped)
				}
			})
		}
	})
}

func TestQuietMsgpackKernelAnswersTheFirstRequest(t *testing.T) {
	t.Parallel()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Packer: "msgpack"})
	observe(t, kernel.ConnectionFile).askKernelInfo(Control)
}

func TestListening(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})

		t.Run("the first output after each attach is seen, and nothing is sent", func(t *testing.T) {
			for i := range 100 {
				o := observe(t, kernel.ConnectionFile)
				o.awaitConnection(1)
				kernel.MustRun(fmt.Sprintf("print('first %d', end='')", i))
				o.awaitEvent(fmt.Sprintf("stream:first %d", i))
				o.Close()
			}
			for _, m := range kernel.Messages() {
				if m.ParentUsername == Username {
					t.Fatalf("attaching caused %+v", m)
				}
			}
		})

		o := observe(t, kernel.ConnectionFile)
		o.awaitConnection(1)

		t.Run("invalid UTF-8 and unknown types pass", func(*testing.T) {
			kernel.MustRun(`print(b'caf\xe9'.decode('utf8', 'surrogateescape'))
k = get_ipython().kernel
k.session.send(k.iopub_socket, 'novel_type', {'text': 'hello'}, ident=b'novel');`)
			o.awaitEvent("stream:caf\ufffd")
			o.awaitEvent("novel_type:hello")
		})

		t.Run("an idle on control does not end a cell", func(t *testing.T) {
			cell := kernel.Hold("", "")
			o.awaitState(Busy)
			statuses := strings.Count(o.seen(), "status:")
			o.askKernelInfo(Control)
			kerneltest.Eventually(t, "busy and idle", func() bool { return strings.Count(o.seen(), "status:") >= statuses+2 })
			if state := o.Status().State; state != Busy {
				t.Errorf("state = %s in mid-cell", state)
			}
			cell.Release()
			o.awaitState(Idle)
		})

		t.Run("a late reply goes to its own call", func(t *testing.T) {
			cell := kernel.Hold("", "")
			late, err := o.Send(testContext(t), Shell, "is_complete_request", map[string]string{"code": "1"})
			if err != nil {
				t.Fatal(err)
			}
			ended, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err := late.Reply(ended); !errors.Is(err, context.Canceled) {
				t.Fatalf("Reply in mid-cell: %v", err)
			}
			cell.Release()
			o.askKernelInfo(Shell)
			if reply, err := late.Reply(testContext(t)); err != nil || reply.Header.Type != "is_complete_reply" {
				t.Fatalf("late reply = %+v, %v", reply, err)
			}
		})

		t.Run("a reply that is too large is no gap in the output", func(t *testing.T) {
			kernel.MustRun(`k.shell_handlers['large_request'] = lambda stream, ident, request: k.session.send(
    stream, 'large_reply', {'text': 'x' * (65 << 20)}, request, ident)`)
			call, err := o.Send(testContext(t), Shell, "large_request", nil)
			if err != nil {
				t.Fatal(err)
			}
			defer call.Forget()
			o.await(func(s Status) bool { return s.Dropped == 1 })
			if strings.Contains(o.seen(), "too large") {
				t.Error("the reply was reported as lost output")
			}
		})

		t.Run("shutdown is never sent", func(t *testing.T) {
			if _, err := o.Send(testContext(t), Control, "shutdown_request", nil); err == nil {
				t.Fatal("shutdown_request was accepted")
			}
			kernel.MustRun("1")
		})
	})
}

func TestRestartAndDeath(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		kernel := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})
		o := observe(t, kernel.ConnectionFile)
		o.askKernelInfo(Control)

		kernel.Restart()
		o.awaitConnection(2)
		kernel.MustRun("print('again', end='')")
		o.awaitEvent("stream:again")
		if !strings.Contains(o.seen(), "disconnect|restart|") || o.Status().Restarts != 1 {
			t.Fatalf("status %+v after %s", o.Status(), o.seen())
		}

		kernel.Hold("", "")
		orphan, err := o.Send(testContext(t), Shell, "is_complete_request", map[string]string{"code": "1"})
		if err != nil {
			t.Fatal(err)
		}
		kernel.Kill()
		if _, err := orphan.Reply(testContext(t)); !errors.Is(err, ErrDisconnected) {
			t.Errorf("reply from a killed kernel: %v", err)
		}
		o.awaitState(Dead)
		if _, err := o.Request(testContext(t), Control, "kernel_info_request", nil); !errors.Is(err, ErrDisconnected) {
			t.Errorf("request to a dead kernel: %v", err)
		}
		if restarts := o.Status().Restarts; restarts != 1 {
			t.Errorf("a death counted as a restart: %d", restarts)
		}
	})
}
