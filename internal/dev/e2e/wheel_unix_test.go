//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/base/version"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func wheelRun(t *testing.T, dir, program string, arguments ...string) string {
	t.Helper()
	cmd := exec.Command(program, arguments...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, output)
	}
	return string(output)
}

// wheelClone commits the work tree as it is now to a repository of its own.
func wheelClone(t *testing.T) string {
	t.Helper()
	git, clone := kerneltest.RequireProgram(t, "git"), t.TempDir()
	wheelRun(t, clone, git, "init", "--quiet")
	wheelRun(t, kerneltest.Root(t), git, "--git-dir", filepath.Join(clone, ".git"), "--work-tree", ".", "add", "--all")
	wheelRun(t, clone, git, "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false", "commit", "--quiet", "-m", "Test")
	wheelRun(t, clone, git, "checkout", "--quiet", ".")
	return clone
}

// wheelEnv makes a new environment outside the checkout. Nothing activates it.
func wheelEnv(t *testing.T, uv string, base kerneltest.Env, packages ...string) kerneltest.Env {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new env")
	wheelRun(t, "", uv, "venv", "--quiet", "--python", base.Python, dir)
	wheelRun(t, "", uv, append([]string{"pip", "install", "--quiet", "--python", dir, "ipykernel", "matplotlib"}, packages...)...)
	return kerneltest.Env{Name: "new", Python: filepath.Join(dir, "bin", "python")}
}

func wheelBinary(env kerneltest.Env) string {
	return filepath.Join(filepath.Dir(env.Python), "kerneltap")
}

func wheelKeepsTheNextPlot(t *testing.T, env kerneltest.Env) {
	t.Helper()
	requireParts(t, wheelRun(t, "", wheelBinary(env), "version"), version.String())
	sb := kerneltest.NewSandbox(t)
	kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Dir: t.TempDir()})
	kernel.Start("%load_ext kerneltap")
	kernel.MustRun(pkgPlot)
	a := startAgentCommand(t, sb.Command(wheelBinary(env), "mcp"))
	if r := a.until("Captured 1 image(s)", "get_images", args{}).has("In[2]"); len(r.pictures) != 1 {
		t.Errorf("got %d pictures", len(r.pictures))
	}
}

func TestInstalledPackage(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	uv := kerneltest.RequireProgram(t, filepath.Join(kerneltest.Root(t), ".tools", "uv", "bin", "uv"))
	clone := wheelClone(t)
	withoutGo := "PATH=" + t.TempDir()

	t.Run("pip from a git URL", func(t *testing.T) {
		env := wheelEnv(t, uv, kerneltest.Legacy(t), "pip")
		wheelRun(t, "", env.Python, "-m", "pip", "install", "--quiet", "git+file://"+clone)
		wheelKeepsTheNextPlot(t, env)
	})

	t.Run("source without Go", func(t *testing.T) {
		build := exec.Command(kerneltest.Current(t).Python, "-m", "hatchling", "build", "--target", "wheel", "--directory", t.TempDir())
		build.Dir, build.Env = clone, append(os.Environ(), withoutGo)
		if output, err := build.CombinedOutput(); err == nil || !strings.Contains(string(output), "needs Go") {
			t.Errorf("%v\n%s", err, output)
		}
	})

	t.Run("uv from the wheel", func(t *testing.T) {
		// uv makes the wheel from the sdist, which shows that to be whole.
		wheelRun(t, clone, uv, "build", "--quiet")
		wheels, _ := filepath.Glob(filepath.Join(clone, "dist", "kerneltap-"+version.String()+"-py3-none-*.whl"))
		if len(wheels) != 1 || strings.HasSuffix(wheels[0], "any.whl") {
			t.Fatalf("built %q", wheels)
		}
		requireParts(t, wheelRun(t, "", kerneltest.Current(t).Python, "-m", "zipfile", "--list", wheels[0]), "kerneltap/py.typed", "licenses/LICENSE",
			"labextensions/kerneltap/package.json", "labextensions/kerneltap/static/plugin.js", "jupyter_server_config.d/kerneltap.json")
		env := wheelEnv(t, uv, kerneltest.Current(t), "jupyterlab>=4.4,<5")
		wheelRun(t, "", "env", withoutGo, uv, "pip", "install", "--quiet", "--no-index", "--python", env.Python, wheels[0])
		wheelKeepsTheNextPlot(t, env)

		t.Run("in JupyterLab", func(t *testing.T) {
			browser := kerneltest.RequireProgram(t, "chromium", "chromium-browser", "google-chrome")
			sb := kerneltest.NewSandbox(t)
			server := sb.StartServer(t, env)
			script := filepath.Join(kerneltest.Root(t), "internal", "dev", "e2e", "testdata", "lab_launcher.py")
			page := sb.Command(kerneltest.Current(t).Python, script, wheelBinary(env), browser, server.URL, server.Token)
			if output, err := page.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	})
}
