package e2e

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestSaveImage(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	in := func(name string) string { return filepath.Join(sb.Workspace, name) }
	kernel := startNotebook(t, sb, kerneltest.Current(t), "a.ipynb")
	a := startAgent(t, sb)
	a.call("save_image", args{"path": "a.png"}).fails("NOT_FOUND")
	a.run(kernel, showSquares(1)+"\ndisplay(_pil.new('RGB', (3000, 10)))")
	small := a.call("get_images", nil).find(`(i\w+) png 1x1`)
	saved := func(name, wantFormat string, wantWidth int) {
		t.Helper()
		file, err := os.Open(in(name))
		must(t, err)
		defer file.Close()
		if config, format, err := image.DecodeConfig(file); err != nil || format != wantFormat || config.Width != wantWidth {
			t.Errorf("%s is a %s of width %d: %v", name, format, config.Width, err)
		}
	}

	a.call("save_image", args{"path": "plots/new/a.png"}).has("to plots/new/a.png")
	saved("plots/new/a.png", "png", 3000)
	a.call("save_image", args{"id": small, "path": in("plots/new/a.png")}).succeeds()
	saved("plots/new/a.png", "png", 1)
	a.call("save_image", args{"id": small, "path": "a.JPEG"}).succeeds()
	saved("a.JPEG", "jpeg", 1)

	writeFile(t, in("notes.png"), "not a picture")
	must(t, os.Symlink(sb.StateDir, in("leak")))
	must(t, os.Symlink(in("notes.png"), in("link.png")))
	must(t, os.Symlink(filepath.Join(sb.StateDir, "absent.png"), in("dangling.png")))
	for path, code := range map[string]string{
		"notes.png": "DENIED", "link.png": "DENIED", "plots": "NOT_A_FILE", "run.sh": "INVALID_INPUT", "a.svg": "INVALID_INPUT",
		"../a.png": "PATH_ESCAPE", "leak/a.png": "PATH_ESCAPE", "dangling.png": "PATH_ESCAPE", "notes.png/a.png": "STORE_ERROR",
	} {
		a.call("save_image", args{"path": path}).fails(code)
	}
	if notes, _ := os.ReadFile(in("notes.png")); string(notes) != "not a picture" {
		t.Errorf("notes.png became %q", notes)
	}
}
