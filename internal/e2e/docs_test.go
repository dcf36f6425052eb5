package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/frozen"
	"github.com/kerneltap/kerneltap/internal/report"
	"github.com/kerneltap/kerneltap/notebook"
)

func TestRulesPageIsCurrent(t *testing.T) {
	frozen.RequireFile(t, "docs/rules.md", report.RulesPage(notebook.Rules()))
}
