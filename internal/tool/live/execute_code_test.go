package live

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kerneltap/kerneltap/capture"
)

func TestProgressComesOnceASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []string
		var started atomic.Bool
		stop := ReportEverySecond(t.Context(), func(message string) { got = append(got, message) }, &started)
		time.Sleep(1500 * time.Millisecond)
		started.Store(true)
		time.Sleep(2 * time.Second)
		stop()
		if want := []string{"Waiting for the kernel to be free (1s)", "Running (2s)", "Running (3s)"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestOnlyCodeThatStartedIsBlamedForAKernelsEnd(t *testing.T) {
	for id, want := range map[string]string{"": "before this code was seen to start", "r1": "while running this code"} {
		got := endedUnder(capture.Run{ID: id, Status: capture.StatusLost}, "the output").Error()
		if !strings.Contains(got, want) || strings.Contains(got, "the output") != (id != "") {
			t.Errorf("run %q: %s", id, got)
		}
	}
}
