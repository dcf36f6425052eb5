package kerneltest

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// A test's tier follows from what it asks for:
//
//	make check      nothing but Binary          go test -short
//	make test       Current, RequireProgram     go test
//	make test-full  RequireFull, or any other   KERNELTAP_TEST_FULL=1 go test
//	                environment
//
// Each go test line includes those above it. `make test-full` does not: it runs
// only the tests that `make test` listed as it skipped them. See run-deferred.sh.

// RequireFull leaves a slow test to `make test-full`. Call it before starting a kernel or a server.
func RequireFull(t testing.TB) {
	t.Helper()
	listAsFull(t)
	if os.Getenv("KERNELTAP_TEST_FULL") != "1" && !isSoak() {
		if name, ok := startedIn(t); ok {
			t.Fatalf("%s has started a process, and `make test-full` would repeat that: call kerneltest.RequireFull at its top", name)
		}
		t.Skip("run by `make test-full`, or with KERNELTAP_TEST_FULL=1")
	}
	skipIfShort(t)
}

// Size returns full under `make soak`, which runs the tests whose names begin with TestSoak, and otherwise short.
func Size[T any](short, full T) T {
	if isSoak() {
		return full
	}
	return short
}

func isSoak() bool { return os.Getenv("KERNELTAP_TEST_SOAK") == "1" }

func skipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("needs more than Go: run by `make test`, or without -short")
	}
}

// listAsFull appends the test's package directory and -run pattern to the file that the Makefile names.
func listAsFull(t testing.TB) {
	t.Helper()
	path := os.Getenv("KERNELTAP_TEST_LIST")
	if path == "" {
		return
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	list, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	defer list.Close()
	_, err = fmt.Fprintf(list, "%s\t%s\n", packageDir, pattern)
	must(t, err)
}

// starters holds the names of the tests that have started a kernel or a server.
var starters sync.Map

// startedIn names the test, t or one above it, that has started a kernel or a server.
func startedIn(t testing.TB) (name string, ok bool) {
	for part := range strings.SplitAfterSeq(t.Name(), "/") {
		name += part
		if _, ok := starters.Load(strings.TrimSuffix(name, "/")); ok {
			return strings.TrimSuffix(name, "/"), true
		}
	}
	return "", false
}
