package e2e

import (
	"bufio"
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestOfficialSDKCallsTheTools(t *testing.T) {
	t.Parallel()
	// The SDK's "auto" takes the newest revision, and "legacy" the initialize handshake.
	for _, mode := range []string{"auto", "legacy"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			sb := kerneltest.NewSandbox(t)
			kernel := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{
				Notebook: filepath.Join(sb.Workspace, "shop.ipynb"),
			})
			kernel.MustRun("prices = [3, 5, 8]")
			writeFile(t, filepath.Join(sb.Workspace, "shop.ipynb"), notebookOf("!pip install rich"))

			script := sdkScript(t, sb, "sdk_client.py", mode)
			if kerneltest.CanCopy() {
				script.Env = append(script.Env, "KERNELTAP_TEST_COPIES=1")
			}
			sdkRunWithPause(t, script, func() {
				kernel.MustRun("import PIL.Image\nPIL.Image.new('RGB', (40, 30), 'red')")
				kernel.Run("def share(items, people):\n    total = sum(items)\n    return total / people\nshare(prices, 0)")
			})
		})
	}
}

// sdkScript prepares a script from testdata, whose first argument is the kerneltap command.
func sdkScript(t *testing.T, sb *kerneltest.Sandbox, name string, rest ...string) *exec.Cmd {
	t.Helper()
	script := filepath.Join(kerneltest.Root(t), "internal", "dev", "e2e", "testdata", name)
	return sb.Command(kerneltest.Current(t).Python, append([]string{script, kerneltest.Binary(t)}, rest...)...)
}

// sdkRunWithPause runs a script that prints one line and then waits for its
// stdin to close. It calls meanwhile during that wait.
func sdkRunWithPause(t *testing.T, script *exec.Cmd, meanwhile func()) {
	t.Helper()
	var stderr bytes.Buffer
	script.Stderr = &stderr
	stdin, stdinErr := script.StdinPipe()
	stdout, stdoutErr := script.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, script.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = stdin.Close()
		if err := script.Wait(); err != nil {
			t.Errorf("%v\n%s", err, &stderr)
		}
	}()
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatalf("the script ended before its pause: %v", err)
	}
	meanwhile()
}
