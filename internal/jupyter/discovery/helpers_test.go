package discovery

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

// finderIn returns a Finder that follows command lines only into the given directories,
// so that a test never reaches the kernels and servers of anything else on the machine.
func finderIn(runtimeDir string, reach ...string) *Finder {
	f := NewFinder([]string{runtimeDir})
	f.Reach = func(path string) bool {
		for _, dir := range reach {
			if strings.HasPrefix(path, dir+string(filepath.Separator)) {
				return true
			}
		}
		return false
	}
	return f
}

func tempDir(t testing.TB) string { return canonical(t.TempDir()) }

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func writeJSON(t testing.TB, path string, content map[string]any) string {
	t.Helper()
	data, err := json.Marshal(content)
	if err != nil {
		t.Fatal(err)
	}
	return write(t, path, string(data))
}

// writeConnectionFile writes a file that no kernel stands behind. Fields are names and values in turn.
func writeConnectionFile(t testing.TB, path string, fields ...string) string {
	t.Helper()
	content := map[string]any{"ip": "127.0.0.1", "shell_port": 1, "iopub_port": 2, "control_port": 3, "key": "k"}
	for i := 0; i < len(fields); i += 2 {
		content[fields[i]] = fields[i+1]
	}
	return writeJSON(t, path, content)
}

// scanUntil scans until the kernel of the given file satisfies the condition, and returns it.
func scanUntil(t *testing.T, f *Finder, file, what string, condition func(Kernel) bool) (found Kernel) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("last seen: %+v", found)
		}
	}()
	kerneltest.Eventually(t, what, func() bool {
		found = kernelOf(f, file)
		return condition(found)
	})
	return found
}

func kernelOf(f *Finder, file string) Kernel {
	for _, k := range f.Scan(context.Background()) {
		if k.ConnectionFile == file {
			return k
		}
	}
	return Kernel{}
}

func running(k Kernel) bool { return k.Running }

// start runs a command until the test ends. Its standard input stays open.
func start(t *testing.T, cmd *exec.Cmd) *exec.Cmd {
	t.Helper()
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	}
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd
}
