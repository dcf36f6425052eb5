//go:build unix

package kerneltest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// TestEachTestRunsInOneTier runs itself again as the Makefile would, and there plays a small suite.
func TestEachTestRunsInOneTier(t *testing.T) {
	if os.Getenv("KERNELTAP_TEST_SUITE") != "" {
		for _, name := range []string{"quick", "slow", "slow but quick", "slow (a|b) [c/d"} {
			t.Run(name, func(t *testing.T) {
				if !strings.HasSuffix(name, "quick") {
					kerneltest.RequireFull(t)
				}
			})
		}
		return
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	list := filepath.Join(t.TempDir(), "list")
	requirePassed := func(command *exec.Cmd, variable string, want ...string) {
		t.Helper()
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "KERNELTAP_TEST_SUITE=1", variable}
		output, err := command.CombinedOutput()
		var passed []string
		for _, match := range regexp.MustCompile(`--- PASS: \w+/(\S+)`).FindAllSubmatch(output, -1) {
			passed = append(passed, string(match[1]))
		}
		if err != nil || !slices.Equal(passed, want) {
			t.Errorf("want %q to pass: %v\n%s", want, err, output)
		}
	}
	requirePassed(exec.Command(self, "-test.v", "-test.run="+t.Name()), "KERNELTAP_TEST_LIST="+list, "quick", "slow_but_quick")
	requirePassed(exec.Command("./run-deferred.sh", list, self, "-test.v"), "KERNELTAP_TEST_FULL=1", "slow", "slow_(a|b)_[c/d")
}
