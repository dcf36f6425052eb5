package charts

import (
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestSurvey(t *testing.T) {
	bin := filepath.Dir(kerneltest.Current(t).Python)
	t.Setenv("PATH", t.TempDir())
	if got := Survey(t.Context(), nil); got != (Installed{}) {
		t.Errorf("with nothing on PATH: %+v", got)
	}
	t.Setenv("PATH", bin)
	if got := Survey(t.Context(), nil); filepath.Dir(got.Vega) != bin || got != (Installed{got.Vega, got.Vega, got.Vega}) {
		t.Errorf("with the libraries in %s: %+v", bin, got)
	}
}
