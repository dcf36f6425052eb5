// Package server is the client of the REST API of a Jupyter Server, a JupyterHub or a gateway.
package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/base/localhttp"
)

const (
	dialTimeout = 10 * time.Second
	idleTimeout = 30 * time.Second
	// answerTimeout outlasts the minute for which a server may hold back a busy kernel's first websocket.
	answerTimeout = 90 * time.Second
)

// Token is a credential. Formatting it shows nothing of it.
type Token string

func (Token) String() string { return "[token]" }

// GoString covers %#v.
func (t Token) GoString() string { return t.String() }

// Access is what it takes to talk to a server.
type Access struct {
	URL    string `json:"url"` // the base URL, without credentials or a final slash
	Token  Token  `json:"token,omitempty"`
	CAFile string `json:"caFile,omitempty"` // absolute; trusted besides the system's authorities
}

// IsExposed reports whether the token crosses a network unencrypted.
func (a Access) IsExposed() bool {
	u, err := url.Parse(a.URL)
	return err == nil && a.Token != "" && u.Scheme == "http" && !localhttp.IsLoopback(u.Hostname())
}

// Client is a client of one server's REST API. It is safe for concurrent use.
type Client struct {
	// HTTP adds the token to requests for this server, and follows no redirect. It can open a websocket.
	HTTP *http.Client

	access    Access
	transport *http.Transport
	answers   sync.Map // the last *answer, by path
	// A gateway refuses the list, and would log each further request.
	unlisted atomic.Bool
	lead     atomic.Int64 // of the server's clock over ours
}

// New sends nothing yet.
func New(access Access) (*Client, error) {
	base, err := url.Parse(access.URL)
	if err != nil || base.Host == "" {
		return nil, ErrNotURL
	}
	roots, err := authorities(access.CAFile)
	if err != nil {
		return nil, err
	}
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	transport := &http.Transport{
		Proxy:                  func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:            (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    dialTimeout,
		ResponseHeaderTimeout:  answerTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 64 << 10,
	}
	return newClient(access, base, transport), nil
}

// NewLocal returns a client of one of the user's own processes, which connects only through dial and uses no proxy.
func NewLocal(base *url.URL, token Token, dial func(ctx context.Context, network, address string) (net.Conn, error)) *Client {
	return newClient(Access{URL: strings.TrimSuffix(base.String(), "/"), Token: token}, base, &http.Transport{
		DialContext:            dial,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: 64 << 10,
		TLSHandshakeTimeout:    dialTimeout,
		// A certificate is self-signed or for a public name.
		TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	})
}

func newClient(access Access, base *url.URL, transport *http.Transport) *Client {
	// Without its cookie the server makes up a new user for each request, and some versions log that.
	jar, _ := cookiejar.New(nil)
	return &Client{access: access, transport: transport, HTTP: &http.Client{
		Jar: jar, Transport: authorizer{transport, OriginOf(base), access.Token},
		// Not even on the same host: under a Hub, another path is another user's server.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Access returns what the client was made with.
func (s *Client) Access() Access { return s.access }

// ErrNotURL does not quote the text, which may hold a token.
var ErrNotURL = fault.New(fault.InvalidInput, "That is not a server's URL. Copy it from the browser's address bar, with its http:// or https://.")

// Close drops the connections that are kept for reuse.
func (s *Client) Close() {
	s.transport.CloseIdleConnections()
}

// ChannelsURL returns the http or https address of a kernel's websocket.
func (s *Client) ChannelsURL(kernelID string) string {
	return s.access.URL + kernelPath(kernelID) + "/channels"
}

// authorities returns nil, which stands for the system's, if there is no file.
func authorities(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "The CA file cannot be read: %v. Connect with --ca-file and the path of a PEM file.", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fault.New(fault.InvalidInput, "%s holds no certificate. The CA file must be PEM, with a BEGIN CERTIFICATE line.", caFile)
	}
	return pool, nil
}

// authorizer puts the token in a header, never in a URL, since those get logged.
type authorizer struct {
	next   http.RoundTripper
	origin string
	token  Token
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", "kerneltap")
	if a.token != "" && OriginOf(request.URL) == a.origin {
		request.Header.Set("Authorization", "token "+string(a.token))
	}
	return a.next.RoundTrip(request)
}

// OriginOf returns scheme, host and port in one spelling.
func OriginOf(u *url.URL) string {
	host := strings.ToLower(u.Host)
	host = strings.TrimSuffix(host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	return u.Scheme + "://" + strings.TrimSuffix(host, ":")
}
