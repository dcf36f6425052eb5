package recorder

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/choices"
)

// Not parallel: it replaces the executable.
func TestAKilledRecordersReportIsNotItsSuccessors(t *testing.T) {
	defer func(before func() (string, error)) { executable = before }(executable)
	executable = func() (string, error) { return "", os.ErrNotExist }
	entry := choices.In(t.TempDir()).Of(filepath.Join(t.TempDir(), "kernel.json"))
	must(t, entry.Choose(choices.Connected))
	since := time.Unix(1e9, 0).UTC()
	killed, err := tryClaim(entry)
	must(t, err)
	must(t, killed.publish(report{Status: Status{PID: 7, Since: since}, Listening: true}))
	killed.release()

	if err := Start(t.Context(), entry, StartOptions{}); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("Start: %v", err)
	}
	successor, err := tryClaim(entry)
	must(t, err)
	defer successor.release()
	equal(t, "the report before the successor's first", readReport(entry), report{Format: 1, Status: Status{Running: true, Since: since}})
}
