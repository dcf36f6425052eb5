package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// frontHost is on loopback, but unlike localhost it is not exempt from proxies.
const frontHost = "jupyter.localhost"

// serverFront is a reverse proxy before a real server, which a test can make misbehave.
type serverFront struct {
	*httptest.Server
	caFile   string
	override atomic.Pointer[http.HandlerFunc]
	tokens   sync.Map // each Authorization header seen
}

func startServerFront(t *testing.T, serverURL string, secure bool) *serverFront {
	t.Helper()
	behind, err := url.Parse(serverURL)
	must(t, err)
	behind.Path = ""
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(behind) }, ErrorLog: quiet}
	front := &serverFront{}
	front.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		front.tokens.Store(r.Header.Get("Authorization"), true)
		if r.URL.Query().Has("token") {
			t.Error("the token was sent in a URL")
		}
		if override := front.override.Load(); override != nil {
			(*override)(w, r)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	front.Config.ErrorLog = quiet
	t.Cleanup(front.Close)
	if !secure {
		front.Start()
		return front
	}
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), DNSNames: []string{frontHost}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	front.caFile = filepath.Join(t.TempDir(), "ca.pem")
	writeFile(t, front.caFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	front.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	front.StartTLS()
	return front
}

func (f *serverFront) answerWith(handler http.HandlerFunc) {
	f.override.Store(&handler)
}

// startForwardProxy leads every request to the front, whatever port it names, and returns the variables that select it.
func (f *serverFront) startForwardProxy(t *testing.T) []string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			f.Config.Handler.ServeHTTP(w, r)
			return
		}
		server, err := net.Dial("tcp", f.Listener.Addr().String())
		if err != nil {
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		_, _ = io.Copy(client, server)
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "NO_PROXY=", "no_proxy="}
}

// namedURL has the front's own port, so that nothing else is dialled even if the proxy is passed over.
func (f *serverFront) namedURL() string {
	address, _ := url.Parse(f.URL)
	return address.Scheme + "://" + frontHost + ":" + address.Port()
}
