package kerneltest

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Relay stands for the network between a client and a server: it passes TCP
// connections on, as an SSH tunnel does, until it is cut.
type Relay struct {
	URL string // the server's, with the relay's port

	requests atomic.Int64

	mu      sync.Mutex
	down    bool
	clients map[net.Conn]struct{}
}

// NewRelay starts a relay on loopback to the server at serverURL.
func NewRelay(t testing.TB, serverURL string) *Relay {
	t.Helper()
	address, err := url.Parse(serverURL)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	server := address.Host
	address.Host = listener.Addr().String()
	r := &Relay{URL: address.String(), clients: map[net.Conn]struct{}{}}

	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { r.pass(client, server) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		r.Cut()
		running.Wait()
	})
	return r
}

// Cut ends every connection, and each new one until Mend.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = true
	for client := range r.clients {
		_ = client.Close()
	}
	clear(r.clients)
}

// Mend lets new connections through again.
func (r *Relay) Mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = false
}

func (r *Relay) admit(client net.Conn) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.down {
		r.clients[client] = struct{}{}
	}
	return !r.down
}

func (r *Relay) pass(client net.Conn, address string) {
	defer func() { _ = client.Close() }()
	if !r.admit(client) {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	var directions sync.WaitGroup
	carry := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		_, _ = client.Close(), server.Close()
	}
	directions.Go(func() { carry(client, server) })
	directions.Go(func() { carry(io.MultiWriter(server, requestCounter{&r.requests}), client) })
	directions.Wait()
}

// AwaitRequests returns once that many more plain HTTP GET requests have been passed on.
func (r *Relay) AwaitRequests(t testing.TB, count int64) {
	t.Helper()
	goal := r.requests.Load() + count
	Eventually(t, "requests through the relay", func() bool { return r.requests.Load() >= goal })
}

type requestCounter struct{ count *atomic.Int64 }

func (c requestCounter) Write(data []byte) (int, error) {
	if bytes.HasPrefix(data, []byte("GET /")) {
		c.count.Add(1)
	}
	return len(data), nil
}
