package e2e

import (
	"os"
	"testing"

	"github.com/kerneltap/kerneltap/internal/kerneltest"
)

// soakSize returns full under `make soak` and short under `make test-full`, and skips the
// test elsewhere. `make soak` runs the tests whose names begin with TestSoak.
func soakSize[T any](t *testing.T, short, full T) T {
	t.Helper()
	if os.Getenv("KERNELTAP_TEST_SOAK") == "1" {
		return full
	}
	kerneltest.RequireFull(t)
	return short
}
