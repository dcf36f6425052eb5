//go:build unix

package discovery

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kerneltap/kerneltap/internal/base/kinds"
	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestRuntimeDirsAgreeWithJupyter(t *testing.T) {
	t.Setenv("JUPYTER_RUNTIME_DIR", "")
	t.Setenv("JUPYTER_DATA_DIR", "")
	t.Setenv("HOME", tempDir(t))
	t.Setenv("XDG_DATA_HOME", "")
	for _, platformDirs := range []string{"0", "1"} {
		t.Setenv("JUPYTER_PLATFORM_DIRS", platformDirs)
		cmd := kerneltest.NewSandbox(t).Command(kerneltest.Current(t).Python, "-c", "import jupyter_core.paths as p; print(p.jupyter_runtime_dir())")
		cmd.Env = os.Environ()
		out, err := cmd.Output()
		if got := RuntimeDirs(); err != nil || len(got) != 1 || got[0] != strings.TrimSpace(string(out)) {
			t.Errorf("got %v, Jupyter says %s (%v)", got, out, err)
		}
	}
}

func TestKernelThroughItsLife(t *testing.T) {
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		notebook := write(t, filepath.Join(sb.Workspace, "real", "a.ipynb"), "{}")
		if err := os.Symlink("real", filepath.Join(sb.Workspace, "link")); err != nil {
			t.Fatal(err)
		}
		kernel := sb.StartKernel(t, env, kerneltest.KernelOptions{Notebook: "link/a.ipynb"})
		file, f := kernel.ConnectionFile, finderIn(sb.RuntimeDir)
		k := kernelOf(f, file)
		if k.ID != kernel.ID || !k.Running || k.PID != kernel.PID() || k.Notebook != notebook || k.Dir != sb.Workspace ||
			k.Kind != kinds.IPyKernel || k.Language != "python" || time.Since(k.Started).Abs() > time.Hour {
			t.Fatalf("got %+v", k)
		}

		kernel.MustRun("%cd real")
		if k := kernelOf(f, file); k.Dir != filepath.Dir(notebook) || k.Notebook != notebook {
			t.Errorf("after %%cd: %+v", k)
		}
		kernel.Restart()
		if k := kernelOf(f, file); k.PID != kernel.PID() || k.ID != kernel.ID {
			t.Errorf("after a restart: %+v", k)
		}

		// Neither a worker nor a client is the kernel, while it lives or afterwards.
		worker, err := strconv.Atoi(kernel.MustRun("import os, time\npid = os.fork()\nif not pid:\n    os.setsid(); time.sleep(120); os._exit(0)\npid").Value)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Kill(worker, syscall.SIGKILL) })
		start(t, sb.Command("tail", "-f", file))
		if k := kernelOf(f, file); k.PID != kernel.PID() {
			t.Errorf("with a worker and a client: %+v", k)
		}
		kernel.Kill()
		scanUntil(t, f, file, "the file to go stale", func(k Kernel) bool { return k.ID == kernel.ID && !k.Running })
	})
}

func TestKernelsStartedByHand(t *testing.T) {
	const embed = "from ipykernel.kernelapp import IPKernelApp; IPKernelApp.launch_instance()"
	for name, c := range map[string]struct {
		args []string
		file string // under the runtime directory, unless it starts with ./
		kind string
	}{
		"ipython kernel":  {[]string{"-m", "IPython", "kernel"}, "kernel-PID.json", kinds.IPyKernel},
		"embedded":        {[]string{"-c", "import IPython; IPython.embed_kernel()"}, "kernel-PID.json", kinds.IPyKernel},
		"bare name":       {[]string{"-m", "ipykernel", "-f", "mine.json"}, "mine.json", kinds.IPyKernel},
		"relative path":   {[]string{"-m", "ipykernel_launcher", "--f=./sub/k.json"}, "./sub/k.json", kinds.IPyKernel},
		"unknown program": {[]string{"-c", embed, "-f", "./k.json"}, "./k.json", ""},
		"unknown, on ipc": {[]string{"-c", embed, "--transport=ipc", "--ip=WORKSPACE/s", "-f", "./k.json"}, "./k.json", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sb := kerneltest.NewSandbox(t)
			notebook := write(t, filepath.Join(sb.Workspace, "sub", "a.ipynb"), "{}")
			for i := range c.args {
				c.args[i] = strings.Replace(c.args[i], "WORKSPACE", sb.Workspace, 1)
			}
			cmd := sb.Command(kerneltest.Current(t).Python, c.args...)
			cmd.Env = append(cmd.Env, "JPY_SESSION_NAME="+notebook)
			pid := start(t, cmd).Process.Pid
			dir := sb.RuntimeDir
			if strings.HasPrefix(c.file, "./") {
				dir = sb.Workspace
			}
			file := filepath.Join(dir, strings.Replace(c.file, "PID", strconv.Itoa(pid), 1))
			f := finderIn(sb.RuntimeDir, sb.Workspace)
			if k := scanUntil(t, f, file, "the kernel", running); k.PID != pid || k.Kind != c.kind || k.Notebook != notebook {
				t.Errorf("got %+v", k)
			}
			// Until the test's end nothing reaps it: it is a zombie.
			_ = cmd.Process.Kill()
			scanUntil(t, f, file, "the file to go stale", func(k Kernel) bool { return k.ID != "" && !k.Running })
		})
	}
}

