package audit

import (
	"os"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/audit/report"
)

func TestNotebooksOfOtherFormatsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.qmd": "", "b.py": "import marimo\r\n\r\napp = marimo.App()", "c.py": "# %%\nx = 1", "d.md": "---\njupyter:\n  jupytext:\n---",
		"paired.py": "# %%\n", "paired.ipynb": "{}", "helpers.py": "import os", "README.md": "# %% of what",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := report.PassedOver(Find(t.Context(), []string{"."}).OtherFormats())
	if !strings.Contains(got, "read: a.qmd (Quarto), b.py (marimo), c.py (Jupytext), d.md (Jupytext). Convert") {
		t.Error(got)
	}
}
