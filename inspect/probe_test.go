package inspect_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// TestProbeSuite runs the probe's own pytest suite against real libraries.
func TestProbeSuite(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		runPytest(t, env)
	})
	t.Run("lazy", func(t *testing.T) {
		t.Parallel()
		runPytest(t, kerneltest.Lazy(t), "test_lazy.py", "test_objects.py", "test_mapped.py", "-k", "test_lazy or test_objects or polars")
	})
	t.Run("newest", func(t *testing.T) {
		t.Parallel()
		runPytest(t, kerneltest.Newest(t), "test_frames.py", "test_lazy.py", "test_mapped.py")
	})
}

func runPytest(t *testing.T, env kerneltest.Env, files ...string) {
	t.Helper()
	dir := filepath.Join("probe", "tests")
	// Go reuses a cached result unless the test itself has looked at the files that changed.
	if _, err := os.ReadDir(dir); err != nil {
		t.Fatal(err)
	}
	args := append([]string{"-B", "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider"}, files...)
	pytest := exec.CommandContext(t.Context(), env.Python, args...)
	pytest.Dir = dir
	output, err := pytest.CombinedOutput()
	if err != nil {
		t.Fatalf("pytest: %v\n%s", err, output)
	}
	t.Logf("%s", output)
}
