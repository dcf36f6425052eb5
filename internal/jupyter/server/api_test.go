package server

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const exampleHost = "https://example.org"

func clientOf(t *testing.T, access Access) *Client {
	t.Helper()
	server, err := New(access)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func mockServer(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	mock := httptest.NewServer(handler)
	t.Cleanup(mock.Close)
	return clientOf(t, Access{URL: mock.URL})
}

func TestASaveIsTimedByOurClock(t *testing.T) {
	for _, lead := range []time.Duration{-time.Hour, 0, time.Hour} {
		server := mockServer(t, func(w http.ResponseWriter, _ *http.Request) {
			now := time.Now().Add(lead).UTC()
			w.Header().Set("Date", now.Format(http.TimeFormat))
			_, _ = fmt.Fprintf(w, `{"last_modified": %q, "content": {}}`, now.Format(time.RFC3339Nano))
		})
		_, saved, err := server.Notebook(t.Context(), "a.ipynb", 100)
		if err != nil || time.Since(saved).Abs() > time.Minute {
			t.Errorf("with a clock %v ahead, it was saved %v ago: %v", lead, time.Since(saved), err)
		}
	}
}

func TestANotebookOfUntoldSizeIsBounded(t *testing.T) {
	server := mockServer(t, func(w http.ResponseWriter, r *http.Request) {
		_, err := io.WriteString(w, `{"size": null}`)
		for err == nil && r.URL.Query().Has("type") {
			_, err = w.Write(make([]byte, 1<<16))
		}
	})
	if _, _, err := server.Notebook(t.Context(), "a.ipynb", 100); err == nil || fault.Of(err, "").Code != fault.TooLarge {
		t.Errorf("got %v", err)
	}
}

func TestHTTPSToAPlainServerSaysSo(t *testing.T) {
	plain := mockServer(t, http.NotFound)
	_, err := clientOf(t, Access{URL: strings.Replace(plain.access.URL, "http", "https", 1)}).Kernels(t.Context())
	if err == nil || !strings.Contains(err.Error(), "speaks plain http") {
		t.Errorf("got %v", err)
	}
}

func TestACutConnectionIsExplainedWithoutOurPort(t *testing.T) {
	cut := &net.OpError{Op: "read", Net: "tcp", Source: &net.TCPAddr{Port: 54321}, Err: errors.New("reset")}
	if err := clientOf(t, Access{URL: exampleHost}).Explain(nil, cut); !strings.Contains(err.Error(), "out of reach (reset)") {
		t.Errorf("got %v", err)
	}
}

func TestAKernelIsDeadOnlyOnAServersWord(t *testing.T) {
	server := clientOf(t, Access{URL: exampleHost})
	for status, want := range map[int]fault.Code{424: fault.KernelDead, 502: fault.Timeout, 503: fault.Timeout, 504: fault.Timeout} {
		if got := fault.Of(server.Explain(&http.Response{StatusCode: status}, nil), ""); got.Code != want {
			t.Errorf("status %d: got %v, want %s", status, got, want)
		}
	}
	if got := fault.Of(server.Explain(nil, io.ErrUnexpectedEOF), ""); got.Code != fault.Timeout {
		t.Errorf("a cut connection: got %v", got)
	}
}

func TestAServerWithoutAToken(t *testing.T) {
	sb := kerneltest.NewSandbox(t)
	// The sandbox's own token flag cannot be repeated.
	started := sb.StartServer(t, kerneltest.Current(t), "--ServerApp.identity_provider_class=jupyter_server.auth.identity.PasswordIdentityProvider", "--PasswordIdentityProvider.token=")
	tokenless := clientOf(t, Access{URL: started.URL})
	if err := tokenless.Interrupt(t.Context(), "0-0-0-0-0"); !errors.Is(err, ErrGone) {
		t.Errorf("an interrupt did not get past the check for forged requests: %v", err)
	}
	if err := os.WriteFile(filepath.Join(sb.Workspace, "bad.ipynb"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]fault.Code{"missing.ipynb": fault.NotFound, "bad.ipynb": fault.NotNotebook} {
		if _, _, err := tokenless.Notebook(t.Context(), path, 100); err == nil || fault.Of(err, "").Code != want {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}
