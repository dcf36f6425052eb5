// Package localhttp serves HTTP to the user at this machine and to nobody
// else: not to the network, not to other accounts, and not to a web page that
// happens to be open in their browser.
package localhttp

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	shutdownGrace = time.Second
)

// Listen listens on address, which is PORT, :PORT or HOST:PORT. The host must
// be a loopback one and is 127.0.0.1 if left out. Port 0 picks a free port.
func Listen(address string) (net.Listener, error) {
	resolved, err := loopbackAddress(address)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port, or 0 for any free one", err)
	}
	return listener, nil
}

func loopbackAddress(address string) (string, error) {
	full := address
	if !strings.Contains(address, ":") {
		full = ":" + address
	}
	host, port, splitErr := net.SplitHostPort(full)
	if _, err := strconv.ParseUint(port, 10, 16); splitErr != nil || err != nil {
		return "", fmt.Errorf("%q is not an address to listen on; give PORT or HOST:PORT, such as 127.0.0.1:8765", address)
	}
	// "localhost" is not looked up, because a resolver may answer anything.
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !IsLoopback(host) {
		return "", fmt.Errorf("%q is not a loopback address, and kerneltap serves this machine only; "+
			"use 127.0.0.1:%s, and an SSH tunnel to reach it from elsewhere", host, port)
	}
	return net.JoinHostPort(host, port), nil
}

// IsLoopback reports whether a host, without its port, names this machine. It looks nothing up.
func IsLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// Serve answers requests on listener until ctx ends, and then returns nil.
// The requests' contexts end with ctx, so open streams do not hold it up.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // the listener is closed already; this drops the stragglers
	}
	<-failed
	return nil
}
