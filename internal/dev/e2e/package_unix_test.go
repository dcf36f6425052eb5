//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

const (
	pkgPlot        = "import matplotlib.pyplot as plt\nplt.plot([3, 1, 4]);"
	pkgNoChildren  = "import psutil; assert psutil.Process().children() == []"
	pkgQuickImage  = "import PIL.Image; PIL.Image.new('RGB', (40, 30))"
	pkgSleepingRun = "print('asleep', flush=True); __import__('time').sleep(600)"
)

// pkgLayOut puts the package and its kernelspec where an installer would, without a build.
func pkgLayOut(t *testing.T, sb *kerneltest.Sandbox) (variables map[string]string, binary string) {
	t.Helper()
	site := filepath.Join(t.TempDir(), "lib", "site-packages")
	must(t, os.CopyFS(filepath.Join(site, "kerneltap"), os.DirFS(filepath.Join(kerneltest.Root(t), "python", "kerneltap"))))
	writeFile(t, filepath.Join(site, "kerneltap-0.dist-info", "RECORD"), "../../kerneltap,,\n")
	binary = filepath.Join(site, "..", "..", "kerneltap")
	must(t, os.Symlink(kerneltest.Binary(t), binary))
	spec, err := os.ReadFile(filepath.Join(kerneltest.Root(t), "kernel.json"))
	must(t, err)
	writeFile(t, filepath.Join(sb.DataDir, "kernels", "kerneltap", "kernel.json"), string(spec))
	return map[string]string{"PYTHONPATH": site}, binary
}

// pkgRecorders returns the pids of the processes that record a kernel.
func pkgRecorders(kernel *kerneltest.Kernel) (pids []int32) {
	processes, _ := ps.Processes()
	for _, process := range processes {
		if line, _ := process.Cmdline(); strings.Contains(line, "kerneltap record ") && strings.Contains(line, kernel.ConnectionFile) {
			pids = append(pids, process.Pid)
		}
	}
	return pids
}

func pkgAwaitRecorders(t *testing.T, kernel *kerneltest.Kernel, count int) string {
	t.Helper()
	var pids []int32
	kerneltest.Eventually(t, fmt.Sprint(count, " recorder(s)"), func() bool {
		pids = pkgRecorders(kernel)
		return len(pids) == count
	})
	return fmt.Sprint(pids)
}

func pkgInterrupt(t *testing.T, kernel *kerneltest.Kernel) {
	t.Helper()
	cell := kernel.Start(pkgSleepingRun)
	cell.WaitOutput("asleep")
	kernel.Interrupt()
	requireParts(t, cell.Wait().ErrorName, "KeyboardInterrupt")
}

func pkgImages(t *testing.T, sb *kerneltest.Sandbox, count int) {
	t.Helper()
	a := startAgent(t, sb)
	defer a.stop()
	a.until(fmt.Sprintf("Captured %d image(s)", count), "get_images", args{})
}

func TestMagics(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		variables, binary := pkgLayOut(t, sb)
		outside := t.TempDir()
		notebook := filepath.Join(outside, "-a $(b) 'c'.ipynb")
		writeFile(t, notebook, notebookOf("!pip install rich"))
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Dir: outside, Notebook: notebook, Variables: variables})
		names := func() string {
			return kernel.MustRun("print([name for name in sorted(globals()) if not name.startswith('_i')])").Stdout
		}
		before := names()

		loaded := kernel.MustRun("%load_ext kerneltap")
		requireParts(t, loaded.Stdout, "connected", "Recording")
		if loaded.Stderr != "" || len(loaded.Displays) > 0 {
			t.Errorf("loading showed more than its note: %+v", loaded)
		}
		kernel.MustRun("display(__import__('PIL.Image').Image.new('RGB', (40, 30)))")
		recorder := pkgAwaitRecorders(t, kernel, 1)
		kernel.MustRun("%load_ext kerneltap\n%reload_ext kerneltap\n%cd /")
		pkgInterrupt(t, kernel)
		if now := pkgAwaitRecorders(t, kernel, 1); now != recorder {
			t.Errorf("the recorder was %s and is %s", recorder, now)
		}
		pkgImages(t, sb, 1)

		requireParts(t, kernel.MustRun("%kerneltap").Stdout, "Recording", kernel.ID, filepath.Base(notebook))
		requireParts(t, kernel.MustRun("%kerneltap audit").Stdout, "runtime_install")
		requireParts(t, kernel.MustRun("%kerneltap audit --format 'x; echo y'").Stdout, `"x; echo y"`)
		requireParts(t, kernel.Run("%kerneltap nonsense").Stderr, "no command 'nonsense'", "audit")
		requireParts(t, kernel.Run("%kerneltap audit 'open").Stderr, "No closing quotation")

		requireParts(t, kernel.MustRun("%unload_ext kerneltap").Stdout, "disconnected")
		pkgAwaitRecorders(t, kernel, 0)
		startAgent(t, sb).call("get_images", args{}).has("targets: []")
		requireParts(t, kernel.Run("%kerneltap").Stderr, "not found")

		must(t, os.Remove(binary))
		requireParts(t, kernel.MustRun("%load_ext kerneltap").Stderr, "program is missing", "%reload_ext")
		if after := names(); after != before {
			t.Errorf("the names were %s and are %s", before, after)
		}
	})
}

