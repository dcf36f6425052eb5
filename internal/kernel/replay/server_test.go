package replay

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kerneltap/kerneltap/internal/jupyter/remote"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestAKernelThatWasAskedForIsRemovedAfterACancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var mu sync.Mutex
	var changes []string
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch body, _ := io.ReadAll(r.Body); {
		case r.URL.Path == "/api/kernelspecs":
			_, _ = io.WriteString(w, `{"kernelspecs": {"ir": {"spec": {"language": "R"}}, "py": {"spec": {"language": "python"}}}}`)
		case r.Method == http.MethodPost:
			asked, _, _ := strings.Cut(string(body), `,"env"`)
			changes = append(changes, asked)
			cancel()
			w.WriteHeader(http.StatusCreated)
			_, _ = io.WriteString(w, `{"id": "k1"}`)
		case r.Method == http.MethodDelete:
			if changes = append(changes, r.URL.Path); len(changes) == 2 {
				w.WriteHeader(http.StatusBadGateway)
			}
		}
	}))
	defer site.Close()
	location, _ := remote.ParseLocation(site.URL + "/lab/tree/project?token=secret")
	host, err := location.Host(ctx, remote.Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	defer host.Close()
	workspace := t.TempDir()
	source := OnServer(host, workspace, func(err error) { t.Error(err) })
	launcher, err := source(ctx, Wanted{Notebook: filepath.Join(workspace, "study", "a.ipynb"), Name: "elsewhere", Language: "python"})
	if err == nil {
		_, err = launcher.Start(ctx, kernelproto.Options{})
	}
	mu.Lock()
	defer mu.Unlock()
	if want := []string{`{"name":"py","path":"project/study"`, "/api/kernels/k1", "/api/kernels/k1"}; err == nil || !slices.Equal(changes, want) {
		t.Errorf("got %q, %v", changes, err)
	}
}
