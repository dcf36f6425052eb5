package removed_test

import (
	"slices"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
	"github.com/kerneltap/kerneltap/internal/nb/removed"
	"github.com/kerneltap/kerneltap/internal/nb/removed/removedtest"
)

var libraries = []string{"numpy", "pandas", "scipy", "scikit-learn", "matplotlib", "ipython"}

func TestTableAgreesWithLibraries(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Run("current", func(t *testing.T) { removedtest.Current(t, kerneltest.Current(t).Python, libraries...) })
	t.Run("newest", func(t *testing.T) { removedtest.Current(t, kerneltest.Newest(t).Python, "python", "numpy") })
	t.Run("legacy", func(t *testing.T) {
		removedtest.Older(t, kerneltest.Legacy(t).Python, "python", "numpy", "pandas", "matplotlib", "ipython")
	})
}

func TestEachEntryIsCheckedAndReachable(t *testing.T) {
	// TestSoakRemovedNames has TensorFlow and Keras.
	checked := append([]string{"python", "tensorflow", "keras"}, libraries...)
	table := removed.Load()
	for _, entry := range table.Entries {
		if !slices.Contains(checked, entry.Package) {
			t.Errorf("no test checks %s against %s", entry.Old(), entry.Package)
		}
		if node := table.Root.Find(entry.Path); node.Removed != entry && !slices.Contains(node.Arguments, entry) {
			t.Errorf("%s is hidden by %s", entry.Old(), node.Removed.Old())
		}
	}
}
