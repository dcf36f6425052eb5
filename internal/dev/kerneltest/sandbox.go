package kerneltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Sandbox is a set of directories that keeps a test apart from other tests and
// from the developer's own Jupyter. Its paths are short and free of symlinks.
type Sandbox struct {
	Workspace  string
	RuntimeDir string
	StateDir   string
	DataDir    string // Jupyter's; it may not exist

	root string
}

// NewSandbox makes a Sandbox that is removed when the test ends.
func NewSandbox(t testing.TB) *Sandbox {
	t.Helper()
	root, err := os.MkdirTemp(shortTempDir, "kt")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	resolved, err := filepath.EvalSymlinks(root)
	must(t, err)

	sb := &Sandbox{root: resolved, DataDir: filepath.Join(resolved, "data")}
	sb.Workspace, sb.RuntimeDir, sb.StateDir = sb.path("work"), sb.path("run"), sb.path("state")
	for _, dir := range []string{sb.Workspace, sb.RuntimeDir, sb.StateDir} {
		must(t, os.Mkdir(dir, 0o700))
	}
	return sb
}

// Environ returns the environment for a process inside the sandbox.
func (sb *Sandbox) Environ() []string {
	own := []string{
		"JUPYTER_RUNTIME_DIR=" + sb.RuntimeDir,
		"JUPYTER_DATA_DIR=" + sb.DataDir,
		"JUPYTER_CONFIG_DIR=" + sb.path("jupyter"),
		"IPYTHONDIR=" + sb.path("ipython"),
		"XDG_CONFIG_HOME=" + sb.path("config"),
		"KERNELTAP_SEARCH_DIR=" + sb.root,
		"KERNELTAP_STATE_DIR=" + sb.StateDir,
		// Shared, because building the font cache takes seconds.
		"MPLCONFIGDIR=" + filepath.Join(moduleRoot, ".tools", "matplotlib"),
	}
	return append(slices.DeleteFunc(os.Environ(), isDevelopersSetting), own...)
}

// Command returns a command that runs in the workspace with the sandbox's environment.
func (sb *Sandbox) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = sb.Workspace
	cmd.Env = sb.Environ()
	return cmd
}

func isDevelopersSetting(entry string) bool {
	prefixes := []string{"JUPYTER", "JPY_", "IPYTHON", "KERNELTAP_", "MPL", "XDG_CONFIG_HOME=", "PYTHONPATH=", "PYTHONSTARTUP=", "PYTHONDONTWRITEBYTECODE="}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
}

func (sb *Sandbox) path(name string) string { return filepath.Join(sb.root, name) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
