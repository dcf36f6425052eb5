package kerneltest

import (
	"testing"
	"time"
)

// patience bounds every wait. It is long because it only matters to a failing test.
const patience = 90 * time.Second

// Eventually waits until done reports true, and fails the test, naming what it
// waited for, if that never happens.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up after %v waiting for %s", patience, what)
		}
		time.Sleep(pause)
	}
}
