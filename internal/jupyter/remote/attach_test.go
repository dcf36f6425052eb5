package remote

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestAProxyThatPassesNoWebsocketIsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/channels") {
			http.Error(w, `Can "Upgrade" only to "WebSocket".`, http.StatusBadRequest)
			return
		}
		_, _ = io.WriteString(w, `[{"id": "k", "execution_state": "idle", "connections": 0}]`)
	}))
	defer server.Close()
	path, err := File{Access: Access{URL: server.URL}, KernelID: "k"}.Write(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	client := Attach(path, kernelproto.Options{})
	release, err := client.Hold(t.Context())
	release()
	if err == nil || fault.Of(err, "").Code != fault.Unsupported || !strings.Contains(err.Error(), "Upgrade header") {
		t.Errorf("got %v", err)
	}

	client.Close()
	if _, err := client.Hold(t.Context()); err == nil || fault.Of(err, "").Code != fault.NoKernel {
		t.Errorf("after Close, got %v", err)
	}
}
