package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/audit/report"
	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/notebook"
)

func TestRulesPageIsCurrent(t *testing.T) {
	compat.RequireFile(t, "docs/rules.md", report.RulesPage(notebook.Rules()))
}
