//go:build linux

package hosttest

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"testing"
)

// The suite's other scenarios need tools and resources of its own, or abilities that the server does not claim.
var scenarios = []string{"server-initialize", "ping", "tools-list", "resources-list", "server-sse-multiple-streams", "dns-rebinding-protection"}

var allPassed = regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`)

func TestConformance(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cmd := m.command(m.binary(), "mcp", "--http", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "KERNELTAP_HTTP_TOKEN="+httpToken)
	addresses := make(chan *url.URL, 1)
	server := m.start(cmd, func(_ *process, line []byte) {
		if address, err := url.Parse(string(line)); err == nil && address.Scheme == "http" {
			addresses <- address
		}
	})
	var address *url.URL
	select {
	case address = <-addresses:
	case <-server.exited:
		t.Fatal("the server exited")
	}
	// The suite cannot send a token. The relay passes on a Host or Origin that is not its own, for the server to judge.
	var relay *httptest.Server
	relay = httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = address.Scheme, address.Host
		r.Out.Header.Set("Authorization", "Bearer "+httpToken)
		if r.In.Host == relay.Listener.Addr().String() {
			r.Out.Host = address.Host
		}
		if r.In.Header.Get("Origin") == relay.URL {
			r.Out.Header.Set("Origin", "http://"+address.Host)
		}
	}})
	relay.Start()
	defer relay.Close()
	for _, scenario := range scenarios {
		t.Run(scenario, func(t *testing.T) {
			out, err := m.command(installed(t, ".bin/conformance"), "server", "--url", relay.URL+address.Path, "--scenario", scenario).CombinedOutput()
			if err != nil || !allPassed.Match(out) {
				t.Errorf("%v\n%.3000s", err, out)
			}
		})
	}
}

const httpToken = "a-token-for-the-conformance-suite"
