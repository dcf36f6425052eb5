package e2e

import (
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/nb/removed/removedtest"
)

func TestSoakRemovedNames(t *testing.T) {
	if !kerneltest.Size(false, true) {
		t.Skip("run by `make soak`, which installs TensorFlow")
	}
	removedtest.Current(t, kerneltest.TensorFlow(t).Python, "tensorflow", "keras")
}
