package discovery

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
)

const maxAnswerBytes = 4 << 20

// session is an element of a server's /api/sessions.
type session struct {
	Path   string `json:"path"`
	Type   string `json:"type"`
	Kernel struct {
		ID             string `json:"id"`
		Name           string `json:"name"`
		ExecutionState string `json:"execution_state"`
	} `json:"kernel"`
}

// serverAddress is where a local server listens.
type serverAddress struct {
	endpoint
	ip   netip.Addr // invalid if the URL gives a name
	base *url.URL   // with localhost as its host, which every server's check of Host accepts
}

// localAddress reports false for a server that is not on this machine. It resolves no name.
func localAddress(info serverInfo) (serverAddress, bool) {
	if info.Socket != "" {
		base := &url.URL{Scheme: "http", Host: "localhost", Path: "/" + strings.TrimPrefix(info.BaseURL, "/")}
		return serverAddress{endpoint: endpoint{socket: info.Socket}, base: base}, true
	}
	u, err := url.Parse(info.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return serverAddress{}, false
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil {
		return serverAddress{}, false
	}
	host := u.Hostname()
	ip, _ := netip.ParseAddr(host)
	own, _ := os.Hostname()
	local := ip.IsLoopback() || ip.IsUnspecified() || strings.EqualFold(host, "localhost") || host != "" && strings.EqualFold(host, own)
	base := &url.URL{Scheme: u.Scheme, Host: "localhost:" + u.Port(), Path: u.Path, RawPath: u.RawPath}
	return serverAddress{endpoint: endpoint{port: int(port)}, ip: ip, base: base}, local
}

// loopbacks returns the loopback addresses that lead to a port bound to the given addresses.
// If those are unknown, the URL decides.
func (a serverAddress) loopbacks(bound []netip.Addr) []string {
	if len(bound) == 0 {
		bound = []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()}
		if a.ip.IsValid() {
			bound = []netip.Addr{a.ip}
		}
	}
	var addresses []string
	for _, ip := range bound {
		switch ip {
		case netip.IPv4Unspecified():
			ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		case netip.IPv6Unspecified():
			ip = netip.IPv6Loopback()
		}
		if ip.IsLoopback() {
			addresses = append(addresses, net.JoinHostPort(ip.String(), strconv.Itoa(a.port)))
		}
	}
	return addresses
}

// sessionClient lists the sessions of one server, and can reach nothing else.
type sessionClient struct {
	http  *http.Client
	url   string
	token string
}

func newSessionClient(address serverAddress, bound []netip.Addr, token string) *sessionClient {
	network, targets := "unix", []string{address.socket}
	if address.socket == "" {
		network, targets = "tcp", address.loopbacks(bound)
	}
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = errRefused // if it listens on no loopback address
		for _, target := range targets {
			if conn, err = new(net.Dialer).DialContext(ctx, network, target); err == nil {
				break
			}
		}
		return conn, err
	}
	// Without its cookie the server makes up a new user for each request, and some versions log that.
	jar, _ := cookiejar.New(nil)
	return &sessionClient{
		// Without the parameter, each request would reset the server's idle-shutdown timer.
		url:   address.base.JoinPath("api", "sessions").String() + "?no_track_activity=1",
		token: token,
		http: &http.Client{
			Jar:           jar,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{ // no Proxy
				DialContext:            dial,
				DisableKeepAlives:      true,
				MaxResponseHeaderBytes: 64 << 10,
				TLSHandshakeTimeout:    askTimeout,
				// A certificate is self-signed or for a public name. The peer is the user's own process.
				TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
			},
		},
	}
}

// errRefused means that asking again would get the same refusal.
var errRefused = errors.New("the server will not list its sessions")

func (c *sessionClient) list(ctx context.Context) ([]session, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.url, http.NoBody)
	if err != nil {
		return nil, errRefused
	}
	req.Header.Set("User-Agent", "kerneltap")
	if c.token != "" {
		req.Header.Set("Authorization", "token "+c.token)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	switch code := resp.StatusCode; {
	case code >= http.StatusInternalServerError, code == http.StatusTooManyRequests:
		return nil, errors.New(resp.Status)
	case code != http.StatusOK:
		return nil, errRefused
	}
	var sessions []session
	err = json.NewDecoder(io.LimitReader(resp.Body, maxAnswerBytes)).Decode(&sessions)
	return sessions, err
}
