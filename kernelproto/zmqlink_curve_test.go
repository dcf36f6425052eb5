package kernelproto

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/kernelproto/internal/zmtp"
)

// The server's pair in the zmq_curve manual.
const (
	otherPublicKey = "rq:rM>}U?@Lns47E1%kR.o@n%FcmmsL/@{H8]yf7"
	otherSecretKey = "JTKVSB%%)wK0E.X)V>+}o?pNmC{O&4W4b!Ni{Lh6"
)

type fileFields = map[string]any

func fieldsOf(t *testing.T, path string) (fields fileFields) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil {
		t.Fatal(err)
	}
	return fields
}

func changedFile(t *testing.T, path string, changes fileFields) string {
	fields := fieldsOf(t, path)
	maps.Copy(fields, changes)
	data, err := json.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	return writeFile(t, string(data))
}

func rawFrame(from io.Reader) ([]byte, error) {
	raw := make([]byte, 9)
	if _, err := io.ReadFull(from, raw); err != nil { // every frame of CURVE is longer
		return nil, err
	}
	rest := int(raw[1]) - 7
	if raw[0]&2 != 0 {
		rest = int(binary.BigEndian.Uint64(raw[1:]))
	}
	raw = append(raw, make([]byte, rest)...)
	_, err := io.ReadFull(from, raw[9:])
	return raw, err
}

// relay passes on a port of the kernel's. In the first connection, what tamper makes of
// the two boxes after the handshake takes their place.
func relay(t *testing.T, port int, tamper func(a, b []byte) [][]byte) int {
	var used atomic.Bool
	return listen(t, func(client net.Conn) {
		defer func() { _ = client.Close() }()
		kernel, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(kernel, client)
			_ = kernel.Close()
		}()
		if !used.Swap(true) {
			_, _ = io.CopyN(client, kernel, int64(len(greeting)))
			for range 2 { // WELCOME and READY
				frame, _ := rawFrame(kernel)
				_, _ = client.Write(frame)
			}
			a, errA := rawFrame(kernel)
			b, errB := rawFrame(kernel)
			if errA != nil || errB != nil {
				return
			}
			_, _ = client.Write(slices.Concat(tamper(a, b)...))
		}
		_, _ = io.Copy(client, kernel)
	})
}

func TestCurve(t *testing.T) {
	t.Parallel()
	kernel := kerneltest.NewSandbox(t).StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{Transport: "curve"})
	info, err := ReadConnectionFile(kernel.ConnectionFile)
	secret, _ := fieldsOf(t, kernel.ConnectionFile)["curve_secretkey"].(string)
	if err != nil || secret == "" || strings.Contains(fmt.Sprintf("%+v", info), secret) {
		t.Fatalf("the secret key is missing from the file, or is given out: %v", err)
	}

	for name, changes := range map[string]fileFields{"both keys": nil, "the public key alone": {"curve_secretkey": nil}} {
		t.Run(name, func(t *testing.T) {
			o := observe(t, changedFile(t, kernel.ConnectionFile, changes))
			o.askKernelInfo(Control)
			o.askKernelInfo(Shell)
			kernel.MustRun("print('café' * 100_000)")
			o.awaitEvent("stream:" + strings.Repeat("café", 100_000))
			if err := o.Heartbeat(testContext(t)); err != nil || o.Status().Dropped != 0 {
				t.Errorf("heartbeat: %v; status %+v", err, o.Status())
			}
		})
	}

	// The two boxes are short frames of the first reply.
	for name, tamper := range map[string]func(a, b []byte) [][]byte{
		"replayed":  func(a, b []byte) [][]byte { return [][]byte{a, a, b} },
		"reordered": func(a, b []byte) [][]byte { return [][]byte{b, a} },
		"left out":  func(_, b []byte) [][]byte { return [][]byte{b} },
		"altered":   func(a, b []byte) [][]byte { a[len(a)-1] ^= 1; return [][]byte{a, b} },
		"truncated": func(a, b []byte) [][]byte { a[1]--; return [][]byte{a[:len(a)-1], b} },
		"in plain text": func(a, b []byte) [][]byte {
			return [][]byte{[]byte(stream(info.Key, "a", "forged")), a, b}
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := observe(t, changedFile(t, kernel.ConnectionFile, fileFields{"control_port": relay(t, info.ControlPort, tamper)}))
			if reply, err := o.Request(testContext(t), Control, "kernel_info_request", nil); !errors.Is(err, ErrDisconnected) {
				t.Fatalf("got %v, %v", reply, err)
			}
			o.askKernelInfo(Control)
			if status := o.Status(); status.Dropped != 1 || status.Connection != 2 {
				t.Errorf("status %+v", status)
			}
		})
	}

	t.Run("another kernel's keys", func(t *testing.T) {
		file := changedFile(t, kernel.ConnectionFile, fileFields{"curve_publickey": otherPublicKey, "curve_secretkey": otherSecretKey})
		if _, err := zmqDialer(file, Options{})(testContext(t)); err == nil || !strings.Contains(err.Error(), "another CURVE key") {
			t.Errorf("err = %v", err)
		}
	})

	t.Run("the peer's type", func(t *testing.T) {
		keys, _ := zmtp.ParseKeys(info.CurvePublicKey, "")
		conn, err := (&zmqLink{info: info, keys: keys}).dial(testContext(t), info.HeartbeatPort, zmtp.Req)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if conn.PeerType() != "ROUTER" {
			t.Errorf("the heartbeat's socket is %q", conn.PeerType())
		}
	})

	t.Run("a restart", func(t *testing.T) {
		o := observe(t, kernel.ConnectionFile)
		o.askKernelInfo(Control)
		kernel.Restart()
		o.awaitConnection(2)
		o.askKernelInfo(Control)
		if restarts := o.Status().Restarts; restarts != 1 {
			t.Errorf("%d restarts", restarts)
		}
	})
}

func TestCurveNeverFallsBackToPlainText(t *testing.T) {
	t.Parallel()
	plainFile := fakeKernel(t, stream("k", "a", "plain"))
	for name, c := range map[string]struct {
		public, secret any
		cause          string
	}{
		"a plain peer":       {otherPublicKey, otherSecretKey, "security"},
		"a short key":        {otherPublicKey[1:], otherSecretKey, "public key is not"},
		"no Z85":             {"~" + otherPublicKey[1:], otherSecretKey, "public key is not"},
		"too large a number": {strings.Repeat("#", 40), otherSecretKey, "public key is not"},
		"a weak key":         {strings.Repeat("0", 40), otherSecretKey, "weak"},
		"no public key":      {nil, otherSecretKey, "public key is not"},
		"a bad secret key":   {otherPublicKey, otherSecretKey + "x", "secret key is not"},
	} {
		t.Run(name, func(t *testing.T) {
			file := changedFile(t, plainFile, fileFields{"curve_publickey": c.public, "curve_secretkey": c.secret})
			dial := zmqDialer(file, Options{})
			ctx := testContext(t)
			if _, err := dial(ctx); err == nil || !strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), otherSecretKey) {
				t.Errorf("want an error about %q, got %v", c.cause, err)
			}
			if err := os.Rename(changedFile(t, plainFile, nil), file); err != nil {
				t.Fatal(err)
			}
			if _, err := dial(ctx); !errors.Is(err, ErrUnsupported) || !strings.Contains(err.Error(), "keys have gone") {
				t.Errorf("once the keys have gone: %v", err)
			}
		})
	}
}
