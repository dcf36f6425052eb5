package localhttp

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOnlyLoopbackAddressesAreAccepted(t *testing.T) {
	for address, want := range map[string]string{
		"8765": "127.0.0.1:8765", ":0": "127.0.0.1:0", "LocalHost:80": "127.0.0.1:80",
		"127.0.0.2:1": "127.0.0.2:1", "[::1]:9": "[::1]:9",
	} {
		if got, err := loopbackAddress(address); got != want || err != nil {
			t.Errorf("%q gave %q, %v; want %q", address, got, err, want)
		}
	}
	for address, want := range map[string]string{
		"0.0.0.0:80": "not a loopback", "[::]:80": "not a loopback", "example.test:80": "not a loopback",
		"": "give PORT", "localhost": "give PORT", "65536": "give PORT", "::1": "give PORT", ":-1": "give PORT",
	} {
		if _, err := loopbackAddress(address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v; want %q", address, err, want)
		}
	}
}

func TestGuard(t *testing.T) {
	const host, bearer = "127.0.0.1:8765", "Bearer secret"
	reader := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.ReadAll(r.Body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	for name, c := range map[string]struct {
		token, host, origin, authorization string
		body                               io.Reader
		want                               int
	}{
		"a program":             {"secret", host, "", bearer, strings.NewReader("1234"), 200},
		"its own page":          {"secret", host, "http://" + host, "bearer secret", nil, 200},
		"a tunnel":              {"secret", "localhost:9", "http://localhost:9", bearer, nil, 200},
		"IPv6":                  {"secret", "[::1]:9", "", bearer, nil, 200},
		"no token":              {"secret", host, "", "", nil, 401},
		"a wrong token":         {"secret", host, "", "Bearer secre", nil, 401},
		"another scheme":        {"secret", host, "", "Basic secret", nil, 401},
		"an empty token":        {"", host, "", "Bearer ", nil, 401},
		"a rebound name":        {"secret", "localhost.example.test", "http://localhost.example.test", bearer, nil, 403},
		"another port's page":   {"secret", host, "http://127.0.0.1:8888", bearer, nil, 403},
		"a sandboxed page":      {"secret", host, "null", bearer, nil, 403},
		"a large body":          {"secret", host, "", bearer, strings.NewReader("12345"), 413},
		"a large, unsized body": {"secret", host, "", bearer, io.MultiReader(strings.NewReader("12345")), 400},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodOptions} {
			if seeker, ok := c.body.(io.Seeker); ok {
				_, _ = seeker.Seek(0, io.SeekStart)
			} else if c.body != nil && method != http.MethodPost {
				continue
			}
			request := httptest.NewRequestWithContext(t.Context(), method, "/", c.body)
			request.Host = c.host
			request.Header.Set("Authorization", c.authorization)
			if c.origin != "" {
				request.Header.Set("Origin", c.origin)
			}
			response := httptest.NewRecorder()
			Guard(c.token, 4, reader).ServeHTTP(response, request)
			if response.Code != c.want {
				t.Errorf("%s, %s: status %d, want %d", name, method, response.Code, c.want)
			}
		}
	}
}

func TestTokensDiffer(t *testing.T) {
	if a, b := NewToken(), NewToken(); a == b || len(a) < 26 {
		t.Errorf("tokens %q and %q", a, b)
	}
}

func TestServeEndsWithAStreamOpen(t *testing.T) {
	listener, err := Listen("0")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Listen(listener.Addr().String()); err == nil || !strings.Contains(err.Error(), "another port") {
		t.Errorf("a port in use gave %v", err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() {
		served <- Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}))
	}()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String(), nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stop()
	if err := <-served; err != nil {
		t.Error(err)
	}
}
