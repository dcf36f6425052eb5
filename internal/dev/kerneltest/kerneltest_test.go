package kerneltest_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/kerneltap/kerneltap/internal/dev/kerneltest"
)

func TestCellsRunAsInANotebook(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		k := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{})

		held := k.Hold("print('before', flush=True)", "display(1); 6 * 7")
		held.WaitOutput("before")
		held.Release()
		if got := held.Wait(); got.Count != 1 || got.Stdout != "before\n" || got.Value != "42" || len(got.Displays) != 1 {
			t.Errorf("held cell: %+v", got)
		}
		asking := k.Start("input() + input()")
		asking.Input("a")
		asking.Input("b")
		if got := asking.Wait(); got.Value != "'ab'" {
			t.Errorf("cell with input: %+v", got)
		}
		if got := k.MustRun("len?"); len(got.Payloads) != 1 {
			t.Errorf("help: %+v", got)
		}
		held = k.Hold("", "")
		k.Interrupt()
		if got := held.Wait(); got.ErrorName != "KeyboardInterrupt" {
			t.Errorf("interrupted cell: %+v", got)
		}

		checkRestart(t, k)
		k.Kill()
		if _, err := os.Stat(k.ConnectionFile); err != nil {
			t.Errorf("a crash should leave the connection file: %v", err)
		}
	})
}

func TestOptionsReachTheKernel(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		k := kerneltest.NewSandbox(t).StartKernel(t, env, kerneltest.KernelOptions{
			Notebook: "a.ipynb", Transport: "ipc", SignatureScheme: "hmac-sha512", EmptyKey: true, Packer: "msgpack",
		})
		if got := k.MustRun("get_ipython().kernel.session.pack({})").Value; got != `b'\x80'` {
			t.Errorf("an empty map is packed as %s", got)
		}
		file, err := os.ReadFile(k.ConnectionFile)
		if err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{`"jupyter_session": "a.ipynb"`, `"ipc"`, `"hmac-sha512"`, `"key": ""`} {
			if !strings.Contains(string(file), want) {
				t.Errorf("no %s in %s", want, file)
			}
		}
		k.Shutdown()
		if _, err := os.Stat(k.ConnectionFile); err == nil {
			t.Error("a shutdown should remove the connection file")
		}
	})
}

func TestServerSession(t *testing.T) {
	t.Parallel()
	kerneltest.EachEnv(t, func(t *testing.T, env kerneltest.Env) {
		server := kerneltest.NewSandbox(t).StartServer(t, env)
		session := server.StartSession("sub/old name.ipynb")
		session.Rename("sub/new.ipynb")
		var sessions []struct{ Path string }
		server.API("GET", "/api/sessions", nil, &sessions)
		if len(sessions) != 1 || sessions[0].Path != "sub/new.ipynb" {
			t.Errorf("sessions: %+v", sessions)
		}
		checkRestart(t, session.Kernel)
	})
}

func checkRestart(t *testing.T, k *kerneltest.Kernel) {
	t.Helper()
	before := k.PID()
	k.Restart()
	got := k.MustRun("import os; os.getpid()")
	if got.Count != 1 || got.Value != strconv.Itoa(k.PID()) || k.PID() == before {
		t.Errorf("after a restart from pid %d to %d: %+v", before, k.PID(), got)
	}
}
