// Package kerneltest starts real Jupyter kernels and servers for tests.
//
// The user at the notebook is played by jupyter_client, in a process of its
// own, so nothing here shares code with what it tests. Helpers fail the test
// themselves, and stop what they started when the test ends.
package kerneltest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// Env is a Python environment made by the Makefile from testdata/envs.
type Env struct {
	Name   string
	Python string
}

// Current returns the environment with ipykernel 7 and the current JupyterLab.
func Current(t testing.TB) Env {
	t.Helper()
	return findEnv(t, "current", "make test")
}

// Legacy returns the environment with ipykernel 6, IPython 8 and Jupyter
// Server 2.14. Only the full suite has it, so call RequireFull first.
func Legacy(t testing.TB) Env {
	t.Helper()
	return findEnv(t, "legacy", "make test-full")
}

// EachEnv runs test as a parallel subtest on Current and, in the full suite, on Legacy.
func EachEnv(t *testing.T, test func(t *testing.T, env Env)) {
	t.Helper()
	run := func(name string, find func(testing.TB) Env) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, find(t))
		})
	}
	run("current", Current)
	if isFull() {
		run("legacy", Legacy)
	}
}

// RequireFull skips the test unless the full suite is running.
func RequireFull(t testing.TB) {
	t.Helper()
	if !isFull() {
		t.Skip("part of the full suite: run `make test-full`")
	}
}

// RequireProgram returns the path of the first of names that is installed.
// With none, the test is skipped, or fails under CI.
func RequireProgram(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	skipMissing(t, "install "+strings.Join(names, " or "))
	return ""
}

// Root returns the directory that holds go.mod.
func Root(t testing.TB) string {
	t.Helper()
	if errNoRoot != nil {
		t.Fatal(errNoRoot)
	}
	return moduleRoot
}

// Binary returns the path of the kerneltap command, built once per test process.
func Binary(t testing.TB) string {
	t.Helper()
	Root(t)
	path, err := buildOnce()
	if err != nil {
		t.Fatalf("building kerneltap: %v", err)
	}
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	dir := filepath.Join(moduleRoot, ".tools", "testbin")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	// Packages are tested side by side: build apart, then move into place.
	scratch, err := os.MkdirTemp(dir, "build")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	built := filepath.Join(scratch, binaryName)
	build := exec.Command("go", "build", "-buildvcs=false", "-o", built, "./cmd/kerneltap")
	build.Dir = moduleRoot
	build.Env = startEnviron
	if output, err := build.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(output)))
	}
	path := filepath.Join(dir, binaryName)
	return path, os.Rename(built, path)
})

// Read at start-up, before a test can change the directory or the environment.
var (
	moduleRoot, errNoRoot = findModuleRoot()
	startEnviron          = os.Environ()
)

func findModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "go.mod")) {
		if filepath.Dir(dir) == dir {
			return "", errors.New("no go.mod above the working directory: run tests with `go test`")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

func findEnv(t testing.TB, name, madeBy string) Env {
	t.Helper()
	python := filepath.Join(Root(t), ".tools", name, venvPython)
	if !exists(python) {
		skipMissing(t, "no "+name+" Python environment: run `"+madeBy+"`")
	}
	return Env{Name: name, Python: python}
}

func skipMissing(t testing.TB, advice string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("cannot skip under CI: %s", advice)
	}
	t.Skip(advice)
}

func isFull() bool { return os.Getenv("KERNELTAP_TEST_FULL") == "1" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
