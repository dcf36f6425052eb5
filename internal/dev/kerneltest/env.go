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
	skipIfShort(t)
	return Env{Name: "current", Python: installed(t, "current", venvPython, "make test")}
}

// Legacy returns the environment with ipykernel 6, IPython 8 and Jupyter
// Server 2.14.
func Legacy(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "legacy")
}

// Collaboration returns the environment with JupyterLab and jupyter-collaboration.
func Collaboration(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "lab-collaboration")
}

// Newest returns the environment with the newest Python, ipykernel and NumPy.
func Newest(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "newest")
}

// Soak returns an environment with torch that only `make soak` installs, for a Python such as "3.9".
func Soak(t testing.TB, python string) Env {
	t.Helper()
	name := "soak" + strings.ReplaceAll(python, ".", "")
	return Env{Name: name, Python: installed(t, name, venvPython, "make soak")}
}

// TensorFlow returns the environment with TensorFlow and Keras, which only `make soak` installs.
func TensorFlow(t testing.TB) Env {
	t.Helper()
	return Env{Name: "tensorflow", Python: installed(t, "tensorflow", venvPython, "make soak")}
}

// Lazy returns the environment with database, out-of-core and gevent libraries, on ipykernel 6.
func Lazy(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "lazy")
}

// GitServer returns the path of the official MCP server for git.
func GitServer(t testing.TB) string {
	t.Helper()
	return inFullEnv(t, "mounts", "bin/mcp-server-git")
}

// OldestLab returns the environment with JupyterLab 4.0 and Notebook 7.0.
func OldestLab(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "lab-oldest")
}

// Notebook returns the environment with the current Notebook 7.
func Notebook(t testing.TB) Env {
	t.Helper()
	return fullEnv(t, "lab-notebook")
}

// EachEnv runs test as a parallel subtest on Current and on Legacy.
func EachEnv(t *testing.T, test func(t *testing.T, env Env)) {
	t.Helper()
	run := func(name string, find func(testing.TB) Env) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, find(t))
		})
	}
	run("current", Current)
	run("legacy", Legacy)
}

// RequireProgram returns the path of the first of names that is installed.
// With none, the test is skipped, or fails under CI.
func RequireProgram(t testing.TB, names ...string) string {
	t.Helper()
	skipIfShort(t)
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	advice := "install " + strings.Join(names, " or ")
	if os.Getenv("CI") != "" {
		t.Fatalf("cannot skip under CI: %s", advice)
	}
	t.Skip(advice)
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

// Binary returns the path of the kerneltap command, built from this checkout as `make build` does.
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
	dir := filepath.Join(moduleRoot, "bin", "test")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	// Packages are tested side by side: build apart, then move into place.
	scratch, err := os.MkdirTemp(dir, "build")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	built, path := filepath.Join(scratch, binaryName), filepath.Join(dir, binaryName)
	_ = os.Link(path, built) // Go does not link again if this is up to date.
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", built, "./cmd/kerneltap")
	build.Dir = moduleRoot
	build.Env = append(startEnviron, "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", errors.Join(err, errors.New(string(output)))
	}
	return path, os.Rename(built, path)
})

// Read at start-up, before a test can change the directory or the environment.
var (
	packageDir, moduleRoot, errNoRoot = findDirs()
	startEnviron                      = os.Environ()
)

func findDirs() (start, root string, err error) {
	if start, err = os.Getwd(); err != nil {
		return "", "", err
	}
	if start, err = filepath.EvalSymlinks(start); err != nil {
		return "", "", err
	}
	for root = start; !exists(filepath.Join(root, "go.mod")); root = filepath.Dir(root) {
		if filepath.Dir(root) == root {
			return "", "", errors.New("no go.mod above the working directory: run tests with `go test`")
		}
	}
	return start, root, nil
}

func fullEnv(t testing.TB, name string) Env {
	t.Helper()
	return Env{Name: name, Python: inFullEnv(t, name, venvPython)}
}

// inFullEnv returns the path of a file in an environment that only `make test-full` installs.
func inFullEnv(t testing.TB, env, file string) string {
	t.Helper()
	RequireFull(t)
	return installed(t, env, file, "make test-full")
}

var reportedMissing sync.Map

// installed returns the path of a file in an environment. If it is missing, the first test of a
// package to ask fails, because go test says nothing of skips.
func installed(t testing.TB, env, file, madeBy string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(filepath.Join(Root(t), ".tools", env)) // checkouts can share .tools
	path := filepath.Join(dir, file)
	if err != nil || !exists(path) {
		if _, reported := reportedMissing.LoadOrStore(env, true); reported {
			t.Skipf(".tools/%s is not installed", env)
		}
		t.Fatalf("the tests that need .tools/%s cannot run: `%s` installs it, and `go test -short` leaves them out", env, madeBy)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
