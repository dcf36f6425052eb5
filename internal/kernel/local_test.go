package kernel

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/fault"
)

func TestReadNotebook(t *testing.T) {
	dir := t.TempDir()
	saved, empty := filepath.Join(dir, "saved.ipynb"), filepath.Join(dir, "empty.ipynb")
	for path, content := range map[string]string{saved: "{}", empty: ""} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, limit := range []int64{2, math.MaxInt64} {
		if data, savedAt, err := readNotebook(saved, "name", limit); string(data) != "{}" || savedAt.IsZero() || err != nil {
			t.Errorf("limit %d: got %q, %v, %v", limit, data, savedAt, err)
		}
	}
	for path, want := range map[string]fault.Code{
		"": fault.NotFound, empty: fault.NotFound, saved + ".moved": fault.NotFound, dir: fault.NotAFile, saved: fault.TooLarge,
	} {
		if _, _, err := readNotebook(path, "name", 1); err == nil || Classify(err).Code != want {
			t.Errorf("%q: got %v, want %s", path, err, want)
		}
	}
}
