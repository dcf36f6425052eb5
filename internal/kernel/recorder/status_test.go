package recorder

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/compat"
	"github.com/kerneltap/kerneltap/internal/state/choices"
	"github.com/kerneltap/kerneltap/internal/state/formats"
)

func TestKeptStatus(t *testing.T) {
	want := report{Status: Status{Running: true, PID: 4242, Since: time.Unix(1_700_000_000, 0).UTC(), Problem: "the disk is full"}, Listening: true}
	for i, dir := range compat.Samples(t, "recorder", formats.RecorderStatus.Version, func(dir string) {
		entry := choices.Entry{ConnectionFile: "/example/kernel.json", Dir: dir}
		must(t, entry.Choose(choices.Connected))
		must(t, prepare(entry, 4241))
		held, err := tryClaim(entry)
		must(t, err)
		defer held.release()
		must(t, held.publish(want))
	}) {
		entry := choices.Entry{Dir: dir}
		held, err := tryClaim(entry)
		must(t, err)
		want.Format = i + 1
		if got := readReport(entry); got != want || kernelPID(entry) != 4241 {
			t.Errorf("got %+v, of the kernel %d", got, kernelPID(entry))
		}
		held.release()

		newer := []byte(`{"format": 999, "pid": "of another type"}`)
		must(t, os.WriteFile(pathOf(entry, statusName), newer, 0o600))
		for _, said := range []string{StatusOf(entry).Problem, prepare(entry, 1).Error()} {
			if !strings.Contains(said, "from a newer kerneltap") {
				t.Errorf("a newer status gave %q", said)
			}
		}
		if now, _ := os.ReadFile(pathOf(entry, statusName)); !bytes.Equal(now, newer) || !isNewer(entry) {
			t.Errorf("a newer status became %q, or would expire", now)
		}
	}
}
