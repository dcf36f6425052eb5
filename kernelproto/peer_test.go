package kernelproto

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func writeFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "kernel-1.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// listen serves each connection to a new loopback port, and returns the port.
func listen(t *testing.T, serve func(net.Conn)) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				serve(conn)
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func fileFor(t *testing.T, iopub, router int) string {
	return writeFile(t, fmt.Sprintf(`{"iopub_port": %d, "shell_port": %d, "control_port": %[2]d, "key": "k"}`, iopub, router))
}

const greeting = "\xff\x00\x00\x00\x00\x00\x00\x00\x00\x7f\x03\x00NULL" + "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
	"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

func handshake(socketType string) string {
	ready := "\x05READY\x0bSocket-Type\x00\x00\x00" + string(rune(len(socketType))) + socketType
	return greeting + "\x04" + string(rune(len(ready))) + ready
}

// onWire frames a message whose parts are each shorter than 128 bytes.
func onWire(key string, parts ...string) string {
	s, _ := newSigner("hmac-sha256", key)
	frames := append([]string{delimiter, string(s.sign(toBytes(parts)))}, parts...)
	var out strings.Builder
	for i, frame := range frames {
		out.WriteByte(byte(min(len(frames)-1-i, 1)))
		out.WriteByte(byte(len(frame)))
		out.WriteString(frame)
	}
	return out.String()
}

func toBytes(parts []string) (frames [][]byte) {
	for _, part := range parts {
		frames = append(frames, []byte(part))
	}
	return frames
}

func stream(key, session, text string) string {
	return onWire(key, `{"msg_type":"stream","session":"`+session+`"}`, "{}", "{}", `{"text":"`+text+`"}`)
}

// fakeKernel publishes one script on each connection, and hangs up after all but the last.
func fakeKernel(t *testing.T, scripts ...string) string {
	var connections atomic.Int32
	iopub := listen(t, func(conn net.Conn) {
		n := int(connections.Add(1))
		_, _ = io.WriteString(conn, handshake("PUB")+scripts[min(n, len(scripts))-1])
		if n < len(scripts) {
			_ = conn.(*net.TCPConn).CloseWrite()
		}
	})
	return fileFor(t, iopub, listen(t, func(conn net.Conn) { _, _ = io.WriteString(conn, handshake("ROUTER")) }))
}

func TestBadMessagesAreDroppedAndCounted(t *testing.T) {
	t.Parallel()
	oversized := "\x02\x00\x00\x00\x00\x04\x00\x00\x01" + strings.Repeat("x", 64<<20+1)
	o := observe(t, fakeKernel(t, stream("wrong key", "a", "forged")+"\x00\x02hi"+onWire("k", "{", "{}", "{}", "{}")+oversized+stream("k", "a", "good")))
	o.awaitEvent("good")
	if status := o.Status(); o.seen() != "too large|stream:good" || status.Dropped != 4 || status.Connection != 1 {
		t.Errorf("saw %q with status %+v", o.seen(), status)
	}
}

func TestLostConnectionIsARestartOnlyWithANewSession(t *testing.T) {
	t.Parallel()
	o := observe(t, fakeKernel(t, stream("k", "a", "1")+"\xf8junk", stream("k", "a", "2"), stream("k", "b", "3")))
	o.awaitEvent("stream:3")
	const want = "stream:1|disconnect|stream:2|disconnect|restart|stream:3"
	if status := o.Status(); o.seen() != want || status.Restarts != 1 || status.Dropped != 1 {
		t.Errorf("saw %q with status %+v, want %q", o.seen(), status, want)
	}
}

func TestPortsThatAreNoKernel(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{
		"silent":         "",
		"a web server":   strings.Repeat("HTTP/1.1 400 Bad Request\r\n", 4),
		"a huge frame":   greeting + "\x06\x00\x00\x7f\xff\xff\xff\xff\xff",
		"short metadata": greeting + "\x04\x08\x05READY\x01S",
		"the wrong type": handshake("PUSH"),
	} {
		t.Run(name, func(t *testing.T) {
			var dialled atomic.Bool
			port := listen(t, func(conn net.Conn) {
				_, _ = io.WriteString(conn, answer)
				dialled.Store(true)
			})
			o := observe(t, fileFor(t, port, port))
			kerneltest.Eventually(t, "a dial", dialled.Load)
			ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
			defer cancel()
			if _, err := o.Request(ctx, Control, "kernel_info_request", nil); !errors.Is(err, ErrDisconnected) {
				t.Errorf("Request: %v", err)
			}
			if state := o.Status().State; state != Connecting {
				t.Errorf("state = %s", state)
			}
		})
	}
}

func TestUnsupportedKernelsAreRefused(t *testing.T) {
	t.Parallel()
	port := listen(t, func(net.Conn) { t.Error("the kernel was dialled") })
	ports := fmt.Sprintf(`"iopub_port": %d, "shell_port": %[1]d, "control_port": %[1]d`, port)
	for cause, file := range map[string]string{
		"CURVE":    writeFile(t, `{`+ports+`, "curve_publickey": "abc"}`),
		"hmac-rot": writeFile(t, `{`+ports+`, "key": "k", "signature_scheme": "hmac-rot"}`),
		"pickle":   fakeKernel(t, onWire("k", "\x80\x04.", "\x80\x04.", "\x80\x04.", "\x80\x04.")),
	} {
		o := observe(t, file)
		if cause == "pickle" {
			o.await(func(s Status) bool { return s.Dropped > 0 })
		}
		_, err := o.Request(testContext(t), Control, "kernel_info_request", nil)
		if !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}
