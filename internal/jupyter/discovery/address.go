package discovery

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/kerneltap/kerneltap/internal/jupyter/server"
)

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

// newClient returns a client that can reach nothing but this server's loopback port or socket.
func newClient(address serverAddress, bound []netip.Addr, token string) *server.Client {
	network, targets := "unix", []string{address.socket}
	if address.socket == "" {
		network, targets = "tcp", address.loopbacks(bound)
	}
	dial := func(ctx context.Context, _, _ string) (conn net.Conn, err error) {
		err = errors.New("it listens on no loopback address")
		for _, target := range targets {
			if conn, err = new(net.Dialer).DialContext(ctx, network, target); err == nil {
				break
			}
		}
		return conn, err
	}
	return server.NewLocal(address.base, server.Token(token), dial)
}