func TestWrappedKernelStartedByANotebook(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	file, python := filepath.Join(sb.Workspace, "tmp1.json"), kerneltest.Current(t).Python
	const run = "import subprocess, sys; subprocess.run(%s)"
	wrapper := fmt.Sprintf(run, "sys.argv[1:]")
	launcher := fmt.Sprintf(run, "[sys.executable, '-c', sys.argv[1], sys.executable, '-m', 'ipykernel', '-f', sys.argv[2] + '.json']")
	cmd := sb.Command(python, "-c", launcher, wrapper, strings.TrimSuffix(file, ".json"))
	cmd.Env = append(cmd.Env, "JPY_SESSION_NAME="+write(t, filepath.Join(sb.Workspace, "outer.ipynb"), "{}"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	group := start(t, cmd).Process.Pid
	t.Cleanup(func() { _ = syscall.Kill(-group, syscall.SIGKILL) })

	f := finderIn(sb.RuntimeDir, sb.Workspace)
	k := scanUntil(t, f, file, "the kernel", running)
	if args := f.table.refresh()[k.PID].args; args[1] != "-m" || k.Notebook != "" {
		t.Errorf("got %+v, which runs %q", k, args)
	}
	if kernels := finderIn(sb.RuntimeDir).Scan(t.Context()); len(kernels) != 0 {
		t.Errorf("found beyond its reach: %+v", kernels)
	}
}

func TestKernelThatOverwritesItsCommandLine(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the kernel finds its command line through /proc")
	}
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	kernel, f := sb.StartKernel(t, kerneltest.Current(t), kerneltest.KernelOptions{}), finderIn(sb.RuntimeDir)
	before := kernelOf(f, kernel.ConnectionFile)
	kernel.MustRun("import ctypes\na, b = map(int, open('/proc/self/stat').read().rsplit(')')[-1].split()[45:47])\nctypes.memset(a, 120, b - a - 1)")
	if after := kernelOf(f, kernel.ConnectionFile); !after.Running || after != before {
		t.Errorf("before %+v, after %+v", before, after)
	}
}

func TestServerNamesTheNotebook(t *testing.T) {
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		sb := kerneltest.NewSandbox(t)
		server := sb.StartServer(t, env)
		session := server.StartSession("a.ipynb")
		named := func(name string) func(Kernel) bool {
			return func(k Kernel) bool { return k.Notebook == filepath.Join(sb.Workspace, name) && k.ServerState != "" }
		}
		f := finderIn(sb.RuntimeDir)
		if k := scanUntil(t, f, session.ConnectionFile, "the name", named("a.ipynb")); k.ID != session.ID || k.PID != session.PID() || k.SpecName == "" {
			t.Errorf("got %+v", k)
		}
		session.Rename("b é.ipynb")
		scanUntil(t, f, session.ConnectionFile, "the new name", named("b é.ipynb"))

		// A Finder for another runtime directory gets there by the command line.
		var before, after struct {
			LastActivity string `json:"last_activity"`
		}
		server.API("GET", "/api/status", nil, &before)
		scanUntil(t, finderIn(tempDir(t), sb.RuntimeDir), session.ConnectionFile, "the name from elsewhere", named("b é.ipynb"))
		server.API("GET", "/api/status", nil, &after)
		if before.LastActivity == "" || before != after {
			t.Errorf("the server's last activity moved from %v to %v", before, after)
		}
	})
}

func TestServerOnUnixSocket(t *testing.T) {
	t.Parallel()
	sb := kerneltest.NewSandbox(t)
	socket := filepath.Join(sb.Workspace, "s")
	start(t, sb.Command(kerneltest.Current(t).Python, "-m", "jupyter_server", "--allow-root", "--sock", socket,
		"--ServerApp.base_url=/base", "--ServerApp.jpserver_extensions={}"))
	writeConnectionFile(t, filepath.Join(sb.RuntimeDir, "kernel-a.json"))
	f := finderIn(sb.RuntimeDir)
	kerneltest.Eventually(t, "the server's answer", func() bool {
		f.Scan(t.Context())
		for _, s := range f.servers {
			_, current := s.sessionsOf("a")
			return current
		}
		return false
	})
}

func TestFIFOsAreNotOpened(t *testing.T) {
	dir := tempDir(t)
	for _, name := range []string{"kernel-pipe.json", "jpserver-1.json"} {
		if err := syscall.Mkfifo(filepath.Join(dir, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if kernels := finderIn(dir).Scan(t.Context()); len(kernels) != 0 {
		t.Errorf("got %+v", kernels)
	}
}
