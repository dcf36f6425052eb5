package recorder

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/state/choices"
)

func TestRecordingsExpireThoughTheConnectionFileStays(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	for name, c := range map[string]struct {
		age            time.Duration
		pid            int
		recorded, kept bool
	}{
		"a recent one":                  {age: time.Hour, kept: true},
		"a dead kernel's":               {age: 2 * day},
		"a living kernel's":             {age: 2 * day, pid: os.Getpid(), kept: true},
		"one whose pid may be reused":   {age: 8 * day, pid: os.Getpid()},
		"one that a recorder still has": {age: 8 * day, recorded: true, kept: true},
	} {
		store, file := choices.In(t.TempDir()), filepath.Join(t.TempDir(), "kernel.json")
		must(t, os.WriteFile(file, []byte("{}"), 0o600))
		entry := store.Of(file)
		must(t, entry.Choose(choices.Connected))
		must(t, prepare(entry, c.pid))
		path := pathOf(entry, journalName)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-c.age)))
		if c.recorded {
			held, err := tryClaim(entry)
			must(t, err)
			t.Cleanup(held.release)
		}
		Expire(t.Context(), store)
		equal(t, name+" is kept", exists(path), c.kept)
		equal(t, "the choice for "+name, entry.Choice(), choices.Connected)
	}
}
