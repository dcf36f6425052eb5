//go:build unix

package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/secrets"
	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/image/charts"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestASlowChartCostsNoOtherImage(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "resvg"), []byte("#!/bin/sh\nexec /bin/sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	var pixels bytes.Buffer
	if err := png.Encode(&pixels, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
		t.Fatal(err)
	}
	target := fakekernel.New(t, fakekernel.Options{}).Kernel
	for _, data := range []map[string]any{
		{"image/png": pixels.Bytes()},
		{"application/vnd.plotly.v1+json": json.RawMessage(`{"data": [{"type": "bar", "y": [2, 5]}]}`)},
		{"image/svg+xml": "<svg/>"},
	} {
		content, _ := json.Marshal(map[string]any{"data": data})
		target.History.Add(&kernelproto.Message{Header: kernelproto.Header{Type: "display_data"}, Content: content})
	}
	session := (&Registry{charts: charts.New(folder, secrets.Redact)}).NewSession()
	kept := target.History.Images()
	showPending := func(drawing context.Context) []shownImage {
		claimed, _ := session.claimImages(target, kept, imagesArguments{})
		return session.showClaimed(context.WithValue(t.Context(), unhurriedKey{}, drawing), target, claimed)
	}

	abandoned, cancel := context.WithCancel(t.Context())
	cancel()
	if shown := showPending(abandoned); len(shown) != 0 {
		t.Errorf("%d images count as had by a client that left", len(shown))
	}
	limited, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	shown := showPending(limited)
	if len(shown) != 2 || shown[0].picture.Width != 2 {
		t.Fatalf("got %+v", shown)
	}
	if want := "`pip install kaleido plotly` installs one, which needs Chrome. Plotly chart: bar, y (2 values, 2 to 5)"; !strings.HasSuffix(shown[1].remark, want) {
		t.Errorf("got %q", shown[1].remark)
	}
	if pending, _ := session.claimImages(target, kept, imagesArguments{}); len(pending) != 1 || pending[0].ID != kept[2].ID {
		t.Errorf("pending: %v", pending)
	}
}
