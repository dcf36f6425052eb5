//go:build unix

package live

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/tool"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestASlowChartCostsNoOtherImage(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "resvg"), []byte("#!/bin/sh\nexec /bin/sleep 600\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	s := tooltest.For(t, GetImages)
	history := s.Kernel.Kernel.History
	for _, data := range []args{
		{"image/png": pixels(t)},
		{"application/vnd.plotly.v1+json": args{"data": []args{{"type": "bar", "y": []int{2, 5}}}}},
		{"image/svg+xml": "<svg/>"},
	} {
		history.Add(&kernelproto.Message{Header: kernelproto.Header{Type: "display_data"}, Content: []byte(tool.JSON(args{"data": data}))})
	}

	abandoned, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(time.Second, cancel).Stop() // while the renderer hangs
	s.CallAs(abandoned, s.Caller, GetImages, nil)

	limited, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	list, err := tool.As[Images](s.CallAs(limited, s.Caller, GetImages, nil))
	if err != nil || len(list.Images) != 2 || list.Images[0].Picture.Width != 2 {
		t.Fatalf("images count as had by a client that left, or wait for a chart: %+v, %v", list, err)
	}
	if want := "`pip install kaleido plotly` installs one, which needs Chrome. Plotly chart: bar, y (2 values, 2 to 5)"; !strings.HasSuffix(list.Images[1].Remark, want) {
		t.Errorf("got %q", list.Images[1].Remark)
	}
	if !slices.Equal(list.Pending, []string{history.Images()[2].ID}) {
		t.Errorf("pending: %v", list.Pending)
	}
}
