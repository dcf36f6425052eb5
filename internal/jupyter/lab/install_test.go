package lab

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/version"
)

func TestTheExtensionHasTheReleasesVersion(t *testing.T) {
	dir := t.TempDir()
	if _, err := Install(dir); err != nil {
		t.Fatal(err)
	}
	var installed struct{ Version string }
	data, _ := os.ReadFile(filepath.Join(Dir(dir), "package.json"))
	if err := json.Unmarshal(data, &installed); err != nil || installed.Version != version.String() {
		t.Errorf("package.json has version %q, want %s; %v", installed.Version, version.String(), err)
	}
}
