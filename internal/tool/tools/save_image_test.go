package tools

import (
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/fakekernel"
	"github.com/kerneltap/kerneltap/internal/state/settings"
	"github.com/kerneltap/kerneltap/kernelproto"
)

func TestSaveImageSaysWhatItWrote(t *testing.T) {
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const svg = "<svg></svg>"
	target := fakekernel.New(t, fakekernel.Options{}).Kernel
	target.History.Add(&kernelproto.Message{
		Channel: kernelproto.IOPub, Header: kernelproto.Header{ID: "m", Type: "display_data"},
		Content: []byte(`{"data": {"image/svg+xml": "` + svg + `"}}`),
	})
	session := (&Registry{settings: settings.Settings{Workspace: workspace}}).NewSession()
	result, err := saveImage(t.Context(), session, target, saveArguments{Path: filepath.Join(workspace, "plots", "a.svg")})
	if want := (savedData{target.History.Images()[0].ID, "plots/a.svg", len(svg)}); err != nil || result.Data != want {
		t.Errorf("got %+v, %v; want %+v", result.Data, err, want)
	}
}