func TestMagicsNeedAKernel(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	variables, _ := pkgLayOut(t, sb)
	terminal := sb.Command(kerneltest.Current(t).Python, "-m", "IPython", "-c", "%load_ext kerneltap\n%kerneltap\n%unload_ext kerneltap")
	terminal.Env = append(terminal.Env, "PYTHONPATH="+variables["PYTHONPATH"])
	if output, err := terminal.CombinedOutput(); err != nil || strings.Count(string(output), "needs a Jupyter kernel") != 2 {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestKernelspecsRecordFromTheFirstCell(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	for _, spec := range []string{"kerneltap", "python3-kerneltap"} {
		t.Run(spec, func(t *testing.T) {
			t.Parallel()
			kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) { pkgUseSpec(t, env, spec) })
		})
	}
}

func pkgUseSpec(t *testing.T, env kerneltest.Env, spec string) {
	sb := kerneltest.NewSandbox(t)
	variables, _ := pkgLayOut(t, sb)
	pkgInstallKernel(t, sb, env, kerneltest.Binary(t))
	outside := t.TempDir()
	writeFile(t, filepath.Join(outside, "kerneltap.py"), "raise SystemExit('imported from the working directory')")
	writeFile(t, filepath.Join(outside, "kerneltap.yaml"), "broken: [")
	kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Spec: spec, Dir: outside, Variables: variables})

	kernel.MustRun(pkgQuickImage)
	kernel.MustRun(fmt.Sprintf("import os, sys; assert (os.getpid(), sys.executable) == (%d, %q)\n%s", kernel.PID(), env.Python, pkgNoChildren))
	pkgInterrupt(t, kernel)
	kernel.Restart()
	kernel.MustRun(pkgQuickImage)
	pkgAwaitRecorders(t, kernel, 1)
	pkgImages(t, sb, 2)

	// Only a kernel known to be ipykernel answers in mid-cell.
	cell := kernel.Hold("stage = 'held'", "")
	runCommand(t, sb, 0, "vars", "--kernel", kernel.ID).awaitPrinted("stage: str = 'held'")
	cell.Release()
	cell.Wait()

	runCommand(t, sb, 0, "disconnect", kernel.ID)
	kernel.Restart()
	var listed struct {
		Kernels []struct {
			PID                 int
			Connected, Recorded bool
		}
	}
	runCommand(t, sb, 0, "kernels", "--json").decode(&listed)
	requireParts(t, fmt.Sprint(listed.Kernels), fmt.Sprintf("{%d false false}", kernel.PID()))
}

func pkgInstallKernel(t *testing.T, sb *kerneltest.Sandbox, env kerneltest.Env, binary string) {
	t.Helper()
	install := sb.Command(binary, "install-kernel")
	install.Env = append(install.Env, "PATH="+filepath.Dir(env.Python))
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestKernelStartsWhenRecordingCannot(t *testing.T) {
	kerneltest.RequireFull(t)
	t.Parallel()
	env, sb := kerneltest.Current(t), kerneltest.NewSandbox(t)
	variables, binary := pkgLayOut(t, sb)
	program, err := os.ReadFile(binary)
	must(t, err)
	must(t, os.Remove(binary))
	// A fork in another test could keep a program that we write busy.
	syscall.ForkLock.RLock()
	err = os.WriteFile(binary, program, 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	pkgInstallKernel(t, sb, env, binary)
	start := func(spec string, variables map[string]string) {
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Spec: spec, Variables: variables})
		kernel.MustRun(pkgNoChildren)
		if pids := pkgRecorders(kernel); pids != nil {
			t.Errorf("%s with %v is recorded by %v", spec, variables, pids)
		}
		kernel.Shutdown()
	}

	start("python3-kerneltap", map[string]string{"KERNELTAP_STATE_DIR": filepath.Join(binary, "under a file")})
	must(t, os.Remove(binary))
	start("python3-kerneltap", nil)
	start("kerneltap", variables)
	start("kerneltap", nil) // not even the package
}

func TestLaunchEndsAsItsKernelDoes(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	runCommand(t, sb, 7, "launch", "--", "sh", "-c", "exit 7", "--json")
	missing := runCommand(t, sb, 2, "launch", "--", "no-such-kernel")
	requireParts(t, missing.stderr.String(), "cannot start the kernel", "no-such-kernel")
}
