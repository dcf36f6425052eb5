package redact_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/inspect"
	"github.com/kerneltap/kerneltap/internal/dev/tooltest"
	"github.com/kerneltap/kerneltap/internal/tool/redact"
)

func TestAChartsLabelsAreRedactedBeforeItIsDrawn(t *testing.T) {
	fake := tooltest.For(t).Kernel
	fake.Answers = map[inspect.Operation]string{"curves": `{"lines": [{"label": "postgres://ana:horse123@db/x"}],
		"xLabel": "password, by position", "ticks": [{"label": "'correct horse'"}]}`}
	curves, err := redact.Redactor{}.View(fake.Kernel, nil).Curves(t.Context(), "logins")
	if text := fmt.Sprint(curves); err != nil || strings.Contains(text, "horse") || !strings.Contains(text, "postgres") {
		t.Errorf("got %s, %v", text, err)
	}
}
