package rules

import (
	"slices"
	"testing"
	"testing/fstest"

	"github.com/kerneltap/kerneltap/internal/nb/project"
)

// taggedNotebook tags the first of some cells.
func taggedNotebook(tag string, sources ...string) *Notebook {
	doc := documentOf("python", sources...)
	doc.Cells[0].Tags = []string{tag}
	return Prepare(doc, project.New(fstest.MapFS{"nb/a.ipynb": {}, "requirements.txt": {Data: []byte("numpy")}}).Folder("nb"))
}

func TestTagsExcuseACell(t *testing.T) {
	skipping := []string{"skip-execution", "nbval-skip"}
	failing := append([]string{"raises-exception", "nbval-raises-exception"}, skipping...)
	for _, c := range []struct {
		code, source string
		excusedBy    []string
	}{
		{"syntax_error", "x = (", failing},
		{"undefined_name", "nope", failing},
		{"removed_api", "import imp", failing},
		{"platform_only", "import google.colab", failing},
		{"missing_file", "open('no.csv')", failing},
		{"undeclared_import", "import polars", failing},
		{"absolute_paths", "open('/home/ana/a.csv')", failing},
		{"runtime_install", "%pip install rich", skipping},
		{"secret", "password = 'Zq8fjw92kd'", nil},
	} {
		for _, tag := range append([]string{"slow"}, failing...) {
			if found := runRule(t, c.code, taggedNotebook(tag, c.source)); (len(found) == 0) != slices.Contains(c.excusedBy, tag) {
				t.Errorf("%s under %s: %v", c.code, tag, found)
			}
		}
	}
}

func TestCellsBelowASkippedOne(t *testing.T) {
	wantFindings(t, "used_before_defined", taggedNotebook("skip-execution", "x = 1\ndel x", "x"))
	wantFindings(t, "undeclared_import", taggedNotebook("skip-execution", "import polars", "import polars"), "2:1 polars")
	if faults := taggedNotebook("skip-execution", "x = (").Faults(); faults != nil {
		t.Errorf("an edit would mention %v", faults)
	}
}
